"""A metric, suited to a table's labels; and the cut between classes at which it is highest."""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn import metrics
from sklearn.dummy import DummyClassifier

from lib.fitting.model import LEAST, Cut

Scoring: TypeAlias = str | Callable[..., float]
CountsMetric: TypeAlias = Callable[[np.ndarray], float]  # of true classes by predicted ones

CUT_STEPS = 3, 2, 1, 0.5, 0.25  # in the log odds of the rarest class: each is tried both ways
COUNTED_CELLS = 20_000  # probabilities; of a class that has more than its share, a part will do
BLUR = 0.25  # a row this near the cut, in its log odds, counts partly for each side
ONE = r"\+?1([.,]0*)?"
DECISIONS = {"response_method": ("decision_function", "predict_proba")}
PROBABILITIES = {"response_method": "predict_proba"}
# scikit-learn's scorers of these names take the positive class to be the number 1.
NEED_A_POSITIVE_CLASS: dict[str, tuple[str, Mapping[str, object]]] = {
    "f1": ("f1_score", {}),
    "jaccard": ("jaccard_score", {}),
    "precision": ("precision_score", {}),
    "recall": ("recall_score", {}),
    "average_precision": ("average_precision_score", DECISIONS),
    "d2_brier_score": ("d2_brier_score", PROBABILITIES),
    "neg_brier_score": ("brier_score_loss", PROBABILITIES | {"greater_is_better": False}),
}


def scoring_for(
    scoring: Scoring, classes: np.ndarray, seen_as: np.ndarray, notes: list[str]
) -> Scoring:
    """``scoring``, for models that see the sorted ``classes`` as the labels ``seen_as``.

    Of two classes, the positive one is that written 1, +1 or 1.0; or else the second, which goes
    into ``notes``.
    """
    if not isinstance(scoring, str) or scoring == "accuracy":
        return scoring
    scorer: Scoring = scoring
    names = classes.tolist()
    if scoring in NEED_A_POSITIVE_CLASS and len(names) == 2:
        is_one = [re.fullmatch(ONE, str(name)) is not None or name is True for name in names]
        positive = 0 if is_one == [True, False] else 1
        if not is_one[positive] and "brier" not in scoring:  # Brier treats both alike
            notes.append(f"For {scoring}, the positive class is {names[positive]!r}.")
        function, options = NEED_A_POSITIVE_CLASS[scoring]
        label = seen_as.tolist()[positive]
        scorer = metrics.make_scorer(getattr(metrics, function), pos_label=label, **options)
    if scoring == "neg_log_loss":  # or it fails on rows that lack a rare class
        options = PROBABILITIES | {"greater_is_better": False, "labels": seen_as}
        scorer = metrics.make_scorer(metrics.log_loss, **options)
    _try_out(scoring, scorer, seen_as)
    return scorer


def _try_out(name: str, scorer: Scoring, classes: np.ndarray) -> None:
    """Refuse a metric that cannot score the ``classes``, before any time is spent."""
    y = np.repeat(classes, 2)
    X = np.zeros((len(y), 1))
    model = DummyClassifier().fit(X, y)
    try:
        with warnings.catch_warnings(action="ignore"):
            metrics.check_scoring(model, scorer)(model, X, y)
    except (TypeError, ValueError) as error:
        others = [f"{name}_macro", f"{name}_ovr"]
        if averaged := [other for other in others if other in metrics.get_scorer_names()]:
            cause = f"It needs two classes. Use {averaged[0]!r}, which averages over them."
        else:
            cause = f"scikit-learn says: {error}"
        raise ValueError(f"{name!r} cannot score these {len(classes)} classes. {cause}") from error


def depends_on_cut(metric: CountsMetric, n_classes: int) -> bool:
    """Whether some cut is better for ``metric`` than the likeliest class, and than an extreme one.

    An AUC ignores the cut. Recall minds only one kind of mistake, so it would have every row
    called positive. Accuracy minds every mistake alike, so the likeliest class is its best.
    """
    perfect = np.diag(np.r_[1000.0, np.full(n_classes - 1, 100)])
    costs = []
    for true, predicted in (0, 1), (1, 0):
        counts = perfect.copy()
        counts[true, true] -= 50
        counts[true, predicted] += 50
        try:
            costs.append(metric(perfect) - metric(counts))
        except (TypeError, ValueError):  # the user's metric takes no weights, so no counts either
            return False
    return min(costs) > 0 and not math.isclose(*costs)


def best_cut(
    probabilities: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray | None,
    metric: CountsMetric,
    steps: tuple[float, ...] = CUT_STEPS,
) -> Cut:
    """The cut at which ``metric`` is highest, for held-out rows of the classes ``truth``.

    One number is fitted, however many classes there are: the favour shown to the rarest, of which
    the others get a share that grows with their rarity. The counts are smoothed, so that the cut
    does not follow the luck of single rows.
    """
    n_classes = probabilities.shape[1]
    weights = np.ones(len(truth)) if weights is None else weights
    rarity = -np.log(np.bincount(truth, weights / weights.mean(), n_classes) + 1)
    rarity -= rarity.min()
    shares = rarity / max(rarity.max(), 1)
    if n_classes == 2:  # the cut can move even when neither is rarer
        shares = np.eye(2)[rarity.argmax()]

    # Of a large class only some rows are counted, each of which stands for several.
    stands_for = (np.bincount(truth) // max(COUNTED_CELLS // n_classes**2, 100) + 1)[truth]
    rows = np.random.default_rng(0).random(len(truth)) * stands_for < 1
    truth, weights = truth[rows], (weights * stands_for)[rows]
    logs = np.log(probabilities[rows] + LEAST)

    def score(favour: float) -> float:
        chosen = softmax((logs + favour * shares) / BLUR, axis=1)
        counts = [np.bincount(truth, weights * column, n_classes) for column in chosen.T]
        return metric(np.column_stack(counts))

    # No favour suits accuracy, the whole rarity suits balanced accuracy, and F1 lies between.
    scores = {favour: score(favour) for favour in {0.0, rarity.max() / 2, rarity.max()}}
    best = max(scores, key=scores.__getitem__)
    for step in steps:
        scores[best - step] = score(best - step)
        scores[best + step] = score(best + step)
        best = max(scores, key=scores.__getitem__)
    class_weights = softmax(best * shares)
    return float(f"{class_weights[0]:.3g}") if n_classes == 2 else class_weights
