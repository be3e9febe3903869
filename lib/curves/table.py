"""A table of learning curves with gaps, and the checks of its tidy form."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lib.checks import NonNegative, check, check_has_columns, check_known, check_type

REQUIRED_COLUMNS = ("dataset", "learner", "size", "score")
OPTIONAL_COLUMNS = ("time", "run", "family")
LIKE_TIME = re.compile(r"time(?!stamp)|seconds|\bsecs?\b|duration|elapsed|cost", re.IGNORECASE)


class ScoresAndTimes(NamedTuple):
    """Scores and times of the same shape, with NaN in the gaps."""

    scores: np.ndarray
    times: np.ndarray


class Curves:
    """The learning curves of M learners on N data sets.

    A data set's *full size* is the largest size listed for it. Any point may be absent.

    Parameters
    ----------
    frame
        One measurement to a row, in the columns ``dataset``, ``learner``, ``size`` (training
        rows), ``score`` (higher is better) and ``time`` (seconds). A time without a score is a
        fit that failed. Rows that differ only in an optional column ``run`` are averaged. An
        optional column ``family`` groups related data sets. Without ``time``, every measurement
        costs 1, so that costs count fits.
    meta_features
        Numbers that describe the data sets, indexed by their names.
    feature_costs
        The seconds that each data set's meta-features took to compute, by its name. A replay
        charges them to a selector that reads one.

    Attributes
    ----------
    datasets, learners
        The N and the M names: sorted, or in the order given to :meth:`select`.
    families
        The family of each data set; by default, its own name.
    sizes
        Shape (N, J): each data set's own sizes in increasing order, padded with zeros.
    scores, times
        Shape (N, M, J): the measurements at those sizes, with NaN in the gaps.
    timed
        Whether ``times`` are seconds. If not, they are all 1.

    Examples
    --------
    >>> import pandas as pd
    >>> from lib.curves import Curves
    >>> rows = {"dataset": "iris", "learner": "tree", "size": [64, 120], "score": [0.9, 0.95]}
    >>> curves = Curves(pd.DataFrame(rows).assign(time=[0.1, 0.2]))
    >>> curves.full().scores
    array([[0.95]])
    """

    timed = True
    feature_costs: Mapping[str, float] = {}

    def __init__(
        self,
        frame: pd.DataFrame,
        meta_features: pd.DataFrame | None = None,
        feature_costs: Mapping[str, float] | None = None,
    ) -> None:
        rows = checked_rows(frame)
        self.timed = "time" in rows
        rows["time"] = rows.get("time", 1.0)
        points = rows.groupby(["dataset", "learner", "size"], as_index=False)[["score", "time"]]
        means = points.mean()
        n, datasets = pd.factorize(means["dataset"], sort=True)
        m, learners = pd.factorize(means["learner"], sort=True)
        j = means.groupby("dataset")["size"].rank(method="dense").to_numpy(int) - 1

        self.datasets: tuple[str, ...] = tuple(datasets)
        self.learners: tuple[str, ...] = tuple(learners)
        self.sizes = np.zeros((len(datasets), j.max() + 1), dtype=np.int64)
        self.scores = np.full((len(datasets), len(learners), j.max() + 1), np.nan)
        self.times = self.scores.copy()
        self.sizes[n, j] = means["size"]
        self.scores[n, m, j] = means["score"]
        self.times[n, m, j] = means["time"]

        family = rows.groupby("dataset")["family"].first().dropna() if "family" in rows else {}
        self.families: tuple[str, ...] = tuple(str(family.get(name, name)) for name in datasets)
        described = checked_meta_features(meta_features)
        self._meta_columns = tuple(described.columns)
        self._meta_values = described.reindex(datasets).to_numpy(float)
        if feature_costs is not None:
            self.feature_costs = {str(name): cost for name, cost in dict(feature_costs).items()}
        for name, cost in self.feature_costs.items():
            check(f"feature_costs of {name!r}", cost, NonNegative)

    def __repr__(self) -> str:
        note = "" if self.timed else ", no times"
        return f"<Curves: {len(self.datasets)} data sets, {len(self.learners)} learners{note}>"

    @property
    def n_rows(self) -> np.ndarray:
        """The full size of each data set."""
        return self.sizes.max(axis=1)

    @property
    def has_samples(self) -> bool:
        """Whether any data set has a size below its full one."""
        return bool(self.sizes[:, 1:].any())

    @property
    def meta_features(self) -> pd.DataFrame:
        """One row for each data set, with NaN where a value is not known."""
        return pd.DataFrame(self._meta_values, self.datasets, self._meta_columns, copy=True)

    def meta_columns(self) -> dict[str, np.ndarray]:
        """:attr:`meta_features` as arrays by name, which take far less time to make."""
        return dict(zip(self._meta_columns, self._meta_values.T, strict=True))

    def at(self, sizes: Sequence[int]) -> ScoresAndTimes:
        """``(scores, times)`` at the T given ``sizes``, each of shape (N, M, T)."""
        if np.ndim(sizes) != 1:
            raise ValueError(f"sizes must be a list such as [64, 128], not {sizes!r}.")
        matches = self.sizes[:, None, :] == np.asarray(sizes)[:, None]
        columns = matches.argmax(axis=2)[:, None, :]
        listed = matches.any(axis=2)[:, None, :]
        scores = np.take_along_axis(self.scores, columns, axis=2)
        times = np.take_along_axis(self.times, columns, axis=2)
        return ScoresAndTimes(np.where(listed, scores, np.nan), np.where(listed, times, np.nan))

    def full(self) -> ScoresAndTimes:
        """``(scores, times)`` at each data set's full size, each of shape (N, M)."""
        each, last = np.arange(len(self.datasets)), self.sizes.argmax(axis=1)
        return ScoresAndTimes(self.scores[each, :, last], self.times[each, :, last])

    def select(
        self, datasets: Iterable[str] | None = None, learners: Iterable[str] | None = None
    ) -> Self:
        """The curves of the named ``datasets`` and ``learners`` (by default, all), as ordered."""
        n = _positions("data set", datasets, self.datasets)
        m = _positions("learner", learners, self.learners)
        part = copy(self)
        part.datasets = tuple(self.datasets[i] for i in n)
        part.families = tuple(self.families[i] for i in n)
        part.learners = tuple(self.learners[i] for i in m)
        part.sizes, part._meta_values = self.sizes[n], self._meta_values[n]
        part.scores, part.times = self.scores[np.ix_(n, m)], self.times[np.ix_(n, m)]
        return part

    def without(self, dataset: str, *, family: bool = False) -> Self:
        """The curves of all but ``dataset`` or, with ``family``, of all but its family."""
        [n] = _positions("data set", [dataset], self.datasets)
        groups = self.families if family else self.datasets
        return self.select(d for d, g in zip(self.datasets, groups, strict=True) if g != groups[n])

    def complete(self, sizes: Sequence[int] = ()) -> Self:
        """The data sets on which every learner has a score at ``sizes`` and at the full size."""
        gaps = np.isnan(self.at(sizes).scores).any(axis=2) | np.isnan(self.full().scores)
        return self.select(d for d, gap in zip(self.datasets, gaps, strict=True) if not gap.any())

    def extended(self, other: "Curves") -> "Curves":
        """These curves and the ``other``, whose data sets replace any of the same name."""
        check_curves("other", other)
        if self.timed != other.timed:
            raise ValueError("Curves with times and curves without cannot be joined.")
        parts = [self.select(name for name in self.datasets if name not in other.datasets), other]
        parts = [part for part in parts if part.datasets]
        return Curves(
            pd.concat([part.to_frame() for part in parts], ignore_index=True),
            pd.concat([part.meta_features for part in parts]),
            {name: part.feature_costs.get(name, 0) for part in parts for name in part.datasets},
        )

    def to_frame(self) -> pd.DataFrame:
        """The curves in tidy form, with runs averaged."""
        n, m, j = np.nonzero(~np.isnan(self.times))
        frame = pd.DataFrame(
            {
                "dataset": np.array(self.datasets)[n],
                "learner": np.array(self.learners)[m],
                "size": self.sizes[n, j],
                "score": self.scores[n, m, j],
                "time": self.times[n, m, j],
                "family": np.array(self.families)[n],
            }
        )
        return frame if self.timed else frame.drop(columns="time")


def check_curves(name: str, value: object) -> None:
    """Refuse a ``value`` that is not curves, under the argument's ``name``."""
    if not isinstance(value, Curves):
        raise ValueError(
            f"{name} must be Curves, as load_panel and read_curves give, "
            f"not {type(value).__name__}."
        )


def _positions(kind: str, names: Iterable[str] | None, known: tuple[str, ...]) -> list[int]:
    if names is None:
        return list(range(len(known)))
    if not isinstance(names, Iterable):
        raise ValueError(f"Expected a list of {kind} names, not {names!r}.")
    wanted = [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))
    position = {name: i for i, name in enumerate(known)}
    check_known(kind, wanted, position)
    return [position[name] for name in wanted]


def check_columns(columns: Collection[object]) -> None:
    """Refuse ``columns`` that lack or repeat a name, or that hold times under another name."""
    found = list(columns)
    check_has_columns(found, REQUIRED_COLUMNS)
    if "time" not in found and (alike := [name for name in found if LIKE_TIME.search(str(name))]):
        raise ValueError(
            f"Missing column 'time', but there is {alike[0]!r}. Rename it if it holds the seconds "
            "of each fit, or remove it to let costs count fits."
        )
    for name in REQUIRED_COLUMNS + OPTIONAL_COLUMNS:
        if found.count(name) > 1:
            raise ValueError(f"There is more than one column {name!r}.")


def checked_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The known columns of ``frame``, with names as text and numbers as numbers.

    An error names the first faulty row by its index label.
    """
    check_type("frame", frame, pd.DataFrame)
    check_columns(frame.columns)
    if frame.empty:
        raise ValueError("The curves have no rows.")
    rows = frame[[name for name in REQUIRED_COLUMNS + OPTIONAL_COLUMNS if name in frame]].copy()
    if "time" in rows and rows["time"].isna().all():
        del rows["time"]
    key = [name for name in ("dataset", "learner", "size", "run") if name in rows]

    for name in key:
        _refuse(rows, rows[name].isna(), f"{name} is empty")
    for name in ("dataset", "learner"):
        rows[name] = rows[name].astype(str)
    for name in rows.filter(["size", "score", "time"]):
        numbers = pd.to_numeric(rows[name], errors="coerce").astype(float)
        _refuse(rows, rows[name].notna() & ~np.isfinite(numbers), "is not a finite number", name)
        if rows[name].dtype.kind == "m":
            numbers = rows[name].dt.total_seconds()
        rows[name] = numbers

    size = rows["size"]
    _refuse(rows, (size < 1) | (size % 1 != 0) | (size > 2**53), "is not a count of rows", "size")
    rows["size"] = size.astype("int64")
    if "time" in rows:
        _refuse(rows, rows["time"] <= 0, "is not positive", "time")
        _refuse(rows, rows["time"].isna() & rows["score"].notna(), "there is a score but no time")
    hint = "" if "run" in rows else "; number repeated measurements in a column 'run'"
    _refuse(rows, rows.duplicated(key), f"duplicate of an earlier row{hint}")
    if "family" in rows:
        family = rows["family"].astype(object).to_numpy()
        first = pd.Series(family).groupby(rows["dataset"].to_numpy()).transform("first").to_numpy()
        differs = pd.notna(family) & (family.astype(str) != first.astype(str))
        _refuse(rows, differs, "differs from this data set's earlier rows", "family")
    return rows


def checked_meta_features(table: pd.DataFrame | None) -> pd.DataFrame:
    """The ``table`` of meta-features, with names as text and values as numbers."""
    if table is None:
        return pd.DataFrame()
    check_type("meta_features", table, pd.DataFrame)
    table = table.rename(index=str)
    for kind, names in (("row for data set", table.index), ("column", table.columns)):
        if names.has_duplicates:
            raise ValueError(
                f"The meta-features have more than one {kind} {names[names.duplicated()][0]!r}."
            )
    for name, column in table.items():
        text = column[column.notna() & pd.to_numeric(column, errors="coerce").isna()]
        if len(text):
            raise ValueError(
                f"Meta-feature {name!r} of data set {text.index[0]!r} is {text.iloc[0]!r}, "
                "which is not a number."
            )
    return table


def _refuse(rows: pd.DataFrame, faulty: pd.Series, fault: str, column: str | None = None) -> None:
    if not faulty.any():
        return
    row = rows.iloc[int(np.argmax(faulty))]
    place = f"{str(rows.index.name or 'row').capitalize()} {row.name}"
    value = "" if column is None else f"{column} {str(row[column])!r} "
    others = f" ({faulty.sum()} rows have this fault.)" if faulty.sum() > 1 else ""
    raise ValueError(
        f"{place} (data set {row['dataset']!r}, learner {row['learner']!r}, size {row['size']}): "
        f"{value}{fault}.{others}"
    )
