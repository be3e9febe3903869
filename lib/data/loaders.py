"""The curves, tables and records that come with the package. Each folder credits its source."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.checks import check_choice, check_known
from lib.curves import Curves, sample_sizes
from lib.curves.extrapolation import seconds_at

BUNDLED = Path(__file__).parent / "bundled"
SCORE_COLUMNS = {"validation": "score", "test": "test_score"}
TABLES = ("hypothyroid", "magic", "satimage", "splice", "vehicle")
METRICS = ("accuracy", "neg_log_loss")


def load_lcdb_datasets() -> pd.DataFrame:
    """LCDB's 248 data sets by name: OpenML id, family, validation size and meta-features."""
    return _datasets("lcdb")


def load_lcdb(*, scores: str = "validation") -> Curves:
    """Mean accuracy and training time of 20 learners on 248 data sets, with gaps.

    ``scores`` is ``"validation"`` or ``"test"``: the rows on which the models were scored.
    """
    meta_features = load_lcdb_datasets().loc[:, "rows":]
    return Curves(_lcdb_rows("means.csv.gz", scores), meta_features)


def load_lcdb_runs(*, scores: str = "validation") -> pd.DataFrame:
    """Up to ten single runs for each point, in tidy form. A run number stands for one split.

    ``scores`` is as for :func:`load_lcdb`.
    """
    return _lcdb_rows("runs.csv.gz", scores)


def load_panel(*, scores: str = "validation") -> Curves:
    """The book's test bed: the part of LCDB without gaps, 19 learners on 119 data sets.

    It leaves out MultinomialNB, which cannot take negative features. It keeps the data sets of
    at least 512 training rows on which every learner has the first five sizes and the full one.
    ``scores`` is as for :func:`load_lcdb`.
    """
    lcdb = load_lcdb(scores=scores)
    large = [name for name, rows in zip(lcdb.datasets, lcdb.n_rows, strict=True) if rows >= 512]
    learners = [name for name in lcdb.learners if name != "MultinomialNB"]
    return lcdb.select(large, learners).complete(sample_sizes(5))


def _lcdb_rows(file: str, scores: str) -> pd.DataFrame:
    check_choice("scores", scores, SCORE_COLUMNS)
    frame = pd.read_csv(BUNDLED / "lcdb" / file)
    frame["score"] = frame[SCORE_COLUMNS[scores]]
    described = load_lcdb_datasets().reset_index().set_index("openml_id")
    frame = frame.join(described[["dataset", "family", "validation_size"]], on="openml_id")
    return frame.filter(
        ["dataset", "learner", "size", "run", "score", "time", "validation_size", "family"]
    )


def load_study(*, scores: str = "validation") -> Curves:
    """Mean accuracy and processor time of 53 learners on 39 tables, over three splits.

    A time covers fitting, and predicting the validation rows. ``scores`` is ``"validation"`` or
    ``"test"``: the rows on which the models were scored.
    """
    facts = _datasets("study").loc[:, "rows":]
    return curves_of_runs(load_study_runs(), facts, scores)


def load_study_runs() -> pd.DataFrame:
    """Every fit of the study in tidy form, with its ``status`` and the ``reason`` for a failure."""
    runs = pd.read_csv(BUNDLED / "study/runs.csv.gz").fillna({"reason": ""})
    described = _datasets("study")
    runs = runs.join(described[["family", "validation_size"]], on="dataset")
    return runs.assign(time=runs["fit_time"] + runs["predict_time"])


def curves_of_runs(runs: pd.DataFrame, meta_features: pd.DataFrame, scores: str) -> Curves:
    """A study's ``runs`` as curves of their ``"validation"`` or ``"test"`` ``scores``."""
    check_choice("scores", scores, SCORE_COLUMNS)
    return Curves(runs.assign(score=runs[SCORE_COLUMNS[scores]]), meta_features)


def load_weka(*, with_prediction: bool = False) -> Curves:
    """Mean accuracy and processor time of 53 Weka classifiers on 39 whole tables.

    A time covers training, as in the paper, and ``with_prediction`` also the validation rows.
    A fit that failed, or passed the limit of 10 s, has no score and costs what it took until then.
    """
    runs = pd.read_csv(BUNDLED / "weka/runs.csv.gz")
    described = _datasets("weka")
    runs["time"] = runs["fit_time"] + (runs["predict_time"] if with_prediction else 0)
    return Curves(runs.join(described["family"], on="dataset"), described.loc[:, "rows":])


def load_oboe() -> Curves:
    """Balanced accuracy and run time of 219 configurations on 139 data sets that LCDB lacks.

    There are no samples: each curve is one point, at the full size. Data sets are named by their
    OpenML ids, and their meta-features are ``rows`` and ``features``.
    """
    frame = pd.read_csv(BUNDLED / "oboe/curves.csv.gz", dtype={"dataset": str})
    facts = frame.groupby("dataset")[["size", "features"]].first()
    return Curves(frame, facts.rename(columns={"size": "rows"}))


def load_tuning(*, fidelity: str = "rows") -> Curves:
    """Accuracy and processor time of 100 LightGBM configurations on 14 tables, from one split.

    With the ``fidelity`` ``"rounds"`` in place of ``"rows"``, every fit has all the rows, and a
    size is a share of the configuration's boosting rounds, in 8,192ths.
    """
    check_choice("fidelity", fidelity, ("rows", "rounds"))
    names = load_tuning_settings().index
    tables = load_record("tuning_curves")["results"]
    del tables["configurations"]
    points = []
    for dataset, table in tables.items():
        for name, by_rows, by_rounds in zip(names, table["rows"], table["rounds"], strict=True):
            sizes, curve = table["sizes"], by_rows
            if fidelity == "rounds":
                sizes, curve = [128, 512, 2048, 8192], [*by_rounds, by_rows[-1]]
            for size, (score, time) in zip(sizes, curve, strict=True):
                points.append((dataset, table["family"], name, size, score, time))
    frame = pd.DataFrame(points, columns=["dataset", "family", "learner", "size", "score", "time"])
    return Curves(frame, pd.DataFrame({name: table["meta"] for name, table in tables.items()}).T)


def load_tuning_settings() -> pd.DataFrame:
    """The six settings of each configuration of :func:`load_tuning`, by its name."""
    settings = pd.DataFrame(load_record("tuning_curves")["results"]["configurations"])
    return settings.rename(index="#{:02}".format)


def load_table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and labels of a table from the UCI Machine Learning Repository (CC BY 4.0).

    ``name`` is ``"hypothyroid"``, ``"magic"``, ``"satimage"``, ``"splice"`` or ``"vehicle"``.
    """
    check_choice("name", name, TABLES)
    table = pd.read_csv(BUNDLED / f"tables/{name}.csv.gz")
    return table.drop(columns="class"), table["class"]


def load_record(name: str) -> dict[str, Any]:
    """What the benchmark called ``name`` measured for this edition of the book.

    The keys are ``results``, and the ``command``, ``date``, ``hardware`` and ``versions`` that
    gave them. What ``results`` holds is particular to the experiment, and changes with it.
    """
    check_known("record", [name], [path.stem for path in BUNDLED.glob("records/*.json")])
    return json.loads((BUNDLED / f"records/{name}.json").read_text(encoding="utf-8"))


def load_portfolio(metric: str = "accuracy") -> Curves:
    """The default candidates of ``BudgetSearch`` on one fold of 39 clean and 23 mixed tables.

    ``metric`` is ``"accuracy"`` or ``"neg_log_loss"``. A fit that was too slow to measure has no
    score, and its time is an estimate: that of its largest sample, grown with the rows squared.
    """
    check_choice("metric", metric, METRICS)
    runs = pd.read_csv(BUNDLED / "portfolio/runs.csv.gz")
    facts = _datasets("portfolio")
    last_timed = runs[["time", "size"]].where(runs["time"].notna())
    last_timed = last_timed.groupby([runs["dataset"], runs["learner"]]).ffill()
    estimate = seconds_at(runs["size"], last_timed["time"], last_timed["size"], growth=2)
    time = np.fmax(runs["time"].fillna(estimate), 1e-4)
    runs = runs.assign(score=runs[metric], time=time).join(facts["family"], on="dataset")
    return Curves(runs, facts.drop(columns="family"))


def _datasets(folder: str) -> pd.DataFrame:
    return pd.read_csv(BUNDLED / folder / "datasets.csv", index_col="dataset")
