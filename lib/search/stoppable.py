"""Learners that improve in rounds, so that the clock can stop them and still get a model."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier

from lib.fitting.splits import Matrix

if TYPE_CHECKING:
    import lightgbm

Weights = np.ndarray | None
HeldOut = tuple[Matrix, np.ndarray, Weights] | None  # rows, their labels and their weights


class Stoppable(ClassifierMixin, BaseEstimator, ABC):
    """Trains for ``rounds``, or until time is up or the loss on held-out rows stops falling.

    With neither ``rounds`` nor held-out rows, it holds out every tenth row itself.
    """

    MOST_ROUNDS = 3000
    rounds: int | None
    patience: float = math.inf  # rounds without a better loss

    def fit(
        self,
        X: Matrix,
        y: np.ndarray,
        sample_weight: Weights = None,
        held_out: HeldOut = None,
        seconds: float = math.inf,
    ) -> Self:
        """``found_`` then holds the settings that repeat this fit with no ``held_out`` or clock.

        ``was_hurried_`` says whether the ``seconds`` ran out first.
        """
        deadline = time.monotonic() + seconds
        self.classes_, codes = np.unique(y, return_inverse=True)
        if held_out is not None:
            X_held_out, labels, weights = held_out
            is_known = np.isin(labels, self.classes_)
            held_out = _part(is_known, X_held_out, self.classes_.searchsorted(labels), weights)
        elif self.rounds is None:
            is_held_out = np.arange(1, len(codes) + 1) % min(10, len(codes)) == 0
            held_out = _part(is_held_out, X, codes, sample_weight)
            X, codes, sample_weight = _part(~is_held_out, X, codes, sample_weight)
        if held_out is not None and held_out[2] is not None and not held_out[2].any():
            held_out = held_out[0], held_out[1], None  # weights that are all 0 give no loss

        self.found_: dict[str, float] = {}
        self.was_hurried_, round_began = False, time.monotonic()
        best, most_rounds = math.inf, self.rounds or self.MOST_ROUNDS
        losses = self._rounds(X, codes, sample_weight, held_out, deadline)
        for done, loss in enumerate(losses, start=1):
            if not loss >= best:  # also true of NaN, which stands for no held-out loss
                best, self.found_["rounds"] = loss, done
                self._keep()
            if done - self.found_["rounds"] >= self.patience or done == most_rounds:
                break
            now = time.monotonic()
            next_round = now - round_began if done > 1 else 0  # the first also set things up
            round_began = now
            if now + next_round + self._seconds_to_finish(done) > deadline:
                self.was_hurried_ = True
                break
        self._finish()
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Matrix) -> np.ndarray:
        return self.model_.predict_proba(X)

    @abstractmethod
    def _rounds(
        self, X: Matrix, y: np.ndarray, weights: Weights, held_out: HeldOut, deadline: float
    ) -> Iterator[float]:
        """Train a round at a time, and yield the held-out loss after each."""

    def _seconds_to_finish(self, done: int) -> float:
        """The time that must be left after ``done`` rounds."""
        return 0

    def _keep(self) -> None:
        """Called after each round that is the best so far."""

    def _finish(self) -> None:
        """Called after the last round."""


def _part(
    chosen: np.ndarray, X: Matrix, y: np.ndarray, weights: Weights
) -> tuple[Matrix, np.ndarray, Weights]:
    return X[chosen], y[chosen], None if weights is None else np.asarray(weights)[chosen]


@dataclass(repr=False, eq=False)
class Boosting(Stoppable):
    """LightGBM's boosted trees. The first ``n_codes`` columns are categories.

    ``settings`` are LightGBM's own. With too little time for its ``rate``, it takes larger steps.
    """

    ENOUGH = 12  # rounds × rate, after which most fits have little more to gain
    USUAL_ROWS = 10_000  # with more, the rounds that are enough grow with the root of the rows
    FASTEST = 0.3  # the largest rate
    SETTLED = 0.002  # a round that gains less than this share of the loss × rate has gained nothing
    TIMED_ROWS = 64

    n_codes: int = 0
    rate: float = 0.1
    rounds: int | None = None
    settings: dict[str, float] | None = None
    n_jobs: int = 1
    random_state: int | None = None

    def predict_proba(self, X: Matrix) -> np.ndarray:
        rounds = int(self.found_["rounds"])
        p = np.asarray(self._booster.predict(X, num_iteration=rounds, num_threads=self.n_jobs))
        return p if p.ndim == 2 else np.column_stack([1 - p, p])

    @property
    def patience(self) -> float:  # type: ignore[override]
        return 2 / self.found_.get("rate", self.rate)

    def _rounds(
        self, X: Matrix, y: np.ndarray, weights: Weights, held_out: HeldOut, deadline: float
    ) -> Iterator[float]:
        import lightgbm

        settings = {
            "objective": "binary" if len(self.classes_) == 2 else "multiclass",
            "num_class": 1 if len(self.classes_) == 2 else len(self.classes_),
            "learning_rate": self.rate,
            "lambda_l2": 1,  # this and the next stop a tiny class from blowing up a leaf
            "max_delta_step": 4,
            "min_data_in_leaf": min(20, 1 + len(y) // 50),
            "min_data_per_group": 20,
            "min_sum_hessian_in_leaf": 0.05,
            "min_gain_to_split": 0.02,  # with many classes, most trees then stay small
            "bin_construct_sample_cnt": 20_000,
            "force_row_wise": True,
            "num_threads": self.n_jobs,
            "seed": self.random_state or 0,
            "verbose": -1,
        } | (self.settings or {})
        codes = list(range(self.n_codes))
        rows = lightgbm.Dataset(X, y, weight=weights, categorical_feature=codes, params=settings)
        self._booster = booster = lightgbm.Booster(settings, rows)
        if held_out is not None:
            booster.add_valid(rows.create_valid(*held_out, params=settings), "held out")
        start, rate, self._predicting = time.monotonic(), self.rate, 0.0
        enough = self.ENOUGH * max(1, len(y) / self.USUAL_ROWS) ** 0.5
        for done in count(1):
            booster.update()
            if done == 3:
                affordable = done * (deadline - start) / (time.monotonic() - start + 1e-9)
                rate = max(rate, min(enough / affordable, self.FASTEST))
                self.found_["rate"] = round(rate, 3)
                booster.reset_parameter({"learning_rate": self.found_["rate"]})
            loss = math.nan if held_out is None else booster.eval_valid()[0][2]
            yield math.log(loss + 0.01) + self.SETTLED * rate * done
            # With many classes, predicting the held-out rows can take half as long as training.
            if held_out is not None and done >= 16 and done.bit_count() == 1:
                self._predicting = self._seconds_to_predict(held_out[0]) / done

    def _seconds_to_finish(self, done: int) -> float:
        return done * self._predicting

    def _seconds_to_predict(self, X: Matrix) -> float:
        start, few = time.monotonic(), X[: self.TIMED_ROWS]
        self._booster.predict(few, num_threads=self.n_jobs)
        return (time.monotonic() - start) * X.shape[0] / max(few.shape[0], 1)

    def _finish(self) -> None:
        self.trees_ = self._booster.model_to_string(int(self.found_["rounds"]))

    @cached_property
    def _booster(self) -> "lightgbm.Booster":
        import lightgbm

        return lightgbm.Booster(model_str=self.trees_)

    def __getstate__(self) -> dict[str, object]:
        """The trees are saved as LightGBM's text, which later versions of it read."""
        return {key: value for key, value in super().__getstate__().items() if key != "_booster"}


@dataclass(repr=False, eq=False)
class Forest(Stoppable):
    """A random forest or, if ``extra``, extra trees, with these ``settings``."""

    TREES = 10  # in a round
    LARGE = 1_000_000  # cells, with which even one round could overrun the time
    MOST_SHARES = 40_000  # leaves × classes in a tree, or a forest could take gigabytes

    extra: bool = True
    rounds: int = 8
    settings: dict[str, float] | None = None
    n_jobs: int = 1
    random_state: int | None = None

    def _rounds(
        self, X: Matrix, y: np.ndarray, weights: Weights, held_out: HeldOut, deadline: float
    ) -> Iterator[float]:
        kind = ExtraTreesClassifier if self.extra else RandomForestClassifier
        self.model_ = kind(warm_start=True, n_jobs=self.n_jobs, random_state=self.random_state)
        self.model_.set_params(**self.settings or {})
        if (most_leaves := max(self.MOST_SHARES // len(self.classes_), 3000)) < len(y) / 3:
            self.model_.set_params(max_leaf_nodes=most_leaves)
        step = 2 if X.size > self.LARGE else self.TREES
        for n_trees in count(step, step):
            self.model_.set_params(n_estimators=n_trees).fit(X, y, weights)
            if n_trees % self.TREES == 0 or time.monotonic() > deadline:
                yield math.nan


@dataclass(repr=False, eq=False)
class Network(Stoppable):
    """scikit-learn's neural network with these hidden ``layers``. It draws rows by weight.

    Its model is a running mean of its recent weights, which is steadier than the last of them.
    """

    ROWS = 4000  # about as many in each round, so that a small table makes several passes
    patience = 6

    layers: tuple[int, ...] = (96, 48)
    rounds: int | None = None
    random_state: int | None = None

    def _rounds(
        self, X: Matrix, y: np.ndarray, weights: Weights, held_out: HeldOut, deadline: float
    ) -> Iterator[float]:
        rng = np.random.default_rng(self.random_state)
        chances = None if weights is None else weights / weights.sum()
        n_rows = int(np.clip(len(y), self.ROWS, 4 * self.ROWS))
        network = MLPClassifier(
            self.layers,
            alpha=0.01,
            batch_size=128 if len(y) < 5000 else 256,
            learning_rate_init=0.003,
            shuffle=False,
            random_state=self.random_state,
        )
        mean: list[np.ndarray] = []
        for done in count(1):
            rows = rng.choice(len(y), n_rows, p=chances)
            network.partial_fit(X[rows], y[rows], classes=np.arange(len(self.classes_)))
            latest = [*network.coefs_, *network.intercepts_]
            step = 4 / (done + 3)  # the mean spans about the last quarter of the rounds
            mean = [
                old + step * (new - old) for old, new in zip(mean or latest, latest, strict=True)
            ]
            self._averaged = averaged = copy(network)
            averaged.coefs_, averaged.intercepts_ = mean[: len(mean) // 2], mean[len(mean) // 2 :]
            if held_out is None:
                yield math.nan
            else:
                p = averaged.predict_proba(held_out[0])[np.arange(len(held_out[1])), held_out[1]]
                yield -np.average(np.log(p + 1e-6), weights=held_out[2])

    def _keep(self) -> None:
        self.model_ = self._averaged

    def _finish(self) -> None:
        del self._averaged
