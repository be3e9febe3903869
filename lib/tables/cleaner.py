"""The first step of a pipeline that takes raw rows."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from lib.checks import TableWarning, listed, warn_of
from lib.labels import Rows, for_libsvm
from lib.tables.categories import NO_CATEGORY, as_categories, as_number
from lib.tables.cells import distinct_values, spelling
from lib.tables.columns import Kind, Schema, as_column
from lib.tables.frames import check_width, matched
from lib.tables.reading import are_plain, read_columns
from lib.tables.usefulness import with_spaces

DATE_PARTS = "days since 1970", "month", "weekday", "hour"
EPOCH = pd.Timestamp("1970-01-01").as_unit("s")
LARGEST_NUMBER = 1e30  # trees compute in float32


class ColumnCleaner(TransformerMixin, BaseEstimator):
    """Turn raw rows into numbers: first the numeric columns, then dates, then category codes.

    A data frame's columns are matched by name, and an array's by position. A date becomes its day
    count, month, weekday and hour. Numbers that are missing or unreadable become NaN. ``columns``
    is a table's ``schema``, or its ``columns``. With none, a sparse matrix passes through.

    Examples
    --------
    >>> import pandas as pd
    >>> from lib.tables import ColumnCleaner
    >>> rows = pd.DataFrame({"town": ["Ayr", "Ely", "Ely"], "rent": ["1.250", "83,3", "90"]})
    >>> ColumnCleaner({"rent": "number", "town": "category"}).fit_transform(rows).tolist()
    [[1250.0, 1.0], [83.3, 0.0], [90.0, 0.0]]
    """

    most_categories = 250  # rarer ones share a code; histogram boosting takes at most 255
    kinds_used: tuple[Kind, ...] = Kind.NUMBER, Kind.DATE, Kind.CATEGORY

    def __init__(self, columns: Schema) -> None:
        self.columns = columns

    def fit(self, X: Rows, y: object = None) -> Self:
        """Learn the categories in each column of ``X``, the commonest first. ``y`` is ignored."""
        if not isinstance(self.columns, dict):
            raise ValueError(f"columns must be a dict of names and kinds, not {self.columns!r}.")
        self.n_features_in_ = len(self.columns) or np.shape(X)[1]
        self.categories_: dict[str, list[str]] = {}
        frame = self._matched(X) if self._named(Kind.CATEGORY) else pd.DataFrame()
        for name in self._named(Kind.CATEGORY):
            counts = as_categories(frame[name]).value_counts()
            commonest = sorted((-n, category) for category, n in counts.items())
            self.categories_[name] = [category for _, category in commonest[: self.most_categories]]
        return self

    def transform(self, X: Rows) -> np.ndarray | sparse.csr_matrix | pd.DataFrame:
        """``X`` as a matrix of floats. Guesses, new categories and lost cells get a warning."""
        check_is_fitted(self)
        if not self.columns:
            rows = sparse.csr_matrix(X, dtype=float)
            check_width(rows.shape[1], self.n_features_in_)
            rows.data = np.nan_to_num(rows.data, posinf=0, neginf=0)
            return for_libsvm(rows)
        frame = self._matched(X)
        notes: list[str] = []
        numbers = frame[self._named(Kind.NUMBER)]
        if not are_plain(numbers).all():
            numbers = self._read(numbers, notes)
        parts = [numbers.to_numpy(float)]
        for _, dates in self._read(frame[self._named(Kind.DATE)], notes).items():
            clocks = pd.DatetimeIndex(dates).tz_localize(None)
            days = (clocks - EPOCH) / pd.Timedelta(days=1)
            parts += [days, clocks.month, clocks.day_of_week, clocks.hour]
        for name in self._named(Kind.CATEGORY):
            parts.append(self._codes(name, frame[name], notes))
        warn_of(notes, TableWarning)
        matrix = np.column_stack(parts)
        matrix[np.isinf(matrix)] = np.nan
        return np.clip(matrix, -LARGEST_NUMBER, LARGEST_NUMBER, out=matrix)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the result's columns. ``input_features`` is ignored."""
        if not self.columns:
            return np.array([f"x{i}" for i in range(self.n_features_in_)], object)
        dates = [f"{name} ({part})" for name in self._named(Kind.DATE) for part in DATE_PARTS]
        texts = self._named(Kind.TEXT) if Kind.TEXT in self.kinds_used else []
        names = [*self._named(Kind.NUMBER), *dates, *self._named(Kind.CATEGORY), *texts]
        return np.array(names, object)

    def needed(self) -> list[str]:
        """The columns that new rows must have."""
        return self._named(*self.kinds_used)

    def widths(self) -> tuple[int, int]:
        """How many columns of the result are numbers, and how many are category codes."""
        numbers = len(self._named(Kind.NUMBER)) + len(DATE_PARTS) * len(self._named(Kind.DATE))
        return numbers, len(self._named(Kind.CATEGORY))

    def _named(self, *kinds: Kind) -> list[str]:
        return [name for name, column in self.columns.items() if as_column(column).kind in kinds]

    def _read(self, X: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        schema = {name: as_column(self.columns[name]) for name in X}
        return read_columns(X, notes, schema)[1] if schema else X

    def _matched(self, X: Rows) -> pd.DataFrame:
        frame = matched(X, list(self.columns))
        absent = self.columns.keys() - frame.columns.tolist()
        if absent and (missing := [repr(name) for name in self.needed() if name in absent]):
            raise ValueError(f"Missing column {listed(missing)}, which the model needs.")
        return frame

    def _codes(self, name: str, values: pd.Series, notes: list[str]) -> np.ndarray:
        """Known categories count from 0. Then come one code for others and one for missing."""
        known = {category: code for code, category in enumerate(self.categories_[name])}
        other, missing = len(known), len(known) + 1
        rows, distinct = distinct_values(values)
        words = [spelling(value) for value in distinct]
        # pandas writes true as True, and 05 as 5.0. Of two that are alike, the commoner is meant.
        alike = {}
        if not known.keys() >= set(words):
            alike = {as_number(category): known[category] for category in reversed(known)}
        codes, unseen = [], []
        for word in words:
            if word in known:
                codes.append(known[word])
            elif word.lower() in NO_CATEGORY:
                codes.append(missing)
            else:
                codes.append(alike.get(as_number(word), other))
                if codes[-1] == other:
                    unseen.append(repr(word))
        if unseen and len(known) < self.most_categories:
            notes.append(f"{name!r} has values that training never saw: {listed(sorted(unseen))}.")
        return np.array([*codes, missing])[rows]


class TextCleaner(ColumnCleaner):
    """The same with more categories. With free text, a data frame whose last columns hold it."""

    most_categories = 2000
    kinds_used = (*ColumnCleaner.kinds_used, Kind.TEXT)

    def transform(self, X: Rows) -> np.ndarray | sparse.csr_matrix | pd.DataFrame:
        matrix = super().transform(X)
        if not self.n_texts():
            return matrix
        frame, parts = self._matched(X), [pd.DataFrame(matrix)]
        for name in self._named(Kind.TEXT):
            texts = frame[name].astype(object).fillna("").astype(str).reset_index(drop=True)
            is_unspaced = as_column(self.columns[name]).unspaced
            parts.append(texts.map(with_spaces) if is_unspaced else texts)
        return pd.concat(parts, axis=1, ignore_index=True)

    def n_texts(self) -> int:
        return len(self._named(Kind.TEXT))
