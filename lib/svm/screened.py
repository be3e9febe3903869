"""The exact SVM, solved on the rows that a cheap model finds near the margin."""

import sys
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from lib.checks import Count, NonNegative, Positive, check_fields
from lib.labels import checked_weights
from lib.svm.base import (
    ClassWeight,
    Gamma,
    KernelClassifier,
    Seed,
    check_two_classes,
    class_weights,
    generator,
    predicted_labels,
    votes,
)
from lib.svm.exact.pairs import Models, exact_svm
from lib.svm.exact.screening import Settings
from lib.svm.kernels import Rescaler, Rows, resolve_gamma, slices

WORTH_SINGLE = 1000  # support vectors. With fewer, predicting in float64 takes little time
NO_PROBABILITIES = (
    "ScreenedSVC gives no probabilities. As scikit-learn advises for SVC, use "
    "CalibratedClassifierCV(ScreenedSVC(), ensemble=False), from sklearn.calibration."
)


@dataclass(repr=False, eq=False)
class ScreenedSVC(KernelClassifier):
    """The RBF-kernel SVM that scikit-learn's ``SVC`` finds, one class against one, found sooner.

    The SVM of a small sample ranks the rows by margin, and the solver takes them in that order
    until few of them matter. Then the others are checked, and any that break the KKT conditions
    are added. It takes all of ``SVC``'s arguments, and uses as many threads as BLAS does.

    Parameters
    ----------
    C, gamma, class_weight, tol, decision_function_shape, break_ties
        As in ``SVC``.
    exact
        False skips the check of the rows that were screened out, unless a small sample of them
        shows that the screen has failed.
    random_state
        Seeds the sample. With ``exact``, it changes the result only within ``tol``.
    cache_size
        The most megabytes of stored kernel values, for all threads together. It changes the speed.
    max_iter
        The most steps for one pair of classes, or -1 for no limit. A step changes two coefficients.
    kernel, probability
        Only ``"rbf"`` and False. For probabilities, use
        ``CalibratedClassifierCV(ScreenedSVC(), ensemble=False)``.
    degree, coef0, shrinking, verbose
        Accepted as ``SVC`` accepts them. They change nothing.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, class_weight_
        As in ``SVC``. ``support_`` indexes the rows as they were given.
    gamma_
        The number that ``gamma`` stood for.
    kkt_violation_, duality_gap_
        How far from optimal the worst pair of classes is, on the rows checked: in units of the
        margin, as ``tol`` is, and as (primal - dual) / primal.
    checked_share_
        The share of the pairs' rows that those two cover. With ``exact``, it is 1.
    n_iter_
        The most steps that a pair took.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm import ScreenedSVC
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = ScreenedSVC(C=10, gamma=2).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    >>> model.kkt_violation_ <= model.tol
    True
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    exact: bool = True
    random_state: Seed = 0
    _: KW_ONLY
    class_weight: ClassWeight = None
    cache_size: NonNegative = 512
    tol: Positive = 1e-3
    max_iter: Count | Literal[-1] = 10_000_000
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = False
    kernel: Literal["rbf"] = "rbf"
    probability: bool | str = False
    degree: int = 3
    coef0: float = 0.0
    shrinking: bool = True
    verbose: int = False

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from scratch on the rows ``X``, dense or sparse, and their labels ``y``.

        ``sample_weight`` multiplies each row's C.
        """
        rows, labels = self._labelled(X, y)
        # As in SVC, "scale" and "balanced" count every row once, whatever its weight.
        self.gamma_ = resolve_gamma(self.gamma, rows)
        once = np.ones(len(labels))
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels, once)
        weights = checked_weights(sample_weight, len(labels)) * self.class_weight_[labels]
        check_two_classes(labels[weights > 0])

        pairs = exact_svm(rows, labels, weights, self.C, self.gamma_, self.solver_settings())

        model = Models.of([pairs], labels)
        self.support_, self.n_support_ = model.support, model.counts
        self.support_vectors_ = rows[model.support]
        self.dual_coef_ = self._svcs_sign() * model.coef[0]
        self.intercept_ = self._svcs_sign() * model.intercepts[0]
        self.kkt_violation_ = max(pair.violation for pair in pairs)
        self.duality_gap_ = max(pair.gap for pair in pairs)
        in_all_pairs = int(np.count_nonzero(weights)) * (len(self.classes_) - 1)
        self.checked_share_ = sum(pair.checked for pair in pairs) / in_all_pairs
        self.n_iter_ = max(pair.steps for pair in pairs)
        self._single = all(pair.single for pair in pairs)
        if self.kkt_violation_ > self.tol:
            warnings.warn(
                f"The solver stopped at max_iter={self.max_iter} with the KKT conditions broken "
                f"by {self.kkt_violation_:.2g}, above tol={self.tol:g}. Raise max_iter, lower C "
                "or scale the features.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """``SVC``'s scores for the rows ``X``: for each class, or with ``"ovo"`` for each pair."""
        if self.decision_function_shape == "ovr":
            return super().decision_function(X)
        check_is_fitted(self)
        scores = self._svcs_sign() * self._scores(self._checked_rows(X, reset=False), by_pair=True)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """For each row of ``X``, the class that wins most pairs. Ties go as in ``SVC``."""
        decisions = super().decision_function(X)
        return predicted_labels(self.classes_, decisions, whole_votes=not self.break_ties)

    @property
    def predict_proba(self) -> NoReturn:
        """Not available. The argument ``probability`` says what to use."""
        raise AttributeError(NO_PROBABILITIES)

    def solver_settings(self) -> Settings:
        """The checked arguments, other than C, gamma and the weights, as the solver takes them."""
        check_fields(self)
        if self.probability not in (False, "deprecated"):  # the second is SVC's default
            raise ValueError(NO_PROBABILITIES)
        max_iter = sys.maxsize if self.max_iter == -1 else self.max_iter
        seed = int(generator(self.random_state).integers(2**31))
        return Settings(self.tol, max_iter, self.cache_size, self.exact, seed)

    def _svcs_sign(self) -> int:
        """With more than two classes, SVC's score for a pair is positive for the first."""
        return 1 if len(self.classes_) == 2 else -1

    def _scores(self, X: Rows, by_pair: bool = False) -> np.ndarray:
        n_classes, sign = len(self.classes_), self._svcs_sign()
        coef, intercepts = sign * self.dual_coef_[None], sign * self.intercept_[None]
        model = Models(self.support_, self.n_support_, coef, intercepts)
        dtype = np.float32 if self._single and len(self.support_) >= WORTH_SINGLE else np.float64
        rescaler = Rescaler(self.support_vectors_, self.gamma_, centred=True)
        vectors = rescaler.points(self.support_vectors_, dtype)
        parts = []
        for rows in slices(X.shape[0], max(X.shape[1], n_classes**2)):
            [scores] = model.pair_scores(rescaler.points(X[rows], dtype), vectors, [1])
            parts.append(scores if by_pair or n_classes == 2 else votes(scores, n_classes))
        return np.concatenate(parts)
