"""The candidates of a search: our portfolio, the user's own, or draws from their spaces."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterSampler
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter

from lib.checks import check_known, listed
from lib.fitting.evaluator import Candidate, seeded
from lib.fitting.pipelines import MOST_INDICATORS, users_candidates
from lib.fitting.quadratic import QuadraticDiscriminantAnalysis
from lib.fitting.task import Task
from lib.search.encoder import Encoder
from lib.search.model_files import foreign_types
from lib.search.stoppable import Boosting, Forest, Network
from lib.tables.cleaner import TextCleaner
from lib.tables.columns import Schema

# Loaded now, so that no worker pays for it. Without OpenMP, its candidates fail and say why.
with suppress(OSError):
    import lightgbm  # noqa: F401

WORDS = "words"
FAVOURITES = ("boosting", WORDS, "neural network")  # unlike each other, and often the best
MOST_WORDS = 20_000  # for one column
INDICATOR_CELLS = 5 * 10**7  # 200 MB: a user's candidates get indicators until they fill this
Params: TypeAlias = dict[str, object]
Distributions: TypeAlias = Params | Sequence[Params]
DRAWS = 10  # times the root of the budget, so that more time also gives each one more rows


def make_candidates(
    models: dict[str, BaseEstimator] | None,
    columns: Schema,
    task: Task,
    n_threads: int,
    seed: int,
    notes: list[str],
) -> dict[str, Candidate]:
    """The user's ``models`` or, with None, those of ours that suit the ``task``."""
    if models is None:
        found = {
            name: candidate
            for name, candidate in default_candidates(columns, n_threads).items()
            if task.weights is None or has_fit_parameter(candidate.model, "sample_weight")
        }
    else:
        found = _users_candidates(models, columns, task, notes)

    unsavable: dict[str, list[str]] = {}
    for name, candidate in found.items():
        if types := foreign_types(candidate.model):
            unsavable.setdefault(listed(types), []).append(repr(name))
    for held, names in unsavable.items():
        notes.append(
            f"If {listed(names, most=3)} wins, save() can keep the report but not the model, "
            f"which holds {held}."
        )
    return {name: replace(each, model=seeded(each.model, seed)) for name, each in found.items()}


def _users_candidates(
    models: dict[str, BaseEstimator], columns: Schema, task: Task, notes: list[str]
) -> dict[str, Candidate]:
    """The ``models``, with all of a category's values one-hot encoded, or ``notes`` say not."""
    n_values = {name: len(values) for name, values in task.cleaner.categories_.items()}
    sizes = np.array(list(n_values.values()), int) + 1  # and one for a gap
    most = task.cleaner.most_categories
    while most > MOST_INDICATORS and len(task.y) * np.minimum(sizes, most).sum() > INDICATOR_CELLS:
        most = max(most * 9 // 10, MOST_INDICATORS)
    candidates = users_candidates(models, columns, most_indicators=most)
    n_numbers, n_codes = task.cleaner.widths()
    for name, candidate in candidates.items():
        # LightGBM splits a category itself, sooner and better than it does thousands of indicators.
        if type(candidate.model).__module__.startswith("lightgbm."):
            candidates[name] = Candidate(candidate.model)
            if n_codes:
                codes = range(n_numbers, n_numbers + n_codes)
                candidate.model.set_params(categorical_column=list(codes))
    crowded = [repr(name) for name, n in n_values.items() if n >= most]
    if crowded and any(each.encoder is not None for each in candidates.values()):
        notes.append(
            f"Your candidates see only the {most - 1:,} commonest values of {listed(crowded)}, to "
            "spare the memory. A pipeline that begins with an encoder of your own gets them all."
        )
    return candidates


def default_candidates(columns: Schema, n_threads: int = 1) -> dict[str, Candidate]:
    """The learners that a search tries. With no ``columns``, those that take sparse rows."""
    cleaner = TextCleaner(columns)
    n_numbers, n_codes = cleaner.widths()
    gamma = 1 / max(n_numbers + n_codes, 1)  # each column adds about 2 to a squared distance
    scaled = Encoder(n_numbers, n_codes) if columns else MaxAbsScaler()
    as_read = Encoder(n_numbers, n_codes, scale=False, shares=False) if columns else scaled
    with_shares = Encoder(n_numbers, n_codes, scale=False) if columns else scaled

    def boosting(codes: int = n_codes, rate: float = 0.1, **settings: float) -> Boosting:
        return Boosting(codes, rate, settings=settings or None, n_jobs=n_threads)

    def forest(extra: bool, **settings: float) -> Forest:
        return Forest(extra, settings=settings or None, n_jobs=n_threads)

    learners = {
        "boosting": (as_read, boosting()),
        "boosting, shallow": (with_shares, boosting(0, num_leaves=7, feature_fraction=0.5)),
        "boosting, deep": (
            with_shares,
            boosting(0, 0.05, num_leaves=96, feature_fraction_bynode=0.4, min_data_in_leaf=10),
        ),
        "extra trees": (scaled, forest(True)),
        "extra trees, half the features": (scaled, forest(True, max_features=0.5)),
        "random forest": (scaled, forest(False, min_samples_leaf=2)),
        "neural network": (scaled, Network()),
        "logistic regression": (scaled, LogisticRegression(max_iter=100, tol=1e-3)),
        "nearest neighbours": (scaled, KNeighborsClassifier(weights="distance", algorithm="brute")),
        "SVM": (scaled, SVC()),
        "SVM, C = 100": (scaled, SVC(C=100)),
    }
    if columns:
        learners |= {
            "SVM, narrow": (scaled, SVC(C=10, gamma=3 * gamma)),
            "SVM, wide": (scaled, SVC(C=10, gamma=gamma / 8)),
            "linear discriminant": (scaled, LinearDiscriminantAnalysis("lsqr", shrinkage=1e-3)),
            "quadratic discriminant": (scaled, QuadraticDiscriminantAnalysis(reg_param=0.01)),
        }
    if n_texts := cleaner.n_texts():
        parts: list[tuple[str, object, int | slice]] = [
            (f"text {i}", TfidfVectorizer(sublinear_tf=True, max_features=MOST_WORDS), -1 - i)
            for i in range(n_texts)
        ]
        if n_numbers + n_codes:
            parts.append(("others", scaled, slice(0, n_numbers + n_codes)))
        else:
            learners = {}
        learners[WORDS] = ColumnTransformer(parts), LogisticRegression(C=5, tol=1e-3)
    return {name: Candidate(model, encoder) for name, (encoder, model) in learners.items()}


def portfolio_learners(columns: Schema) -> dict[str, Pipeline]:
    """The default candidates of ``BudgetSearch``, as pipelines for a table with these ``columns``.

    Pass this function to :func:`run_study` as its ``learners``.
    """
    candidates = default_candidates(columns)
    return {name: Pipeline(candidates[name].steps(TextCleaner(columns))) for name in candidates}


def configurations(
    models: Mapping[str, BaseEstimator] | None,
    spaces: dict[str, Distributions],
    budget: float,
    seed: int,
) -> tuple[dict[str, BaseEstimator], dict[str, Params]]:
    """The ``models``, with draws such as ``"svm #3"`` for those in ``spaces``; what was drawn."""
    if not isinstance(models, Mapping) or not isinstance(spaces, Mapping):
        raise ValueError("spaces must be {name: {parameter: values}}, with candidates so named.")
    check_known("candidate", spaces, models)
    found = {name: model for name, model in models.items() if name not in spaces}
    n_draws = math.ceil(DRAWS * math.sqrt(budget) / max(len(spaces), 1))
    drawn = {}
    for name, space in spaces.items():
        try:
            for i, params in enumerate(_draw(models[name], space, n_draws, seed), start=1):
                found[f"{name} #{i}"] = clone(models[name]).set_params(**clone(params, safe=False))
                drawn[f"{name} #{i}"] = params
        except (TypeError, ValueError) as error:
            raise ValueError(f"The space of {name!r} cannot be used: {error}") from None
    return found, drawn


def _draw(model: BaseEstimator, space: Distributions, n_draws: int, seed: int) -> list[Params]:
    """At most ``n_draws`` different configurations. The first is the nearest to the ``model``."""
    sampler = ParameterSampler(space, n_draws, random_state=seed)
    for part in sampler.param_distributions:
        for parameter, values in part.items():
            is_list = isinstance(values, list | tuple | range | np.ndarray) and len(values) > 0
            if not is_list and not hasattr(values, "rvs"):
                raise TypeError(f"{parameter!r} needs a list or a distribution, not {values!r}.")
    with warnings.catch_warnings(action="ignore"):  # that a small grid is drawn whole
        draws = list(sampler)
    given, first_part = model.get_params(), sampler.param_distributions[0]
    nearest = {name: _nearest(given.get(name), values) for name, values in first_part.items()}
    draws = [{name: _plain(each[name]) for name in sorted(each)} for each in [nearest, *draws]]
    return list({repr(params): params for params in draws}.values())[:n_draws]


def _nearest(value: object, values: Any) -> object:
    """Of a list or a distribution of ``values``, the nearest to ``value``, or else a usual one."""
    if hasattr(values, "rvs"):
        values = [values.rvs(random_state=seed) for seed in range(50)]
    if not all(isinstance(each, Real) for each in values):
        return next((each for each in values if repr(each) == repr(value)), values[0])
    if not isinstance(value, Real):
        value = np.median(values)
    return min(values, key=lambda each: abs(float(each) - float(value)))


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
