"""Relevance vector regression."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from sbl.arrays import Floats, Indices, Inputs
from sbl.exceptions import warn
from sbl.inference.core.kernel_dictionary import KernelDictionary
from sbl.inference.error_bars.fitting import fit_process
from sbl.inputs import ranges
from sbl.models.error_bars import PredictsErrorBars
from sbl.models.refitting import all_or_nothing
from sbl.models.several import gamma_for_each, gather, run_fits
from sbl.models.sparse_bayes import SOLVERS, check_solver
from sbl.models.student import MAX_ROWS
from sbl.models.training import Training
from sbl.models.units import Units
from sbl.models.validation import check_choice, check_positive, check_weights, real_targets
from sbl.pitfalls.copies import warn_of_copies, warn_of_near_copies
from sbl.pitfalls.outliers import ErrorsAt, warn_of_outliers
from sbl.pitfalls.overfitting import warn_of_interpolation, warn_of_widths

ERROR_BARS = ("process", "weights")
NEGLIGIBLE_ERROR = 0.01  # in a trial, as a share of the standard deviation of y
# The error bars are cross-validated if there are so many learned widths, with so few rows for each.
MANY_WIDTHS, ROWS_PER_WIDTH, N_FOLDS = 10, 5, 4
NOT_POSITIVE_DEFINITE = (
    "The kernel is not positive definite, so no Gaussian process has it. The error bars are those "
    "of error_bars='weights', which can be too narrow, above all away from the data. Pass that to "
    "accept them, or use a positive definite kernel."
)


class RVR(RegressorMixin, PredictsErrorBars):
    """Relevance vector regression: a sparse kernel regression with error bars.

    The prediction is a weighted sum of kernels, one on each training row. Each weight has a
    Gaussian prior with its own precision (inverse variance). The precisions and the noise are set
    by maximising the evidence, or marginal likelihood, which removes most of the rows from the
    model. Those that stay are the *relevance vectors*: see
    :doc:`/book/06-relevance-vector-machines`. The fit does not depend on the units of y.

    The error bars come from a Gaussian process that is fitted beside the sparse model, so they hold
    among the data and grow away from them: see :doc:`/book/15-error-bars`. A row that is a copy of
    another, input and target, adds to that row's weight in the mean, and counts once in the error
    bars. A fit that may be wrong gives a :class:`~sbl.exceptions.FitWarning` that says what to try.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        The basis function k(x, c) that is centred on each training row c.

        - "rbf": exp(−gamma ‖x − c‖²), the Gaussian radial basis function.
        - "linear" and "poly": x · c, and (gamma x · c + coef0) to the power `degree`. Centre X for
          these: far from zero, their columns are too alike to tell apart.
        - "precomputed": X holds the kernel's values, with a column for each training row.
        - A callable takes two arrays of rows and returns their kernel matrix, which need not be
          positive definite. The kernels of ``sklearn.gaussian_process.kernels`` are such callables;
          their parameters are used as given, and are not learned. Centre X for ``DotProduct`` too.
    gamma : float, array, "scale", "auto", "learn" or "ard", default="scale"
        The coefficient of "rbf" and "poly". The larger it is, the narrower is "rbf". With several
        targets, it may also have a row for each.

        - "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.
        - An array gives "rbf" one value for each feature.
        - "learn" finds one value for "rbf", from the evidence on at most 5,000 rows: see
          :doc:`/book/13-learning-the-kernel`.
        - "ard", automatic relevance determination, learns one for each feature, whatever its units,
          and can switch useless features off. It makes those rows dense, so it takes at most 2,000
          features of a sparse X.
    degree : int, default=3
        The degree of "poly".
    coef0 : float, default=0.0
        The constant term of "poly".
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is never pruned. Its prior is centred on the mean of y,
        and its precision is learned, up to 10 / var(y).
    trend : int, default=0
        Each feature's powers up to this degree join the candidate columns, so that a forecast can
        go on rising or falling: see :doc:`/book/16-trends-and-outliers`. To forecast, use it with
        ``gamma="learn"``. The features are centred and scaled for it, so raw years, timestamps and
        an X of ``datetime64`` all serve. Without an intercept they are not centred. The process's
        error bars allow for one more power. The degree may be at most 10, the degree times the
        number of features at most 1,000, and the kernel may not be "precomputed".
    noise : {"gaussian", "student"}, default="gaussian"
        "student" resists wrong targets. Each row is weighted by how well the others predict it,
        and one that is eight standard deviations off is left out: see ``row_weights_``. Error bars
        and `sample_y` then describe a new target *that is not such a gross outlier*. It needs a
        positive definite kernel and five rows, and doesn't resist wrong inputs.
    noise_std : float, optional
        Fixes the noise, in the units of y, and makes copied rows count. The process's error bars
        allow for more noise if the data show it. A learned noise level is at least 1e-4 of the
        standard deviation of y (of its root mean square, if y is constant or there is no
        intercept).
    error_bars : {"process", "weights"}, default="process"
        The mean is the same under both.

        - "process": Equation :eq:`healed-variance`. The model then stores up to 400 training
          rows, or two for each vector up to 1,000, and a square matrix of that size: 1 to 8 MB.
          It needs a positive definite kernel; under another the fit warns and uses "weights".
          A precomputed kernel doesn't give k(x, x) at new rows, so that is inferred from the
          training rows, and `return_cov` omits what new rows share beyond the training rows'
          reach. With ``gamma="ard"``, ten features or more, and five rows or fewer for each,
          the error bars are cross-validated, which takes four more fits.
        - "weights": the textbook's Equation :eq:`rvm-predictive`, and the smallest pickle. It is
          too narrow with many features, and doesn't grow away from the data. A model that was
          pickled by release 0.1.0 has this setting.
    solver : {"sequential", "top-down"}, default="sequential"
        "sequential" grows the model. Up to 40,000 rows, its memory grows as rows × vectors. Beyond,
        it chooses vectors on a sample and finishes on sums over every row, so that it holds no
        column whole: see :ref:`many-rows`. "top-down" starts with every row and prunes, as in
        Tipping (2001); it takes at most 10,000 rows.
    tol : float, default=0.1
        The search ends when no move (adding, re-estimating or deleting a vector) promises to raise
        the natural log of the evidence by this much. The top-down solver, whose steps are small,
        uses a hundredth of it.
    max_iter : int, default=10000
        The most rounds of search. Reaching it gives a ``ConvergenceWarning``.
    max_vectors : int, default=1000
        The most vectors and trend terms that the sequential solver keeps, which bounds its time and
        memory under a very narrow kernel. Reaching it gives a ``ConvergenceWarning``.
    exhaustive : bool, default=False
        True makes the sequential solver try every row until none raises the evidence by `tol`, in
        memory that grows as rows × vectors at any size. By default it takes shortcuts. From 1,000
        rows, inputs within a sixteenth of the kernel's length of each other may count as one
        candidate. Beyond 1,900 candidates it stops once three rounds together gain less than 0.003
        nats a row, or three blocks of candidates in a row offer no move.
    verbose : bool, default=False
        Print a line for each width that is tried, each pass over many rows, and each round. A
        round's "objective" is the log evidence of the standardised y.
    random_state : int, RandomState or None, default=0
        Sets the order in which rows are tried, and the rows that the process stores. The default
        makes two fits agree.
    n_jobs : int, optional
        With several targets, how many processes fit them side by side. −1 uses every core.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_vectors,)
        The indices of the training rows that were kept, ascending.
    relevance_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_vectors,)
        The posterior mean of their weights.
    coef_ : ndarray of shape (n_features,)
        Only with ``kernel="linear"`` and no trend: the weight of each feature.
    weight_precision_ : ndarray of shape (n_vectors,)
        The precision of each weight's prior, for the unscaled kernel and in the units of y.
    trend_coef_, trend_precision_ : ndarray of shape (trend, n_features)
        With a trend, row k holds the weights of ``((X - trend_centre_) / trend_scale_) ** (k + 1)``
        and their precisions: 0 and infinity for a term that was pruned.
    trend_centre_, trend_scale_ : ndarray of shape (n_features,)
        With a trend, each feature's mean, and its greatest distance from that.
    intercept_, intercept_precision_ : float
        The intercept and its prior's precision: 0 and infinity without one.
    covariance_ : ndarray
        The posterior covariance of ``dual_coef_``, then of the trend's terms that were kept, and
        last of ``intercept_`` if it is fitted.
    noise_std_ : float
        The sparse model's estimate of the noise's standard deviation, in a row of weight one.
        Choosing vectors to fit the targets biases it low; "process" doesn't use it.
    row_weights_ : ndarray of shape (n_samples,)
        Under "student", the factor on each row's `sample_weight`: about 1 for a trusted row, less
        for a doubtful one, and 0 for one that was left out.
    degrees_of_freedom_ : float
        Under "student", that of the noise in the rows that were kept: 8, 16, 32 or infinity.
    error_bars_ : {"process", "weights"}
        The error bars that the fitted model gives.
    log_evidence_ : float
        The log density of y, less its copied and left-out rows, under the fitted priors, noise and
        row weights, every constant included.
    gamma_ : float or ndarray of shape (n_features,)
        The value of `gamma` that was used. Under "ard", a feature that is switched off has zero.
    n_iter_ : int
        The number of rounds.
    converged_ : bool
        False if a limit stopped the search.
    estimators_ : list
        With several targets, a model for each, which holds its weights and their covariance.
        ``relevance_`` then lists the rows that any of them kept, and ``log_evidence_`` is their
        sum. ``intercept_``, ``coef_``, ``noise_std_``, ``gamma_``, ``trend_coef_``,
        ``row_weights_`` and ``degrees_of_freedom_`` have a first axis with an entry for each.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Fit a noisy sine wave, and predict sin 2 = 0.91 with an error bar. The noise is 0.1.

    >>> import numpy as np
    >>> from sbl import RVR
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-5, 5, size=(200, 1))
    >>> y = np.sin(X[:, 0]) + 0.1 * rng.normal(size=200)
    >>> model = RVR().fit(X, y)
    >>> mean, std = model.predict([[2.0]], return_std=True)
    >>> print(f"{mean[0]:.1f} +/- {std[0]:.1f}")
    0.9 +/- 0.1
    >>> print(len(model.relevance_) < 15)  # of the 200 rows
    True
    """

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        trend: int = 0,
        noise: str = "gaussian",
        noise_std: float | None = None,
        error_bars: str = "process",
        solver: str = "sequential",
        tol: float = 0.1,
        max_iter: int = 10_000,
        max_vectors: int = 1000,
        exhaustive: bool = False,
        verbose: bool | int = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.trend = trend
        self.noise = noise
        self.noise_std = noise_std
        self.error_bars = error_bars
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.exhaustive = exhaustive
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"error_bars": "weights"} | state)  # all that format 1 had

    def _migrate_format_1(self) -> None:
        super()._migrate_format_1()
        self.error_bars_ = "weights"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.error_bars, "error_bars", ERROR_BARS)
        check_choice(self.solver, "solver", SOLVERS)
        if self.noise_std is not None:
            check_positive(self.noise_std, "noise_std")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to inputs and their targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Each of several targets gets a model of its own. A single column counts as a vector.
        sample_weight : array-like of shape (n_samples,), optional
            A row's noise variance is ``noise_std_**2`` over its weight. Error bars are for a new
            row of weight one, unless `predict` is given others. To leave a row out, give it a
            weight of exactly zero: a tiny one still claims that the row is very noisy.
        """
        inputs, given = self._validated(X, y)
        targets, weights = real_targets(given), check_weights(sample_weight, inputs.shape[0])
        self._forget_process()
        if targets.size > len(targets):
            self._fit_several(inputs, targets, weights)
        else:
            pairwise = self.kernel == "precomputed"
            self._fit_one(inputs, Training.of(inputs, targets.ravel(), weights, pairwise))
        return self

    def _fit_several(self, X: Inputs, targets: Floats, weights: Floats) -> None:
        gammas = gamma_for_each(self, targets.shape[1], "targets")
        fits = [
            partial(self._unfitted_copy(gamma=gamma).fit, X, column, weights)
            for gamma, column in zip(gammas, targets.T, strict=True)
        ]
        parts = run_fits(fits, [f"Target {k}" for k in range(len(fits))], self.n_jobs)
        gather(self, parts, X)
        self.noise_std_ = np.array([part.noise_std_ for part in parts])  # type: ignore[assignment]
        self.log_evidence_ = sum(part.log_evidence_ for part in parts)
        self.error_bars_ = parts[0].error_bars_
        for name in ("trend_coef_", "row_weights_", "degrees_of_freedom_"):
            if hasattr(parts[0], name):
                setattr(self, name, np.array([getattr(part, name) for part in parts]))

    def _fit_one(self, X: Inputs, given: Training) -> None:
        # Copies add to a row's pull on the mean. They say nothing new of the errors.
        data, weighted = given.without_copies() if self.noise_std is None else (given, given)
        self._check_gamma(X.shape[1])
        check_solver(self.solver, len(data))
        if self.noise == "student":
            factors = self._weigh_rows(data)
            self.row_weights_ = given.at_every_row(factors, data, X.shape[0])
            data, weighted = data.reweighted(factors), weighted.reweighted(factors)
        dictionary = self._fit_mean(weighted)
        self._number_vectors(X, data)

        # The process is fitted under "weights" too, as the second opinion behind the warnings.
        self._announce("fitting the Gaussian process for the error bars")
        units = Units.of(data, self.fit_intercept)
        likelihood = units.likelihood(data, self.noise_std)
        n_vectors, trend = len(self.relevance_), self._fitted_trend()
        beside = fit_process(dictionary, likelihood, n_vectors, self._seed(), trend)

        def errors_at(rows: Indices) -> Floats:
            """Of the process, or failing that of a constant, at rows that it has not seen."""
            if beside is None:
                return data.y[rows] - np.median(data.y)
            return units.scale * beside.errors_at(rows)

        if self.error_bars == "process" and beside is None:
            warn(NOT_POSITIVE_DEFINITE)
        elif self.error_bars == "process" and beside is not None:
            process = beside.process.in_units(units.offset, units.scale)
            noise = units.weight * process.noise_variance + self._luck_of_widths(data, errors_at)
            landmarks = data.positions[process.landmarks]
            self._keep_process(replace(process, noise_variance=noise, landmarks=landmarks), X)
        if self.noise == "student":
            self._tail_variance = self._discounted_variance(data, errors_at)
        if np.ptp(data.y) > 0:
            self._warn_of_pitfalls(data, errors_at)

    def _fit_mean(self, data: Training) -> KernelDictionary:
        """Fit the sparse model, and return the columns that it chose from."""
        units = Units.of(data, self.fit_intercept)
        likelihood = units.likelihood(data, self.noise_std)
        trend = self._training_trend(data.X)
        dictionary, solution = self._solve_rvm(data.X, likelihood, self.solver, trend)
        assert solution.noise_variance is not None
        self.noise_std_ = units.scale * float(np.sqrt(units.weight * solution.noise_variance))
        self._keep(dictionary, solution, units.offset, units.scale)
        if trend:
            self._keep_trend(trend, solution, len(data), units.scale)
        return dictionary

    def _luck_of_widths(self, data: Training, errors_at: ErrorsAt) -> float:
        """The squared error that widths fitted to noise hide from the process, which shares them.

        Only cross-validation that learns the widths afresh can see it.
        """
        many = max(len(data) / ROWS_PER_WIDTH, MANY_WIDTHS)
        if not (self._learns_widths() and np.count_nonzero(ranges(data.X)) >= many):
            return 0.0
        self._announce("cross-validating the error bars")
        folds = np.random.default_rng(self._seed()).permutation(len(data)) % N_FOLDS
        errors = np.concatenate([self._trial(data, "ard", folds == k) for k in np.unique(folds)])
        seen = np.mean(data.weights * errors_at(np.arange(len(data))) ** 2)
        return max(float(np.mean(errors**2) - seen), 0.0)

    def _discounted_variance(self, data: Training, errors_at: ErrorsAt) -> float:
        """The squared error that Student-t weights hide from the noise: :eq:`tail-variance`."""
        rows = np.random.default_rng(self._seed()).permutation(len(data))[:MAX_ROWS]
        hidden = data.weights[rows] * (1 / self.row_weights_[data.positions[rows]] - 1)
        return max(float(np.mean(hidden * errors_at(rows) ** 2)), 0.0)

    def _warn_of_pitfalls(self, data: Training, errors_at: ErrorsAt) -> None:
        if self.noise_std is not None:
            warn_of_copies(data.X, data.y)
        warn_of_near_copies(data.X, data.y)
        self._warn_of_scaling(data, groups=np.zeros_like(data.positions))
        if self._learns_widths():
            warn_of_widths(data.X, np.asarray(self.gamma_))
        if self.noise == "gaussian":
            warn_of_outliers(data.y, errors_at, data.weights, data.positions)
        if self.noise_std is None:
            can_learn = self.kernel == "rbf" and not self._learns_gamma()
            warn_of_interpolation(
                len(self.relevance_), data.y, data.weights, self.noise_std_, errors_at, can_learn
            )

    def _held_out_errors(self, seen: Training, unseen: Training) -> Floats:
        self._validated(seen.X, seen.y)
        self._fit_mean(seen)
        self.relevance_vectors_ = seen.X[self.relevance_]
        return np.sqrt(unseen.weights) * (unseen.y - self._scores(unseen.X))

    def _losses(self, errors: Floats, y: Floats) -> Floats:
        """Under a Laplace density at its best scale, so that one wild row decides nothing."""
        sizes = np.abs(errors) + NEGLIGIBLE_ERROR * (y.std() or 1.0)
        return np.log(sizes.mean()) + sizes / sizes.mean()
