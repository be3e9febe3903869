"""A prior for any set of candidates, from curves that know only some of them."""

from collections.abc import Mapping
from functools import cache

import pandas as pd

from lib.curves import Curves
from lib.data import load_panel, load_portfolio, load_study
from lib.data.loaders import METRICS
from lib.fitting.evaluator import Candidate, last_step
from lib.fitting.task import Scoring

# The learner of our study that stands for any classifier of a class.
BY_CLASS = {
    "AdaBoostClassifier": "AdaBoost",
    "BaggingClassifier": "bagged trees",
    "BernoulliNB": "naive Bayes, Bernoulli",
    "Boosting": "histogram boosting",
    "BudgetedSVC": "budgeted SVM",
    "DecisionTreeClassifier": "decision tree",
    "ExtraTreeClassifier": "random tree",
    "ExtraTreesClassifier": "extra trees",
    "Forest": "extra trees",
    "GaussianNB": "naive Bayes, Gaussian",
    "GradientBoostingClassifier": "histogram boosting, shallow",
    "HistGradientBoostingClassifier": "histogram boosting",
    "KNeighborsClassifier": "nearest neighbours",
    "LinearDiscriminantAnalysis": "linear discriminant",
    "LinearSVC": "linear SVM",
    "LogisticRegression": "logistic regression",
    "MLPClassifier": "neural network",
    "NearestCentroid": "nearest centroid",
    "Network": "neural network",
    "Perceptron": "perceptron",
    "QuadraticDiscriminantAnalysis": "quadratic discriminant",
    "RandomFeatureSVC": "random-feature SVM",
    "RandomForestClassifier": "random forest",
    "ReducedBasisSVC": "reduced-basis SVM",
    "RidgeClassifier": "ridge",
    "SGDClassifier": "linear SGD, hinge",
    "SVC": "SVM",
}
# A learner that LCDB lacks, or timed without its predictions: whose scores, and whose times?
STAND_INS = {
    "Boosting": ("GradientBoostingClassifier", "RandomForestClassifier"),
    "Forest": ("ExtraTreesClassifier", "ExtraTreesClassifier"),
    "Network": ("MLPClassifier", "MLPClassifier"),
    "HistGradientBoostingClassifier": ("GradientBoostingClassifier", "RandomForestClassifier"),
    "KNeighborsClassifier": ("KNeighborsClassifier", "LogisticRegression"),
    "SVC": ("SVC_rbf", "SVC_rbf"),
    "RandomFeatureSVC": ("SVC_rbf", "SVC_rbf"),
    "BudgetedSVC": ("SVC_rbf", "SVC_rbf"),
}
panel, study, portfolio = cache(load_panel), cache(load_study), cache(load_portfolio)


def prior_for(
    candidates: Mapping[str, Candidate],
    given: Curves | None,
    scoring: Scoring,
    are_ours: bool,
    notes: list[str],
) -> Curves:
    """Each candidate's curves, found by name or by class, or else the median learner's."""
    if given is not None:
        curves = given
    elif are_ours:
        curves = portfolio(scoring if scoring in METRICS else "accuracy")
    else:
        curves = study()  # it knows more kinds of learner
    if set(candidates) <= set(curves.learners):
        return curves.select(learners=candidates)

    wide = curves.to_frame().pivot(index=["dataset", "family", "size"], columns="learner")
    parts, any_known = [], False
    median = wide["score"].median(axis=1), wide["time"].median(axis=1)
    for name, candidate in candidates.items():
        if known := _known_as(name, candidate, curves):
            score, time, any_known = wide["score"][known[0]], wide["time"][known[1]], True
        else:
            score, time = median
        points = pd.DataFrame({"learner": name, "score": score, "time": time})
        parts.append(points.dropna(subset="time"))
    if given is not None and not any_known:
        notes.append(
            "The prior knows none of the candidates, so it cannot tell them apart. Name its "
            f"learners as the candidates are named, such as {next(iter(candidates))!r}."
        )
    return Curves(pd.concat(parts).reset_index(), curves.meta_features)


def _known_as(name: str, candidate: Candidate, curves: Curves) -> tuple[str, str] | None:
    """The learners of ``curves`` whose scores, and whose times, stand for the ``candidate``'s."""
    kind = type(last_step(candidate.model)).__name__
    studied = BY_CLASS.get(kind, kind)
    for pair in (name, name), STAND_INS.get(kind, (kind, kind)), (kind, kind), (studied, studied):
        if set(pair) <= set(curves.learners):
            return pair
    return None


def curves_like(kind: str) -> Curves:
    """The panel's curves of the learner that stands for this ``kind`` of classifier, or all.

    Our study's curves end at 6,000 rows, and so promise too much for a large table.
    """
    learner, _ = STAND_INS.get(kind, (kind, kind))
    return panel().select(learners=[learner]) if learner in panel().learners else panel()


def extended_prior(curves: Curves) -> Curves:
    """Your ``curves``, added to the bundled ones that know most of their learners."""
    known = set(curves.learners)
    bundled = max(portfolio(), study(), key=lambda ours: len(known & set(ours.learners)))
    return bundled.extended(curves)
