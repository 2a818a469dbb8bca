"""Relevance vector regression."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from sbl.arrays import Floats
from sbl.inference.likelihoods import Gaussian
from sbl.models.sparse_bayes import SOLVERS, SparseBayes
from sbl.models.validation import check_choice, check_positive, real_targets

MAX_NOISE_RATIO = 1e12  # noise that is a smaller share of y than this is lost in rounding


class RVR(RegressorMixin, SparseBayes):
    """Relevance vector regression: a sparse kernel regression with error bars.

    Each weight has a Gaussian prior with its own precision. The precisions and the noise are set
    by maximising the evidence, which removes most of the training rows from the model. The fit
    does not depend on the units of y.

    Under a kernel so narrow that rows barely overlap, the evidence prefers to fit every row. If
    most rows are kept, ``noise_std_`` and the error bars are too small: widen the kernel.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        As in ``SVC``. A callable takes two arrays of rows and returns their kernel matrix, which
        need not be positive definite. Centre X for "linear" and "poly": far from zero, their
        columns are too alike to tell apart.
    gamma : float, array, "scale", "auto", "learn" or "ard", default="scale"
        The coefficient of "rbf" and "poly". "scale" is 1 / (n_features × X.var()), and "auto" is
        1 / n_features. With "rbf" it can also be an array, one value for each feature, or be
        learned: "learn" finds one value, and "ard" one for each feature, whatever its units.
        Learning looks at 5,000 rows at most; see :doc:`/book/13-learning-the-kernel`.
    degree : int, default=3
        The degree of "poly".
    coef0 : float, default=0.0
        The constant term of "poly".
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is never pruned. Its prior is centred on the mean of y,
        and its precision is learned, up to 10 / var(y).
    noise_std : float, optional
        Fixes the noise, in the units of y. A learned noise level is at least 1e-4 of the standard
        deviation of y (of its root mean square, if y is constant or there is no intercept).
    solver : {"sequential", "top-down"}, default="sequential"
        "sequential" grows the model, in memory that grows as rows × vectors. "top-down" starts
        with every row and prunes, as in Tipping (2001); it takes at most 10,000 rows.
    tol : float, default=0.1
        The search ends when no move promises this many nats of log evidence. The top-down solver,
        whose steps are small, uses a hundredth of it.
    max_iter : int, default=10000
        The most rounds of search. Reaching it gives a ``ConvergenceWarning``.
    max_vectors : int, default=1000
        The most vectors that the sequential solver keeps, which bounds its time and memory under a
        very narrow kernel. Reaching it gives a ``ConvergenceWarning``.
    exhaustive : bool, default=False
        True makes the sequential solver try every row until none pays. By default it takes two
        shortcuts. From 1,000 rows, inputs within a sixteenth of the kernel's length of each other
        may count as one candidate. Beyond 5,000 candidates it stops once three rounds together
        gain less than 0.003 nats a row (a row that is classified with confidence counts less), or
        three blocks of candidates in a row offer no move. A classifier also gives up, with a
        ``ConvergenceWarning``, once it has spent 500 Newton steps and 1e11 operations on rounds
        whose mode was hard to find; True lets it go on.
    verbose : bool, default=False
        Print a line for each round, with the log evidence of the standardised y as "objective".
    random_state : int, RandomState or None, default=0
        Sets the order in which rows are tried. The default makes two fits agree.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_vectors,)
        The indices of the training rows that were kept, ascending.
    relevance_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_vectors,)
        The posterior mean of their weights.
    weight_precision_ : ndarray of shape (n_vectors,)
        The precision of each weight's prior, for the unscaled kernel and in the units of y.
    intercept_, intercept_precision_ : float
        The intercept and its prior's precision: 0 and infinity without one.
    covariance_ : ndarray
        The posterior covariance of ``dual_coef_`` and, in the last row and column if it is fitted,
        of ``intercept_``.
    noise_std_ : float
        The standard deviation of the noise.
    log_evidence_ : float
        The log density of y under the fitted priors and noise, every constant included.
    gamma_ : float or ndarray of shape (n_features,)
        The value of `gamma` that was used. Under "ard", a feature that is switched off has zero.
    n_iter_ : int
        The number of rounds.
    converged_ : bool
        False if a limit stopped the search.
    """

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        noise_std: float | None = None,
        solver: str = "sequential",
        tol: float = 0.1,
        max_iter: int = 10_000,
        max_vectors: int = 1000,
        exhaustive: bool = False,
        verbose: bool | int = False,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.noise_std = noise_std
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.exhaustive = exhaustive
        self.verbose = verbose
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.solver, "solver", SOLVERS)
        if self.noise_std is not None:
            check_positive(self.noise_std, "noise_std")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the inputs `X`, shape (n_samples, n_features), and their targets `y`."""
        inputs, given = self._training_data(X, y)
        targets = real_targets(given)
        offset, scale = standard_units(targets, self.fit_intercept)
        standardised = (targets - offset) / scale
        if self.noise_std is None:
            likelihood = Gaussian(standardised)
        elif not 1 / MAX_NOISE_RATIO <= self.noise_std / scale <= MAX_NOISE_RATIO:
            raise ValueError(
                f"noise_std must be within a factor of {MAX_NOISE_RATIO:g} of the spread of y, "
                f"which is {scale:.3g}; got {self.noise_std!r}."
            )
        else:
            likelihood = Gaussian(standardised, (self.noise_std / scale) ** 2, learn_noise=False)
        dictionary = self._dictionary(inputs, likelihood)
        solution = self._solve(dictionary, likelihood, self.solver)
        assert solution.noise_variance is not None
        self.noise_std_ = scale * float(np.sqrt(solution.noise_variance))
        self._keep(dictionary, solution, offset, scale)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The predictive mean and, if asked, the standard deviation of a new target.

        Equation :eq:`rvm-predictive`. The standard deviation includes the noise and the uncertainty
        of the weights and the intercept. Under the RBF kernel it does not grow far from the data.
        """
        inputs = self._test_data(X)
        if not return_std:
            return self._scores(inputs)
        mean, variance = self._moments(inputs)
        return mean, np.sqrt(self.noise_std_**2 + variance)


def standard_units(targets: Floats, centre: bool) -> tuple[float, float]:
    """An offset and a scale that give the targets a mean square of one, or make them all zero."""
    if np.ptp(targets) == 0:
        return float(targets[0]) if centre else 0.0, float(abs(targets[0])) or 1.0
    offset = float(targets.mean()) if centre else 0.0
    return offset, float(np.sqrt(np.mean((targets - offset) ** 2)))
