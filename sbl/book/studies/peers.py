"""Speed, memory and accuracy beside fastrvm and scikit-learn, all at their default settings."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.svm import SVC, SVR

import sbl
from sbl.arrays import Floats
from sbl.book.studies.fresh_process import fit_in_fresh_process
from sbl.book.studies.measures import classifier, error, scale, timed_fit, vectors
from sbl.book.studies.runner import Study, grid
from sbl.book.studies.splits import Split, split
from sbl.book.studies.store import Row
from sbl.datasets import BENCHMARKS, make_sinc

SEEDS = range(3)
TEST_ROWS = 5000  # of a generated problem
CAP_SECONDS = 300
# fastrvm can cycle for many minutes on a classification set. A capped time is a lower bound.
CLASSIFICATION_CAP_SECONDS = 45
GAMMAS = (0.001, 0.01, 0.1, 1, 10)  # as multiples of "scale"
FASTRVM = ("fastrvm", "fastrvm-intercept")
LARGE = ("image", "abalone", "waveform", "banana", "twonorm")
SMALL = ("heart", "diabetics", "german", "titanic")


def draw(dataset: str, rows: int, seed: int) -> tuple[Floats, Any]:
    """Draw rows of sinc, of Friedman's first function, or of Twonorm's two Gaussians."""
    if dataset == "sinc":
        return make_sinc(rows, noise_std=0.1, random_state=seed)
    if dataset == "friedman":
        return make_friedman1(rows, noise=1.0, random_state=seed)
    random = np.random.RandomState(seed)
    y = random.choice([-1, 1], rows)
    return random.standard_normal((rows, 20)) + y[:, None] * 2 / np.sqrt(20), y


def problem(dataset: str, rows: int | None, seed: int) -> Split:
    """Return a split of a benchmark set, or `rows` generated rows and a fresh test sample."""
    if rows is None:
        return split(dataset, seed)
    X_train, y_train = draw(dataset, rows, 2 * seed)
    X_test, y_test = draw(dataset, TEST_ROWS, 2 * seed + 1)
    return Split(X_train, X_test, y_train, y_test)


def estimator(method: str, regression: bool) -> Any:
    """Return a method's estimator. fastrvm has no intercept by default, so it runs both ways."""
    if method in FASTRVM:
        import fastrvm

        return (fastrvm.RVR if regression else fastrvm.RVC)(fit_intercept=method != "fastrvm")
    if method == "svm-calibrated":
        return CalibratedClassifierCV(SVC(), ensemble=False)
    if regression:
        return sbl.RVR() if method == "rvm" else SVR()
    return classifier(method)


def log_evidence(model: Any, rows: int) -> float | None:
    """Return a regressor's log evidence. fastrvm's leaves out the Gaussian's constant."""
    if hasattr(model, "scores_"):
        return float(np.ravel(model.scores_)[-1] - rows / 2 * np.log(2 * np.pi))
    return getattr(model, "log_evidence_", None)


def measure(part: str, dataset: str, rows: int | None, gamma: float, seed: int, method: str) -> Row:
    """Time one fit, and score it by its error rate or its root-mean-square error."""
    data = problem(dataset, rows, seed)
    regression = part == "regression"
    model = estimator(method, regression)
    if part == "widths":  # too many fits to start a process for each
        model.set_params(gamma=gamma * scale(data.X_train))
        row = {"status": "finished"} | timed_fit(model, data.X_train, data.y_train)
    else:
        cap = CLASSIFICATION_CAP_SECONDS if part == "classification" else CAP_SECONDS
        model, row = fit_in_fresh_process(model, data.X_train, data.y_train, cap)
    if model is None:
        return row
    if regression:
        row["error"] = root_mean_squared_error(data.y_test, model.predict(data.X_test))
        row["log_evidence"] = log_evidence(model, len(data.y_train))
    else:
        row["error"] = error(model, data)
    if method == "svm-calibrated":
        model = model.calibrated_classifiers_[0].estimator
    converged = getattr(model, "converged_", None)
    if method in FASTRVM:
        converged = model.fit_status_ == 0
    return row | {"vectors": vectors(model), "converged": converged}


def _runs(
    part: str, datasets: Any, methods: Any, rows: Any = (None,), gammas: Any = (1,)
) -> list[Row]:
    return grid(part=[part], dataset=datasets, rows=rows, gamma=gammas, seed=SEEDS, method=methods)


STUDY = Study(
    "peers",
    _runs("classification", LARGE + SMALL, ["rvm", "pcvm", *FASTRVM, "svm", "svm-calibrated"])
    + _runs("regression", ["sinc", "friedman"], ["rvm", *FASTRVM, "svm"], rows=[1000, 4000])
    + _runs("adult", ["adult"], ["rvm", "pcvm", "svm"])
    + _runs("growth", ["gaussians"], ["rvm", "pcvm"], rows=[26_000, 82_000, 260_000])
    + _runs("widths", BENCHMARKS, ["rvm", "pcvm"], gammas=GAMMAS),
    measure,
    {"status": 0, "error": 0.02, "vectors": 0.25, "log_evidence": 0.01}
    | dict.fromkeys(["converged", "seconds", "megabytes"]),
    requires=("fastrvm",),
)
