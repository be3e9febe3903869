"""The 53 learner configurations of our study. Stores know them by their settings."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from lib.fitting.pipelines import prepared
from lib.fitting.quadratic import QuadraticDiscriminantAnalysis
from lib.svm import BudgetedSVC, RandomFeatureSVC, ReducedBasisSVC
from lib.tables import ColumnCleaner
from lib.tables.columns import Schema


def study_learners(columns: Schema) -> dict[str, Pipeline]:
    """The 53 learners of our study, as pipelines for a table with these ``columns``.

    On sparse rows, which have no ``columns``, those that need dense ones fail or are left out.
    """
    scaled = {
        "logistic regression": LogisticRegression(max_iter=300),
        "nearest neighbours": KNeighborsClassifier(weights="distance", algorithm="brute"),
        "SVM": SVC(),
        "SVM, C = 10": SVC(C=10),
        "SVM, C = 100": SVC(C=100),
        "random-feature SVM": RandomFeatureSVC(C=10, n_components=1024),
        "budgeted SVM": BudgetedSVC(C=10, budget=1000),
        "neural network": MLPClassifier(max_iter=150, learning_rate_init=0.003, tol=1e-3),
        "logistic regression, C = 0.01": LogisticRegression(C=0.01, max_iter=300),
        "logistic regression, C = 100": LogisticRegression(C=100, max_iter=300),
        "ridge": RidgeClassifier(),
        "perceptron": Perceptron(),
        "linear SGD, hinge": SGDClassifier(),
        "linear SGD, logistic": SGDClassifier(loss="log_loss", average=True),
        "linear SVM": LinearSVC(),
        "linear discriminant, shrunk": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3),
        "quadratic discriminant, shrunk": QuadraticDiscriminantAnalysis(reg_param=0.3),
        "naive Bayes, Gaussian": GaussianNB(var_smoothing=1e-3),
        "naive Bayes, Bernoulli": BernoulliNB(),
        "nearest centroid": NearestCentroid(),
        "nearest neighbours, k = 1": KNeighborsClassifier(1, algorithm="brute"),
        "nearest neighbours, k = 15": KNeighborsClassifier(15, algorithm="brute"),
        "nearest neighbours, k = 45": KNeighborsClassifier(45, algorithm="brute"),
        "SVM, quadratic": SVC(kernel="poly", degree=2, coef0=1),
        "SVM, cubic": SVC(kernel="poly", degree=3, coef0=1),
        "random-feature SVM, 256 features": RandomFeatureSVC(C=10, n_components=256),
        "random-feature SVM, dual": RandomFeatureSVC(n_components=256, solver="dual"),
        "budgeted SVM, 200 vectors": BudgetedSVC(C=10, budget=200),
        "budgeted SVM, projection": BudgetedSVC(C=10, budget=200, maintenance="project"),
        "reduced-basis SVM": ReducedBasisSVC(C=10, budget=50),
        "neural network, small": MLPClassifier(
            (20,), max_iter=50, learning_rate_init=0.01, tol=1e-3
        ),
    }
    unscaled = {
        "decision tree, pruned": DecisionTreeClassifier(ccp_alpha=0.002, min_samples_leaf=2),
        "extra trees": ExtraTreesClassifier(n_jobs=1),
        "extra trees, half the features": ExtraTreesClassifier(max_features=0.5, n_jobs=1),
        "random forest": RandomForestClassifier(n_jobs=1),
        "decision stump": DecisionTreeClassifier(max_depth=1),
        "decision tree": DecisionTreeClassifier(),
        "decision tree, depth 3": DecisionTreeClassifier(max_depth=3),
        "decision tree, depth 6": DecisionTreeClassifier(max_depth=6),
        "decision tree, entropy": DecisionTreeClassifier(criterion="entropy"),
        "decision tree, leaves of 10": DecisionTreeClassifier(min_samples_leaf=10),
        "random tree": ExtraTreeClassifier(),
        "AdaBoost": AdaBoostClassifier(n_estimators=25),
        "bagged trees": RandomForestClassifier(10, max_features=None),
        "random forest, 20 trees": RandomForestClassifier(20),
        "extra trees, 20 trees": ExtraTreesClassifier(20),
    }
    learners = {"histogram boosting, 20 rounds": boosting(columns, max_iter=20, learning_rate=0.3)}
    if columns:
        # Each column, scaled or one-hot encoded, adds up to about 2 to a squared distance.
        gamma = 1 / max(sum(ColumnCleaner(columns).widths()), 1)
        scaled |= {
            "linear discriminant": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-3),
            "quadratic discriminant": QuadraticDiscriminantAnalysis(reg_param=0.01),
            "SVM, narrow": SVC(C=10, gamma=4 * gamma),
            "SVM, wide": SVC(C=10, gamma=gamma / 8),
        }
        learners["histogram boosting"] = boosting(columns)
        learners["histogram boosting, shallow"] = boosting(columns, max_depth=3)
    learners |= {name: prepared(model, columns, scale=True) for name, model in scaled.items()}
    learners |= {name: prepared(model, columns) for name, model in unscaled.items()}
    return dict(sorted(learners.items()))


def boosting(columns: Schema, **settings: float) -> Pipeline:
    """Histogram boosting, which takes gaps and categories as they are."""
    numbers, codes = ColumnCleaner(columns).widths()
    # The penalty stops a tiny class from blowing up a leaf. Early stopping would need a
    # stratified split, which a class of one row does not allow.
    model = HistGradientBoostingClassifier(
        l2_regularization=1.0,
        early_stopping=False,
        categorical_features=list(range(numbers, numbers + codes)) or None,
        **settings,
    )
    return Pipeline([("clean", ColumnCleaner(columns)), ("model", model)])
