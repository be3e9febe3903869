"""A scenario of ASlib, the Algorithm Selection Library, as curves with one size."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from lib.checks import check_choice, check_has_columns
from lib.curves import Curves
from lib.tables.arff import read_arff
from lib.tables.content import naming

KEY = ["instance_id", "repetition"]
STATUSES = ("ok", "timeout", "memout", "not_applicable", "crash", "other")
PENALTY = 10  # PAR10 counts an unsolved instance as ten times the cutoff
QUICKEST_RUN = 1e-3  # seconds; scenarios round quick runs down to 0


class Description(NamedTuple):
    """What we use of ``description.txt``."""

    measure: str  # the first, which is the one of primary interest
    maximize: bool
    runtime: str | None  # the measure that is a run time, if any
    cutoff: float
    steps: list[str]  # the default steps that compute features of an instance
    features: list[str]  # which they provide; where either list is empty, all count


def read_aslib(folder: str | PathLike[str], meta_features: pd.DataFrame | None = None) -> Curves:
    """The ASlib scenario in ``folder``: instances become data sets, and algorithms learners.

    The score is the first performance measure, turned round if it is to be minimised. If that
    measure is a run time, the score is ``1 - PAR10 / (10 * cutoff)``. With no run time among the
    measures, costs count fits. The folds of ``cv.arff`` become families, and the features of the
    default steps meta-features, with their costs, unless ``meta_features`` are given. Every size
    is 1.
    """
    folder = Path(folder).expanduser()
    for name in ("description.txt", "algorithm_runs.arff"):
        if not (folder / name).is_file():
            raise ValueError(f"{folder} is a folder, but not an ASlib scenario: it has no {name}.")
    with naming(path := folder / "description.txt"):
        description = _description(_text(path))
    with naming(path := folder / "algorithm_runs.arff"):
        runs = _runs(_read(path, [*KEY, "algorithm"]), description)
    datasets = pd.Index(runs["dataset"].unique())
    feature_costs = None
    if meta_features is None and (path := folder / "feature_values.arff").exists():
        with naming(path):
            meta_features = _features(_read(path, KEY), description.features, datasets)
        path = folder / "feature_costs.arff"
        if path.exists() and description.runtime:
            with naming(path):
                feature_costs = _feature_costs(_read(path, KEY), description.steps, datasets)
        elif path.exists():
            _warn("The runs have no times, so the seconds of feature_costs.arff are not charged.")
    if (path := folder / "cv.arff").exists():
        with naming(path):
            runs["family"] = runs["dataset"].map(_folds(_read(path, KEY), datasets))
    return Curves(runs, meta_features, feature_costs)


def _description(text: str) -> Description:
    try:
        fields = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"It is not valid YAML: {' '.join(str(error).split())}") from error
    names = ("performance_measures", "maximize", "performance_type")
    for name in names:
        if not isinstance(fields, dict) or not _listed(fields.get(name)):
            raise ValueError(f"It does not give {name!r}.")
    measures, maximize, kinds = (_listed(fields[name]) for name in names)
    if not len(measures) == len(maximize) == len(kinds):
        raise ValueError(f"{', '.join(names)} must have the same number of entries.")
    check_choice("maximize", str(maximize[0]).lower(), ("true", "false"))
    for kind in kinds:
        check_choice("performance_type", kind, ("runtime", "solution_quality"))
    cutoff = float(pd.to_numeric(str(fields.get("algorithm_cutoff_time")), errors="coerce"))
    if kinds[0] == "runtime" and not 0 < cutoff < np.inf:
        raise ValueError("A scenario of run times needs a positive algorithm_cutoff_time.")
    return Description(
        str(measures[0]).lower(),
        str(maximize[0]).lower() == "true",
        str(measures[kinds.index("runtime")]).lower() if "runtime" in kinds else None,
        cutoff if cutoff > 0 else np.inf,
        *_default_steps(fields),
    )


def _default_steps(fields: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The default steps, and their features. Those that describe algorithms are left out."""
    steps, features = [], []
    for step in _listed(fields.get("default_steps")) if fields.get("feature_steps") else []:
        try:
            if step not in (fields.get("algorithm_feature_steps") or ()):
                features += _listed(fields["feature_steps"][step]["provides"])
                steps.append(step)
        except (KeyError, TypeError, IndexError):
            raise ValueError(f"feature_steps does not say what step {step!r} provides.") from None
    return [str(step).lower() for step in steps], [str(name).lower() for name in features]


def _listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _read(path: Path, key: list[str]) -> pd.DataFrame:
    """The rows of an ARFF file, each with its own ``key``, under lower-case headings."""
    table = read_arff(_text(path), [])[0].rename(columns=str.lower)
    table.index = pd.RangeIndex(1, len(table) + 1, name="data row")
    check_has_columns(list(table), key)
    for name in key:
        _refuse(table, table[name].isna(), name, "is missing")
    table["repetition"] = _numbers(table, "repetition")
    _refuse(table, table.duplicated(key), key[0], f"repeats an earlier {', '.join(key)}")
    names = [name for name in key if name != "repetition"]
    # An identifier may be declared as a number.
    table[names] = (
        table[names].map(lambda v: f"{v:.15g}" if isinstance(v, float) else v).astype(str)
    )
    return table


def _runs(table: pd.DataFrame, about: Description) -> pd.DataFrame:
    check_has_columns(list(table), [about.measure, *_listed(about.runtime), "runstatus"])
    status = table["runstatus"].astype(str).str.lower()
    _refuse(table, ~status.isin(STATUSES), "runstatus", f"is none of {', '.join(STATUSES)}")
    ok, values = status == "ok", _numbers(table, about.measure)
    _refuse(table, ok & values.isna(), about.measure, "is missing, though the run is ok")
    runs = table[["instance_id", "algorithm", "repetition"]].set_axis(
        ["dataset", "learner", "run"], axis=1
    )
    if absent := int((pd.crosstab(runs["dataset"], runs["learner"]) == 0).sum().sum()):
        _warn(f"algorithm_runs.arff lacks {absent:,} of the pairs of instance and algorithm.")
    if about.runtime:
        seconds = _numbers(table, about.runtime)
        _refuse(table, seconds < 0, about.runtime, "is negative")
        unknown = seconds.isna() & (ok | np.isinf(about.cutoff))
        _refuse(table, unknown, about.runtime, "is missing")
        runs["time"] = seconds.fillna(about.cutoff).clip(QUICKEST_RUN, about.cutoff)
    if about.measure == about.runtime:
        solved = ok & (values <= about.cutoff)
        return runs.assign(size=1, score=(1 - values / (PENALTY * about.cutoff)).where(solved, 0))
    if kept := int((~ok & values.notna()).sum()):
        _warn(f"{kept:,} of the runs are not ok. They keep the values that the scenario imputes.")
    if values.max() > 1 or values.min() < 0:
        _warn(
            f"{about.measure} runs from {values.min():g} to {values.max():g}. A point is 0.01 of "
            "its unit, so choose the tolerance to suit it."
        )
    return runs.assign(size=1, score=values if about.maximize else max(values.max(), 1) - values)


def _features(table: pd.DataFrame, wanted: list[str], datasets: pd.Index) -> pd.DataFrame:
    _check_instances(table, datasets)
    check_has_columns(list(table), wanted)
    names = [name for name in table if name not in KEY and (not wanted or name in wanted)]
    if nominal := list(table[names].select_dtypes("category")):
        _warn(f"Features that are not numbers are left out: {', '.join(nominal)}.")
    numbers = {name: _numbers(table, name, finite=False) for name in names if name not in nominal}
    return pd.DataFrame(numbers, table.index).groupby(table["instance_id"]).mean()


def _feature_costs(table: pd.DataFrame, steps: list[str], datasets: pd.Index) -> dict[str, float]:
    """Each instance's seconds for all the ``steps``. A step that has none was not run."""
    _check_instances(table, datasets)
    check_has_columns(list(table), steps)
    total = pd.Series(0.0, table.index)
    for step in steps or table.columns.difference(KEY):
        seconds = _numbers(table, step).fillna(0)
        _refuse(table, seconds < 0, step, "is negative")
        total += seconds
    return total.groupby(table["instance_id"]).mean().to_dict()


def _folds(table: pd.DataFrame, datasets: pd.Index) -> pd.Series:
    check_has_columns(list(table), ["fold"])
    first = table[table["repetition"] == table["repetition"].min()]
    _check_instances(first, datasets)
    _refuse(first, first["fold"].isna(), "fold", "is missing")
    return _numbers(first, "fold").map("fold {:g}".format).set_axis(first["instance_id"])


def _check_instances(table: pd.DataFrame, datasets: pd.Index) -> None:
    if len(absent := datasets.difference(table["instance_id"])):
        raise ValueError(f"It has no row for instance {absent[0]!r} of algorithm_runs.arff.")
    _refuse(table, ~table["instance_id"].isin(datasets), "instance_id", "has no algorithm runs")


def _numbers(table: pd.DataFrame, column: str, *, finite: bool = True) -> pd.Series:
    cells = table[column].astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    spelt_nan = cells.astype(str).str.lower().isin(["nan", "-nan"])
    faulty = (cells.notna() & numbers.isna() & ~spelt_nan) | (finite & np.isinf(numbers))
    _refuse(table, faulty, column, "is not a finite number")
    return numbers


def _refuse(table: pd.DataFrame, faulty: pd.Series, column: str, fault: str) -> None:
    if faulty.any():
        value = table.loc[row := faulty.idxmax(), column]
        shown = "" if pd.isna(value) else f" {str(value)!r}"
        raise ValueError(f"Data row {row}: {column}{shown} {fault}.")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
