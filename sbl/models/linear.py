"""Linear regression with a point estimate of the weights: least squares and MAP."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sbl.arrays import Floats, Inputs
from sbl.exceptions import warn
from sbl.inference.linear.spectrum import NOISE_FLOOR, Spectrum, decompose
from sbl.models.refitting import all_or_nothing
from sbl.models.training import Training
from sbl.models.validation import (
    canonical,
    check_flag,
    check_magnitude,
    check_positive,
    check_weights,
    noise_factors,
    real_targets,
)
from sbl.pitfalls.outliers import warn_of_outliers
from sbl.pitfalls.overfitting import EXACT_ENOUGH
from sbl.pitfalls.scaling import warn_of_ignored_columns

MAX_SPARSE_FACTOR = 25_000_000  # entries, or 200 MB; the factorisation holds several such matrices


class LinearRegressor(RegressorMixin, BaseEstimator):
    """What the regressors on the columns of X share: one factorisation, and prediction."""

    fit_intercept: bool
    noise_std_: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to a design and its targets.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            A sparse X is factorised some rows at a time. The factors are dense, so n_features
            times the smaller side of X may be 25 million at most.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A row's noise variance is ``noise_std_**2`` over its weight. Zero leaves the row out.
        """
        self._check_parameters()
        design, given = validate_data(self, X, y, dtype=np.float64, accept_sparse="csr")
        design = canonical(design)
        check_magnitude(design, "X")
        if issparse(design) and design.shape[1] * min(design.shape) > MAX_SPARSE_FACTOR:
            raise ValueError(
                f"A sparse X of shape {design.shape} would have dense factors of more than "
                f"{MAX_SPARSE_FACTOR:,} entries. Use fewer features, or RVR(kernel='linear')."
            )
        weights = check_weights(sample_weight, design.shape[0])
        data = self._counted(Training.of(design, real_targets(given), weights))
        self._fit_spectrum(decompose(data.X, data.y, self.fit_intercept, data.weights))
        self._warn_of_pitfalls(data)
        return self

    def _counted(self, data: Training) -> Training:
        """A point estimate is the same whether copies are rows or weights."""
        return data

    def _check_parameters(self) -> None:
        check_flag(self.fit_intercept, "fit_intercept")

    def _fit_spectrum(self, spectrum: Spectrum) -> None:
        raise NotImplementedError

    def _warn_of_pitfalls(self, data: Training) -> None:
        residuals = data.y - data.X @ self.coef_ - self.intercept_
        if np.std(residuals) > EXACT_ENOUGH * np.std(data.y) > 0:
            warn_of_ignored_columns(data.X, residuals)
            warn_of_outliers(data.y, residuals.__getitem__, data.weights, data.positions)

    def _keep_weights(self, spectrum: Spectrum, weights: Floats) -> None:
        self.coef_ = weights
        self.intercept_ = float(spectrum.target_offset - spectrum.column_offsets @ weights)

    def _output_variance(self, design: Inputs) -> Floats:
        """A point estimate claims to know the output exactly."""
        return np.zeros(design.shape[0])

    def predict(
        self, X: ArrayLike, return_std: bool = False, sample_weight: ArrayLike | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """Return the predictive mean and, if asked, the standard deviation of a new target.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        return_std : bool, default=False
            The standard deviation includes the noise. For least squares and MAP it is nothing
            else; the Bayesian regressors add the uncertainty of the weights and the intercept.
        sample_weight : array-like of shape (n_samples,), optional
            The new rows' weights, which divide their noise variance as in `fit`. By default 1.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,), only if `return_std`
        """
        check_is_fitted(self, "coef_")
        design = canonical(
            validate_data(self, X, dtype=np.float64, accept_sparse="csr", reset=False)
        )
        mean = design @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        noise = self.noise_std_**2 * noise_factors(sample_weight, len(mean))
        return mean, np.sqrt(noise + self._output_variance(design))


class LeastSquaresRegressor(LinearRegressor):
    """Least squares, which is maximum likelihood under Gaussian noise.

    Where many weight vectors fit equally well, it returns the shortest. See
    :doc:`/book/01-least-squares`.

    Parameters
    ----------
    rcond : float, default=1e-8
        The pseudo-inverse ignores singular values up to this share of the largest. On an
        ill-conditioned design the fit depends on it. The default, about the square root of the
        machine precision, keeps rounding error out of the leading digits.
    fit_intercept : bool, default=True
        Whether to centre X and y and fit a free intercept.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weight of each column.
    intercept_ : float
        The intercept, or 0 without one.
    noise_std_ : float
        The root mean square residual, which is the maximum likelihood estimate of the noise. It is
        at least 1e-6 of the scale of y: its standard deviation, or its root mean square without an
        intercept, or 1 where this would be zero.
    rank_ : int
        The number of singular values that passed the cut-off.
    singular_values_ : ndarray of shape (min(n_samples, n_features),)
        Those of X, largest first, after any centring and weighting of its rows.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Recover the line y = 2x + 1 from four of its points.

    >>> from sbl import LeastSquaresRegressor
    >>> model = LeastSquaresRegressor().fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> print(f"slope {model.coef_[0]:.2f}, intercept {model.intercept_:.2f}")
    slope 2.00, intercept 1.00
    """

    _interpolates = False

    def __init__(self, rcond: float = 1e-8, fit_intercept: bool = True) -> None:
        self.rcond = rcond
        self.fit_intercept = fit_intercept

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positive(self.rcond, "rcond", or_zero=True)

    def _fit_spectrum(self, spectrum: Spectrum) -> None:
        weights, squared_error, self.rank_ = spectrum.least_squares(self.rcond)
        self._keep_weights(spectrum, weights)
        noise_std = (squared_error / spectrum.n_rows) ** 0.5
        self.noise_std_ = max(noise_std, NOISE_FLOOR * spectrum.target_scale)
        self.singular_values_ = spectrum.singular_values
        self._interpolates = self.rank_ + self.fit_intercept >= spectrum.n_rows

    def _output_variance(self, design: Inputs) -> Floats:
        if self._interpolates:
            warn(
                "The fit has a weight for every row, so it passes through the targets, and its "
                "error bars mean nothing. Use EvidenceRegressor, or fewer columns."
            )
        return super()._output_variance(design)


class MAPRegressor(LinearRegressor):
    """The most probable weights under a Gaussian prior and known Gaussian noise.

    MAP stands for maximum a posteriori. This is ridge regression with the penalty
    ``weight_precision * noise_std**2``: see :doc:`/book/03-likelihood-and-prior`.

    Parameters
    ----------
    weight_precision : float, default=1.0
        The precision (inverse variance) of each weight's zero-mean prior. The larger it is, the
        more the weights shrink.
    noise_std : float, default=1.0
        The standard deviation of the noise, in the units of y.
    fit_intercept : bool, default=True
        Whether to centre X and y and fit an intercept that is not penalised. To put it under the
        weights' prior, give X a column of ones and pass False.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The most probable weight of each column.
    intercept_ : float
        The intercept, or 0 without one.
    noise_std_ : float
        The given `noise_std`.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Four points lie on a line of slope 2. A narrower prior pulls the slope further towards zero.

    >>> from sbl import MAPRegressor
    >>> X, y = [[0], [1], [2], [3]], [1, 3, 5, 7]
    >>> print(MAPRegressor(weight_precision=1).fit(X, y).coef_.round(2))
    [1.67]
    >>> print(MAPRegressor(weight_precision=20).fit(X, y).coef_.round(2))
    [0.4]
    """

    def __init__(
        self, weight_precision: float = 1.0, noise_std: float = 1.0, fit_intercept: bool = True
    ) -> None:
        self.weight_precision = weight_precision
        self.noise_std = noise_std
        self.fit_intercept = fit_intercept

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positive(self.weight_precision, "weight_precision")
        check_positive(self.noise_std, "noise_std")

    def _fit_spectrum(self, spectrum: Spectrum) -> None:
        self.noise_std_ = float(self.noise_std)
        weights = spectrum.posterior_mean(self.weight_precision, self.noise_std_**-2)
        self._keep_weights(spectrum, weights)
