"""A process that makes fits, and that can be killed when one takes too long or too much memory."""

import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Self

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from lib.checks import writing
from lib.fitting.evaluator import Evaluator, Fit, Job, as_reason, failure
from lib.memory import free_bytes

# A fork starts in milliseconds, which makes killing cheap, but only Linux forks safely. Elsewhere
# loky starts a new interpreter, without running the user's script again.
USE_FORK = sys.platform == "linux"
POLL = 0.02  # seconds
CRASHED = "its process crashed"


class Worker:
    """Runs an ``evaluator`` in another process, which is started again whenever it has died.

    A fit may take ``most_bytes``: by default, half of the free memory. Use it in a ``with`` block.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        n_threads: int = 1,
        most_bytes: float | None = None,
        may_fork: bool = True,
    ) -> None:
        self.evaluator, self.n_threads = evaluator, n_threads
        self.most_bytes = most_bytes or free_bytes() / 2
        self.forks = may_fork and USE_FORK
        self.is_running = False
        self._temporary = tempfile.TemporaryDirectory(None, "onbudget-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, deadline: float) -> None:
        """Start the process ahead of a fit, so that no candidate is charged for that."""
        with suppress(TimeoutError, ChildProcessError):  # the fit meets it again, and records it
            self._start(deadline)

    def fit(
        self, job: Job, deadline: float, cpu_limit: float = math.inf, file: Path | None = None
    ) -> Fit:
        """The record of the ``job``, whose model is kept in any ``file``.

        It is killed at the ``deadline`` on the clock of ``time.monotonic``, or after ``cpu_limit``
        seconds of the processor's time. That is a result too, and so is a crash.
        """
        began = time.monotonic()
        try:
            self._start(deadline)
            most_cpu = self._used()[0] + cpu_limit
            with suppress(OSError):  # if it has died, the wait for an answer says so
                self._pipe.send((job, file))
            return self._answer(deadline, most_cpu)
        except TimeoutError:
            seconds = time.monotonic() - began
            return failure(job, seconds, f"stopped after {seconds:.1f} s", "timeout")
        except ChildProcessError as error:
            return failure(job, time.monotonic() - began, str(error))

    def change_to(self, evaluator: Evaluator) -> None:
        """Run another ``evaluator`` from now on, in the same process if there is one."""
        self.evaluator = evaluator
        (self.folder / "evaluator.pickle").unlink(missing_ok=True)
        if self.is_running:
            with suppress(OSError):  # if it has died, the next fit says so
                self._pipe.send(self._pickled_evaluator())

    def stop(self) -> None:
        """Kill the process, and any that it has started."""
        if not self.is_running:
            return
        with suppress(psutil.Error):
            child = psutil.Process(self._process.pid)
            for process in [child, *child.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()
        self._process.join(1)
        self._pipe.close()
        self.is_running = False

    def close(self) -> None:
        self.stop()
        self._temporary.cleanup()

    def _start(self, deadline: float) -> None:
        if self.is_running:
            return
        evaluator: Evaluator | Path
        if self.forks:
            context, evaluator = multiprocessing.get_context("fork"), self.evaluator
        else:
            from loky.backend import get_context

            # Through a file, as a pipe would block us until the child had imported everything.
            context, evaluator = get_context("loky"), self._pickled_evaluator()
        self._pipe, theirs = context.Pipe()
        arguments = theirs, evaluator, self.n_threads, os.getpid()
        self._process = context.Process(target=serve, args=arguments)
        # The workers of a pool or a cluster are daemons, which may have no children, lest those
        # outlive them. Ours ends with its parent.
        multiprocessing.current_process().daemon = False
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()
        self.is_running, self._idle_bytes = True, math.inf
        theirs.close()
        self._answer(deadline)  # the child's word that it is ready
        self._idle_bytes = self._used()[1]

    def _pickled_evaluator(self) -> Path:
        file = self.folder / "evaluator.pickle"
        if not file.exists():
            with writing(file):
                file.write_bytes(cloudpickle.dumps(self.evaluator))
        return file

    def _answer(self, deadline: float, most_cpu: float = math.inf) -> Fit:
        """Wait for what the process sends, and kill it if it passes a limit first."""
        while not self._has_sent_or_died(deadline):
            cpu, n_bytes = self._used()
            if cpu > most_cpu or time.monotonic() >= deadline:
                self.stop()
                raise TimeoutError
            if n_bytes - self._idle_bytes > self.most_bytes:
                self.stop()
                raise ChildProcessError(f"used over {self.most_bytes / 2**20:,.0f} MB of memory")
        with suppress(EOFError, OSError):
            if self._pipe.poll():
                return self._pipe.recv()
        self._process.join(0.1)
        self.stop()
        raise ChildProcessError(f"{CRASHED}, with exit code {self._process.exitcode}")

    def _has_sent_or_died(self, deadline: float) -> bool:
        seconds = max(0, min(POLL, deadline - time.monotonic()))
        return bool(wait([self._pipe], seconds)) or not self._process.is_alive()

    def _used(self) -> tuple[float, float]:
        """The processor seconds that the process has had, and the bytes that it holds."""
        try:
            process = psutil.Process(self._process.pid)
            return sum(process.cpu_times()[:2]), process.memory_info().rss
        except psutil.Error:
            return 0, 0


def evaluate_and_save(evaluator: Evaluator, job: Job, file: Path | None) -> Fit:
    """Make the fit, and keep its model in any ``file``, which outlives this process."""
    fit, trained = evaluator.evaluate(job)
    if trained is None or file is None:
        return fit
    start = time.monotonic()
    try:
        with writing(file), file.open("wb") as stream:
            cloudpickle.dump(trained, stream)
    except Exception as error:  # a full disk, or a model that cannot be pickled
        return failure(job, fit.cost, as_reason(error))
    return replace(fit, save_time=time.monotonic() - start)


def serve(pipe: Connection, evaluator: Evaluator | Path, n_threads: int, parent: int) -> None:
    """The child's life: work in one thread, and in the other wait to end with the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a fork inherits the command's handler
    # A new thread gets a new OpenMP pool. The one inherited through a fork would hang.
    working = threading.Thread(target=_work, args=(pipe, evaluator, n_threads), daemon=True)
    working.start()
    with suppress(psutil.Error):
        while working.is_alive() and psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
            working.join(0.2)
    os._exit(1)


def _work(pipe: Connection, first: Evaluator | Path, n_threads: int) -> None:
    """Answer each job with its fit. A path in a job's place leads to another evaluator."""
    evaluator = cloudpickle.loads(first.read_bytes()) if isinstance(first, Path) else first
    warnings.simplefilter("ignore")
    threadpool_limits(n_threads)
    pipe.send(None)
    with suppress(EOFError):
        while True:
            message = pipe.recv()
            if isinstance(message, Path):
                evaluator = cloudpickle.loads(message.read_bytes())
            else:
                pipe.send(evaluate_and_save(evaluator, *message))
