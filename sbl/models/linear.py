"""Linear regression with a point estimate of the weights: least squares and MAP."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sbl.arrays import Floats
from sbl.inference.spectrum import NOISE_FLOOR, Spectrum, decompose
from sbl.models.validation import check_flag, check_magnitude, check_positive, real_targets


class LinearRegressor(RegressorMixin, BaseEstimator):
    """What the regressors on the columns of X share: one factorisation, and prediction."""

    fit_intercept: bool
    noise_std_: float

    def _decompose(self, X: ArrayLike, y: ArrayLike) -> Spectrum:
        check_flag(self.fit_intercept, "fit_intercept")
        design, targets = validate_data(self, X, y, dtype=np.float64)
        check_magnitude(design, "X")
        return decompose(design, real_targets(targets), self.fit_intercept)

    def _keep_weights(self, spectrum: Spectrum, weights: Floats) -> None:
        self.coef_ = weights
        self.intercept_ = float(spectrum.target_offset - spectrum.column_offsets @ weights)

    def _output_variance(self, design: Floats) -> Floats:
        """A point estimate claims to know the output exactly."""
        return np.zeros(len(design))

    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return the predictive mean and, if asked, the standard deviation of a new target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        return_std : bool, default=False
            The standard deviation includes the noise. For least squares and MAP it is nothing
            else; the Bayesian regressors add the uncertainty of the weights and the intercept.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,), only if `return_std`
        """
        check_is_fitted(self, "coef_")
        design = validate_data(self, X, dtype=np.float64, reset=False)
        mean = design @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        return mean, np.sqrt(self.noise_std_**2 + self._output_variance(design))


class LeastSquaresRegressor(LinearRegressor):
    """Least squares, which is maximum likelihood under Gaussian noise.

    Where many weight vectors fit equally well, it returns the shortest.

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
    intercept_ : float
    noise_std_ : float
        The root mean square residual, but at least 1e-6 of the scale of y.
    rank_ : int
        The number of singular values that passed the cut-off.
    singular_values_ : ndarray of shape (min(n_samples, n_features),)
    """

    def __init__(self, rcond: float = 1e-8, fit_intercept: bool = True) -> None:
        self.rcond = rcond
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights and the noise to the design `X` and the targets `y`."""
        check_positive(self.rcond, "rcond", or_zero=True)
        spectrum = self._decompose(X, y)
        weights, squared_error, self.rank_ = spectrum.least_squares(self.rcond)
        self._keep_weights(spectrum, weights)
        noise_std = (squared_error / spectrum.n_rows) ** 0.5
        self.noise_std_ = max(noise_std, NOISE_FLOOR * spectrum.target_scale)
        self.singular_values_ = spectrum.singular_values
        return self


class MAPRegressor(LinearRegressor):
    """The most probable weights under a Gaussian prior and known Gaussian noise.

    This is ridge regression with the penalty ``weight_precision * noise_std**2``.

    Parameters
    ----------
    weight_precision : float, default=1.0
        The precision of each weight's zero-mean prior.
    noise_std : float, default=1.0
        The standard deviation of the noise, in the units of y.
    fit_intercept : bool, default=True
        Whether to centre X and y and fit an intercept that is not penalised. To put it under the
        weights' prior, give X a column of ones and pass False.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    noise_std_ : float
        The given `noise_std`.
    """

    def __init__(
        self, weight_precision: float = 1.0, noise_std: float = 1.0, fit_intercept: bool = True
    ) -> None:
        self.weight_precision = weight_precision
        self.noise_std = noise_std
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights to the design `X` and the targets `y`."""
        check_positive(self.weight_precision, "weight_precision")
        check_positive(self.noise_std, "noise_std")
        spectrum = self._decompose(X, y)
        self.noise_std_ = float(self.noise_std)
        weights = spectrum.posterior_mean(self.weight_precision, self.noise_std_**-2)
        self._keep_weights(spectrum, weights)
        return self
