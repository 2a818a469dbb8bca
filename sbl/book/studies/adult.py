"""Time and error against the number of training rows, on Adult, all at their default settings."""

from sbl.book.studies.fresh_process import fit_in_fresh_process
from sbl.book.studies.measures import classifier, error, vectors
from sbl.book.studies.runner import Study, grid
from sbl.book.studies.splits import split
from sbl.book.studies.store import Row

METHODS = ("pcvm", "pcvm-em", "rvm", "rvm-top-down", "smlr", "svm")
SMALL, LARGE = (200, 650, 2000), (8000, 26_000)
CAP_SECONDS = 90


def measure(rows: int, seed: int, method: str) -> Row:
    """Fit to a sample of Adult's training rows, unless the method refuses or passes the cap."""
    data = split("adult", seed, rows)
    try:
        model, row = fit_in_fresh_process(
            classifier(method), data.X_train, data.y_train, CAP_SECONDS
        )
    except ValueError as refusal:
        if "its limit is" not in str(refusal):
            raise
        return {"status": "refused"}
    if model is None:
        return row
    converged = getattr(model, "converged_", None)
    return row | {"error": error(model, data), "vectors": vectors(model), "converged": converged}


STUDY = Study(
    "adult",
    # At the large sizes, only the two cheap methods are repeated.
    grid(rows=SMALL, seed=range(3), method=METHODS)
    + grid(rows=LARGE, seed=[0], method=METHODS)
    + grid(rows=LARGE, seed=[1, 2], method=["pcvm", "rvm"]),
    measure,
    {"status": 0, "error": 0.01, "vectors": 0.25}
    | dict.fromkeys(["converged", "seconds", "megabytes"]),
)
