"""Algorithm 1, Pairwise Curve Comparison, and SAM, the method that it extends."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.checks import Checked, Count, Whole, check_known
from lib.curves import Curves, Trial, sample_sizes
from lib.selection.equations import Metric, Root, adaptation_coefficient, curve_distance, merit
from lib.selection.ranking import RankingSelector, for_learners


def tournament(unseats: np.ndarray, order: Iterable[int]) -> list[int]:
    """Lines 1 to 5 and 26 to 33 of Algorithm 1: a ranking from the results of the votes.

    ``unseats[comp, best]`` says whether challenger ``comp`` outvotes incumbent ``best``.
    ``order`` is the order in which the learners are taken.
    """
    remaining, ranking = list(order), []
    while remaining:
        best = remaining[0]
        for comp in remaining[1:]:
            if unseats[comp, best]:
                best = comp
        ranking.append(best)
        remaining.remove(best)
    return ranking


class Ballots(NamedTuple):
    """The ballots of k neighbours on P pairs. An axis of length 2 is (best, comp)."""

    neighbours: np.ndarray  # (P, k): positions in the prior, nearest first
    distances: np.ndarray  # (P, k): NaN where the prior ran out of neighbours
    sizes: np.ndarray  # (P, k): the size at which the neighbour's results were read
    coefficients: np.ndarray  # (2, P, k)
    merits: np.ndarray  # (2, P, k): the neighbour's score, or its A3R′

    def tally(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair: the ballots cast, those favouring the first, and those the second."""
        cast = ~np.isnan(self.distances)
        first, second = self.coefficients * self.merits
        return cast.sum(1), (cast & (first > second)).sum(1), (cast & (second > first)).sum(1)


def nearest(
    new: np.ndarray, old: np.ndarray, was_run: np.ndarray, pairs: np.ndarray, k: int, metric: Metric
) -> tuple[np.ndarray, np.ndarray]:
    """Lines 6 to 9: each pair's k nearest data sets, and their distances."""
    # Equation 1 is one term for each learner, so M terms serve all pairs.
    term = curve_distance(new[:, None, :], old[:, :, None, :], metric)
    term = np.where(was_run, term, np.nan).T
    distances = term[pairs[0]] + term[pairs[1]]
    neighbours = np.argsort(distances, axis=1, kind="stable")[:, :k]  # NaN sorts last
    return neighbours, np.take_along_axis(distances, neighbours, axis=1)


def columns_to_read(
    prior: Curves, neighbours: np.ndarray, pairs: np.ndarray, n_rows: int | None
) -> np.ndarray:
    """Lines 11 and 16 to 18: where on its curves each neighbour is read.

    That is its full size, unless it has more binary digits than ``n_rows``: then it is the
    largest size up to ``n_rows`` at which both learners have a score, if there is one.
    """
    full = prior.sizes.argmax(axis=1)[neighbours]
    if n_rows is None:
        return full
    larger = np.floor(np.log2(n_rows)) < np.floor(np.log2(prior.n_rows))
    allowed = larger[:, None] & (prior.sizes <= n_rows)
    usable = allowed[:, None, :] & ~np.isnan(prior.scores)
    both = usable[neighbours, pairs[0, :, None]] & usable[neighbours, pairs[1, :, None]]
    last = both.shape[2] - 1 - both[:, :, ::-1].argmax(axis=2)
    return np.where(both.any(axis=2), last, full)


@dataclass(frozen=True, eq=False)
class Explanation:
    """One vote of PCC. ``print`` gives its result in words.

    Attributes
    ----------
    best, comp
        The incumbent and the challenger.
    ballots
        One row for each neighbour, nearest first: its ``distance``; the ``size`` at which it was
        read; for each learner, the coefficient (``coeff_``), the neighbour's score or A3R′
        (``merit_``) and their product (``predicted_``); and its ``vote``.
    ranking
        The whole ranking of which this vote is a part.
    """

    best: str
    comp: str
    ballots: pd.DataFrame
    ranking: list[str]

    @property
    def votes(self) -> dict[str, int]:
        """The number of votes for each of the two."""
        return {name: int((self.ballots["vote"] == name).sum()) for name in (self.best, self.comp)}

    @property
    def winner(self) -> str:
        """The challenger if it has more votes, otherwise the incumbent."""
        return self.comp if self.votes[self.best] < self.votes[self.comp] else self.best

    def __str__(self) -> str:
        loser = self.comp if self.winner == self.best else self.best
        won, lost = self.votes[self.winner], self.votes[loser]
        high, low = (self.ranking.index(name) + 1 for name in (self.winner, loser))
        verb = "beats" if won > lost else "keeps its place against"
        text = f"{self.winner} {verb} {loser}, {won} votes to {lost}.\n"
        text += f"They are ranked {high} and {low} of {len(self.ranking)}"
        if high > low:
            text += ": a tie or a cycle left that to the order of the votes"
        return text + "."


def ballot_table(ballots: Ballots, datasets: Sequence[str], best: str, comp: str) -> pd.DataFrame:
    """The ballots on a single pair, as ``Explanation.ballots`` holds them."""
    table = pd.DataFrame(
        {"distance": ballots.distances[0], "size": ballots.sizes[0]},
        index=pd.Index([datasets[n] for n in ballots.neighbours[0]], name="neighbour"),
    )
    for side, role in enumerate(("best", "comp")):
        table[f"coeff_{role}"] = ballots.coefficients[side, 0]
        table[f"merit_{role}"] = ballots.merits[side, 0]
        table[f"predicted_{role}"] = table[f"coeff_{role}"] * table[f"merit_{role}"]
    table["vote"] = np.where(table["predicted_best"] > table["predicted_comp"], best, comp)
    return table.dropna(subset="distance")


@dataclass(frozen=True, kw_only=True)
class PCC(RankingSelector, Checked):
    """Pairwise Curve Comparison: data sets with similar partial curves vote on each pair.

    Parameters
    ----------
    n_samples
        T, the number of sample sizes measured. Only those below the full size are used.
        If there is none, every prior data set votes.
    k
        The number of neighbours that vote.
    adapt
        Scale each neighbour's curve to the new one, by Equation 2.
    smaller_sample
        Read a larger neighbour's curves near the new data set's size, not at their end.
    r
        Vote on A3R′ with this r; by default, on the score alone.
    metric
        ``"squared"`` for Equation 1, or ``"manhattan"``.
    random_state
        Seeds the order in which the learners are taken.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import PCC
    >>> panel = load_panel()
    >>> PCC().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'QuadraticDiscriminantAnalysis'
    """

    n_samples: Count = 5
    k: Count = 9
    adapt: bool = True
    smaller_sample: bool = True
    r: Root | None = None
    metric: Metric = "squared"
    random_state: Whole | None = 0

    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        unseats = self.unseats(trial, prior)
        order = np.random.default_rng(self.random_state).permutation(len(trial.learners))
        return [trial.learners[m] for m in tournament(unseats, order.tolist())]

    def unseats(self, trial: Trial, prior: Curves) -> np.ndarray:
        """The result of every vote: ``[comp, best]`` is True if ``comp`` takes ``best``'s place.

        ``trial`` and ``prior`` are as for :meth:`rank`.
        """
        prior = for_learners(trial, prior)
        n_learners = len(trial.learners)
        p, q = pairs = np.array(np.triu_indices(n_learners, 1))
        new = self._partial_curves(trial)
        cast, for_p, for_q = self.ballots(new, prior, pairs, trial.n_rows).tally()
        unseats = np.zeros((n_learners, n_learners), dtype=bool)
        # Line 19 gives a tied ballot to the challenger; line 26 a tied vote to the incumbent.
        unseats[q, p] = for_p < cast - for_p
        unseats[p, q] = for_q < cast - for_q
        return unseats

    def explain(self, trial: Trial, prior: Curves, best: str, comp: str) -> Explanation:
        """The vote between incumbent ``best`` and challenger ``comp``, ballot by ballot.

        ``trial`` and ``prior`` are as for :meth:`rank`.
        """
        prior = for_learners(trial, prior)
        check_known("learner", [best, comp], trial.learners)
        if best == comp:
            raise ValueError(f"A vote needs two learners, but {best!r} was given twice.")
        pair = np.array([[trial.learners.index(best)], [trial.learners.index(comp)]])
        ballots = self.ballots(self._partial_curves(trial), prior, pair, trial.n_rows)
        table = ballot_table(ballots, prior.datasets, best, comp)
        return Explanation(best, comp, table, self.rank(trial, prior))

    def ballots(self, new: np.ndarray, prior: Curves, pairs: np.ndarray, n_rows: int) -> Ballots:
        """Lines 6 to 25: the ballots of the ``prior`` data sets on ``pairs`` (2, P) of learners.

        ``new`` holds their partial curves (M, T) on a data set of ``n_rows``.
        """
        sizes = sample_sizes(self.n_samples, n_rows - 1)
        old = prior.at(sizes).scores
        was_run = ~np.isnan(prior.full().scores)
        k = self.k if sizes else len(prior.datasets)
        neighbours, distances = nearest(new, old, was_run, pairs, k, self.metric)
        coefficients = np.ones(was_run.shape)
        if self.adapt:
            coefficients = adaptation_coefficient(new, old, sizes)
        columns = columns_to_read(prior, neighbours, pairs, n_rows if self.smaller_sample else None)
        point = (neighbours, pairs[:, :, None], columns)
        merits = merit(prior.scores[point], prior.times[point], self.r)
        read_at = prior.sizes[neighbours, columns]
        return Ballots(neighbours, distances, read_at, coefficients[point[:2]], merits)

    def _partial_curves(self, trial: Trial) -> np.ndarray:
        sizes = sample_sizes(self.n_samples, trial.n_rows - 1)  # the full size is no sample
        return np.array([[trial.measure(m, size).score for size in sizes] for m in trial.learners])


@dataclass(frozen=True, kw_only=True)
class SAM(Checked):
    """Recommend the one learner that does best on data sets with similar partial curves.

    This is Leite and Brazdil's method as the PCC paper describes it: the first pass of
    Algorithm 1, by accuracy alone, with neighbours read at their full size. It evaluates its
    recommendation and stops. Every learner is measured at the same T sizes.

    Parameters
    ----------
    n_samples
        T, the number of sample sizes measured.
    k
        The number of neighbours that vote.
    adapt
        Scale each neighbour's curve to the new one, by Equation 2.
    metric
        ``"manhattan"``, which the paper credits to SAM's authors, or ``"squared"``.
    random_state
        Seeds the order in which the learners are taken.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import SAM
    >>> panel = load_panel()
    >>> SAM().choose(ReplayTrial(panel, "spambase"), panel.without("spambase"))
    'ExtraTreesClassifier'
    """

    n_samples: Count = 5
    k: Count = 9
    adapt: bool = True
    metric: Metric = "manhattan"
    random_state: Whole | None = 0

    def choose(self, trial: Trial, prior: Curves) -> str:
        """The recommendation for the new data set, ``trial``, given the ``prior`` curves."""
        return PCC(**asdict(self), smaller_sample=False).rank(trial, prior)[0]

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Test on ``trial`` the learner that :meth:`choose` recommends from ``prior``."""
        choice = self.choose(trial, prior)
        trial.measure(choice)
