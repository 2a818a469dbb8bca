"""The lecture's seven methods on its thirteen sets, and the kernels that tune themselves."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from sbl.book.studies.measures import (
    classifier,
    error,
    probability_scores,
    scale,
    timed_fit,
    vectors,
)
from sbl.book.studies.runner import Study, grid
from sbl.book.studies.splits import Split, split
from sbl.book.studies.store import Row
from sbl.datasets import BENCHMARKS

METHODS = ("pcvm", "rvm", "svm", "smlr", "lda", "qda", "knn")
LEARNED = ("rvm-learn", "rvm-ard", "pcvm-learn", "pcvm-ard")
SPLITS = 10
FOLDS = 5
# SMLR's full search on the large sets would cost as much as all the other searches together.
SMLR_LARGE_ROWS, SMLR_LARGE_FOLDS = 1200, 2

# In each list the smoothest model comes first, since a tie goes to the first.
GAMMAS = (1 / 27, 1 / 9, 1 / 3, 1, 3)  # as multiples of "scale"
PENALTIES = (0.1, 1, 10, 100)
SHRINKAGES = (0.9, 0.5, 0.1, 0.01, 0.001)
NEIGHBOURS = (65, 41, 25, 15, 9, 5, 3, 1)


def candidates(method: str, unit: float) -> tuple[Any, dict[str, Any]]:
    """Return a method's estimator and the settings to search, given the value of "scale"."""
    if method == "lda":
        return LinearDiscriminantAnalysis(solver="lsqr"), {"shrinkage": SHRINKAGES}
    if method == "qda":
        return QuadraticDiscriminantAnalysis(), {"reg_param": SHRINKAGES}
    if method == "knn":
        return KNeighborsClassifier(algorithm="brute"), {"n_neighbors": NEIGHBOURS}
    settings: dict[str, Any] = {"gamma": [multiple * unit for multiple in GAMMAS]}
    if method in ("svm", "smlr"):
        settings["C"] = PENALTIES
    return classifier(method), settings


def tune(method: str, data: Split) -> tuple[Any, Row]:
    """Return the estimator with the least cross-validated error on the training rows, unfitted."""
    unit = scale(data.X_train)
    model, settings = candidates(method, unit)
    folds = list(StratifiedKFold(FOLDS).split(data.X_train, data.y_train))
    if method == "smlr" and len(data.y_train) > SMLR_LARGE_ROWS:
        folds = folds[:SMLR_LARGE_FOLDS]
    search = GridSearchCV(
        model,
        settings,
        scoring=lambda fitted, X, y: np.sum(fitted.predict(X) == y),  # counts, so ties are exact
        cv=folds,
        refit=False,
        error_score="raise",
    )
    seconds = timed_fit(search, data.X_train, data.y_train)["seconds"]
    best = dict(search.best_params_)
    model.set_params(**best)
    gamma = best.pop("gamma") / unit if "gamma" in best else None
    return model, {
        "gamma": gamma,
        "setting": next(iter(best.values()), None),
        "search_seconds": seconds,
    }


def measure(dataset: str, seed: int, method: str) -> Row:
    """Tune and fit one method on one split's training rows, and score it on the test rows."""
    data = split(dataset, seed)
    row: Row
    if method in LEARNED:
        machine, gamma = method.split("-")
        model, row = classifier(machine, gamma=gamma), {"search_seconds": 0.0}
    else:
        model, row = tune(method, data)
    row |= timed_fit(model, data.X_train, data.y_train)
    row |= {"error": error(model, data), "vectors": vectors(model)}
    if method == "svm":  # Platt's probabilities, which its times leave out
        model = CalibratedClassifierCV(model, cv=FOLDS, ensemble=False)
        model.fit(data.X_train, data.y_train)
    return row | probability_scores(model, data)


STUDY = Study(
    "benchmarks",
    grid(dataset=BENCHMARKS, seed=range(SPLITS), method=METHODS + LEARNED),
    measure,
    {"error": 0.01, "auc": 0.01, "log_loss": 0.02, "vectors": 0.15}
    | dict.fromkeys(["gamma", "setting", "converged", "search_seconds", "seconds"]),
)
