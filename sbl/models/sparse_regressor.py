"""Linear regression on a few of the columns of X."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from sbl.arrays import Floats
from sbl.inference.selection.columns import standardise
from sbl.inference.selection.priced import PricedSearch, column_prices
from sbl.inference.selection.search import select_columns, with_fewer_rows
from sbl.models.refitting import all_or_nothing
from sbl.models.sparse_linear import SparseLinear
from sbl.models.training import Training
from sbl.models.units import Units
from sbl.models.validation import check_positive, check_weights, noise_factors, real_targets
from sbl.pitfalls.copies import warn_of_near_copies
from sbl.pitfalls.outliers import warn_of_outliers
from sbl.pitfalls.overfitting import EXACT_ENOUGH


class SparseRegressor(RegressorMixin, SparseLinear):
    """Linear regression that keeps only the columns that it needs, with error bars.

    It serves feature selection, compressive sensing and the discovery of equations: see
    :doc:`/book/18-sparse-recovery`. The columns may far outnumber the rows, and their units don't
    matter. Of several equal columns, the default prior keeps the first. The memory is that of one
    more copy of X, and of the columns that are kept.

    The error bars allow for the noise and for the weights of the columns that were kept. They don't
    allow for having chosen the wrong columns, except that what is missed counts as noise.

    Parameters
    ----------
    prior : {"ard", "jeffreys", "neg", "laplace"}, default="ard"
        The prior on each weight's variance: see :doc:`/book/17-sparse-priors`. The last three start
        from the solution under "ard", keep its noise level, and find the most probable weights.

        - "ard", automatic relevance determination: a flat prior. The variances maximise the
          evidence, or marginal likelihood, less a penalty per column. It keeps few false columns.
        - "jeffreys": Figueiredo's. It keeps any column that reaches two standard errors, and so
          keeps false ones when there are many to choose from.
        - "neg": Griffin and Brown's normal–exponential–gamma, which hardly shrinks large weights.
        - "laplace": the lasso, on standardised columns. It shrinks every weight by `threshold`.
    threshold : float, optional
        Under "neg" and "laplace", how many standard errors a column must reach to enter. By default
        √(2 ln 2P), for P columns. Under "neg" it must be above 1.13.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never pruned.
    noise_std : float, optional
        Fixes the noise, in the units of y. A learned noise level is at least 1e-4 of the standard
        deviation of y, so a column that contributes much less than that is not found.
    max_columns : int, default=1000
        The most columns to keep. Unless the rows clearly outnumber all the columns, or the noise is
        fixed, the limit is also half of the rows. Reaching either gives a ``FitWarning``.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weight of each column: exactly zero for one that was not kept.
    intercept_ : float
        The intercept, or 0 without one.
    support_ : ndarray of shape (n_features,)
        True for the columns that were kept. ``SelectFromModel`` keeps the same ones, if their
        weights are above its default threshold of 1e-5; pass it ``threshold=1e-300`` if not.
    covariance_ : ndarray
        The posterior covariance of ``coef_[support_]`` and, last, of ``intercept_`` if it is
        fitted. Under the last three priors it holds each weight's prior variance fixed.
    weight_precision_ : ndarray of shape (n_kept,)
        The precision (inverse variance) of the prior of each weight that was kept.
    noise_std_ : float
        The standard deviation of the noise, in a row of weight one.
    log_evidence_ : float
        The log density of y under the priors that "ard" found, without the penalty per column.
    threshold_ : float
        Under "neg" and "laplace", the value of `threshold` that was used.
    ard_ : SparseRegressor
        Under the last three priors, the fit under "ard". The error bars are its own, widened by
        the difference between the two predictions as in Equation :eq:`healed-variance`.
    converged_ : bool
        False if the most probable weights were not reached.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Find the two columns that matter among 400, from 50 rows.

    >>> import numpy as np
    >>> from sbl import SparseRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(50, 400))
    >>> y = 2 * X[:, 7] - X[:, 300] + 0.1 * rng.normal(size=50)
    >>> model = SparseRegressor().fit(X, y)
    >>> print(np.flatnonzero(model.support_))
    [  7 300]
    >>> print(model.coef_[model.support_].round(1))
    [ 2. -1.]
    """

    def __init__(
        self,
        *,
        prior: str = "ard",
        threshold: float | None = None,
        fit_intercept: bool = True,
        noise_std: float | None = None,
        max_columns: int = 1000,
    ) -> None:
        self.prior = prior
        self.threshold = threshold
        self.fit_intercept = fit_intercept
        self.noise_std = noise_std
        self.max_columns = max_columns

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.noise_std is not None:
            check_positive(self.noise_std, "noise_std")

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to a design and its targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A row's noise variance is ``noise_std_**2`` over its weight. Zero leaves the row out. If
            the noise is learned, a copy of a row adds to that row's weight.
        """
        design, given = self._validated(X, y)
        weights = check_weights(sample_weight, design.shape[0])
        data = Training.of(design, real_targets(given), weights)
        if self.noise_std is None:
            data = data.without_copies()[1]
        self._fit_weights(data)
        residuals = data.y - self._moments(data.X)[0]
        warn_of_near_copies(data.X, data.y)
        if np.std(residuals) > EXACT_ENOUGH * np.std(data.y) > 0:
            warn_of_outliers(data.y, residuals.__getitem__, data.weights, data.positions)
        return self

    def _fit_weights(self, data: Training) -> None:
        units = Units.of(data, self.fit_intercept)
        columns = standardise(data.X, data.weights, bool(self.fit_intercept))
        n_rows, n_columns = len(data), columns.n_varying
        max_size = self._max_size(n_rows if self.noise_std is None else 2 * n_rows, n_columns)
        whole = units.likelihood(data, self.noise_std)
        dictionary, likelihood, offset = with_fewer_rows(columns.dictionary, whole)
        search = PricedSearch(dictionary, column_prices(n_columns, max_size))
        ard = select_columns(search, likelihood)

        variance = ard.likelihood.noise_variance
        assert variance is not None
        self.noise_std_ = units.scale * float(np.sqrt(units.weight * variance))
        self.log_evidence_ = float(ard.log_evidence + offset - n_rows * np.log(units.scale))
        if self.prior != "ard":
            twin = copy(self).set_params(prior="ard", threshold=None)
            twin._keep(columns, ard.solution(1, None), units.offset, units.scale)
            self.ard_ = twin
        unit = float(np.sqrt(variance / n_rows))
        solution = self._under_prior(dictionary, ard, unit, n_columns, max_size)
        self._keep(columns, solution, units.offset, units.scale)
        self._warn_of_limits(max_size, n_columns)

    def predict(
        self, X: ArrayLike, return_std: bool = False, sample_weight: ArrayLike | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """The predictive mean and, if asked, the standard deviation of a new target.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        return_std : bool, default=False
            The standard deviation includes the noise.
        sample_weight : array-like of shape (n_samples,), optional
            The new rows' weights, which divide their noise variance as in `fit`. By default 1.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,), only if `return_std`
        """
        design = self._test_data(X)
        mean, variance = self._moments(design)
        if not return_std:
            return mean
        if hasattr(self, "ard_"):
            best, doubt = self.ard_._moments(design)
            variance = doubt + (mean - best) ** 2
        noise = self.noise_std_**2 * noise_factors(sample_weight, len(mean))
        return mean, np.sqrt(variance + noise)
