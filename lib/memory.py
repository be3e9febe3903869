"""How much memory is free, and a refusal of what would need more."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

OUR_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def free_bytes() -> float:
    """The memory that is free, within the limits of any container, Slurm job or systemd unit."""
    import psutil

    files = []  # where Linux keeps the limits of our control group, and of each group above it
    for line in OUR_CGROUPS.read_text().splitlines() if OUR_CGROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for folder in [group, *group.parents]:
            if not controllers:  # the second version of control groups
                files.append(CGROUPS / folder / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(CGROUPS / "memory" / folder / "memory.limit_in_bytes")
    free = psutil.virtual_memory().available
    for file in files:
        with suppress(OSError, ValueError):  # there is no such file, or it says "max"
            free = min(free, int(file.read_text()) - psutil.Process().memory_info().rss)
    return free


def check_memory(n_bytes: float, setting: str) -> None:
    """Refuse now what would otherwise end in swapping, or in the process being killed."""
    if n_bytes <= 2**27 or not find_spec("psutil"):  # a browser has none
        return
    if n_bytes > (free := free_bytes()):
        raise ValueError(
            f"{setting} needs about {n_bytes / 1e9:,.1f} GB of memory on these data, but "
            f"{free / 1e9:,.1f} GB are free. Lower it."
        )
