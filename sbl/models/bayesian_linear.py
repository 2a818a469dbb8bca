"""Linear regression with a posterior over the weights: type II ML and variational Bayes."""

from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sbl.arrays import Floats, Inputs
from sbl.exceptions import warn
from sbl.inference.linear.ascent import Summit
from sbl.inference.linear.evidence import EvidenceEM
from sbl.inference.linear.spectrum import Spectrum
from sbl.inference.linear.variational import Gamma, MeanField
from sbl.inputs import batches, dense
from sbl.models.linear import LinearRegressor
from sbl.models.training import Training
from sbl.models.validation import check_count, check_positive
from sbl.pitfalls.copies import warn_of_near_copies
from sbl.pitfalls.overfitting import EXACT_ENOUGH

# The shape of a default hyperprior: worth two millionths of an observation, so the data decide.
VAGUE_SHAPE = 1e-6
ALL_ROWS = 0.99  # well-determined weights for each row, past which none is left to show the noise
OUT_OF_REACH = 0.5  # new rows with under this share of the training rows' mean square


class BayesianLinearRegressor(LinearRegressor):
    """What the two regressors share: a Gaussian posterior at two learned precisions."""

    tol: float
    max_iter: int
    _interpolated_size = 0.0  # the mean square of the design, if the fit passed through its targets

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positive(self.tol, "tol", or_zero=True)
        check_count(self.max_iter, "max_iter")

    def _keep_posterior(self, spectrum: Spectrum, summit: Summit) -> None:
        alpha, tau = summit.alpha, summit.tau
        self._keep_weights(spectrum, spectrum.posterior_mean(alpha, tau))
        self.weight_precision_ = alpha
        self.noise_std_ = tau**-0.5
        self.n_iter_ = len(summit.path)
        self.converged_ = summit.converged
        self._column_offsets = spectrum.column_offsets
        self._directions = spectrum.directions
        self._variances = spectrum.posterior_variances(alpha, tau)
        self._level_variance = spectrum.level_variance(tau)
        if not summit.converged:
            warn(
                f"{type(self).__name__} did not converge in max_iter={self.max_iter} iterations. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
            )

    def _counted(self, data: Training) -> Training:
        """As rows, copies would pass for proof that there is no noise. So they become weights."""
        return data.without_copies()[1]

    def _warn_of_pitfalls(self, data: Training) -> None:
        super()._warn_of_pitfalls(data)
        warn_of_near_copies(data.X, data.y)
        quiet = self.noise_std_ < EXACT_ENOUGH * data.y.std() * np.sqrt(data.weights.mean())
        n_determined = np.sum(1 - self.weight_precision_ * self._variances)
        exact = quiet and n_determined + self.fit_intercept > ALL_ROWS * len(data)
        self._interpolated_size = self._mean_square(data.X) if exact else 0.0

    def _centred(self, design: Inputs) -> Iterator[Floats]:
        """Yield a few rows at a time, less the training rows' mean."""
        for rows in batches(*design.shape):
            yield dense(design[rows]) - self._column_offsets

    def _mean_square(self, design: Inputs) -> float:
        return float(sum(np.sum(rows**2) for rows in self._centred(design)) / np.prod(design.shape))

    def _covariance_factor(self, rows: Floats) -> Floats:
        """Return F with F Fᵀ = rows Σ rowsᵀ. Σ itself loses its small eigenvalues to rounding."""
        along = rows @ self._directions.T
        factor = along * np.sqrt(self._variances)
        if along.shape == rows.shape:
            return factor
        # With more columns than rows, some directions are left as the prior had them.
        across = rows - along @ self._directions
        return np.hstack([factor, across / np.sqrt(self.weight_precision_)])

    def _output_variance(self, design: Inputs) -> Floats:
        """Equation :eq:`evidence-predictive`, less the noise."""
        if self._mean_square(design) < OUT_OF_REACH * self._interpolated_size:
            warn(
                "The fit passed through every target, with columns that hardly reach these rows, "
                "so the error bars are far too small. Use fewer or wider basis functions, or RVR."
            )
        factors = map(self._covariance_factor, self._centred(design))
        return np.concatenate([np.vecdot(each, each) for each in factors]) + self._level_variance

    @property
    def covariance_(self) -> Floats:
        """The posterior covariance of `coef_` and, last, of `intercept_` if one was fitted."""
        rows = np.eye(self.n_features_in_)
        if self._level_variance:
            # The intercept is the level less the weighted column offsets.
            rows = np.vstack([rows, -self._column_offsets])
        factor = self._covariance_factor(rows)
        covariance = factor @ factor.T
        covariance[-1, -1] += self._level_variance
        return covariance


class EvidenceRegressor(BayesianLinearRegressor):
    """Bayesian linear regression, with the prior and the noise set by maximising the evidence.

    The evidence, or marginal likelihood, is the likelihood averaged over the prior: see
    :doc:`/book/04-evidence-and-em`. The weights share one zero-mean Gaussian prior, so the columns
    of X should be on a like scale.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to centre X and give the output at its mean row the broad prior
        N(mean(y), var(y)). The fit then follows any change of origin or unit in X or y. To put the
        intercept under the weights' prior instead, give X a column of ones and pass False.
    tol : float, default=1e-6
        Stop when the slope of the log evidence in each log precision is below this.
    max_iter : int, default=500
        The most iterations. Each is a step of expectation maximisation (EM), and a Newton step that
        is kept if it helps.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The posterior mean of the weights.
    intercept_ : float
        The intercept, or 0 without one.
    covariance_ : ndarray
        The posterior covariance of ``coef_`` and, last, of ``intercept_`` if it is fitted.
    weight_precision_ : float
        α, the precision (inverse variance) of the weights' prior. If X explains nothing, it stops
        where the weights move the output by 1e-6 of the scale of y.
    noise_std_ : float
        σ, the standard deviation of the noise. It is at least 1e-6 of the scale of y: its standard
        deviation, or its root mean square without an intercept, or 1 where this would be zero.
    log_evidence_ : float
        ln N(y | 0, σ²I + XXᵀ/α) without an intercept. With one it is
        ln N(y | mean(y), σ²I + ZZᵀ/α + var(y) 11ᵀ), where Z is X with its columns centred.
    log_evidence_path_ : ndarray of shape (n_iterations,)
        Its value after each iteration.
    n_iter_ : int
        The number of iterations.
    converged_ : bool
        False if `max_iter` stopped the fit, which also gives a ``ConvergenceWarning``.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Learn two weights and the noise, which is 0.3, and predict with an error bar.

    >>> import numpy as np
    >>> from sbl import EvidenceRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 2))
    >>> y = 2 * X[:, 0] - X[:, 1] + 0.3 * rng.normal(size=500)
    >>> model = EvidenceRegressor().fit(X, y)
    >>> print(model.coef_.round(1))
    [ 2. -1.]
    >>> mean, std = model.predict([[1.0, 1.0]], return_std=True)
    >>> print(f"{mean[0]:.1f} +/- {std[0]:.1f}")
    1.0 +/- 0.3
    """

    def __init__(self, fit_intercept: bool = True, tol: float = 1e-6, max_iter: int = 500) -> None:
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _fit_spectrum(self, spectrum: Spectrum) -> None:
        summit = EvidenceEM(spectrum).maximise(self.tol, self.max_iter)
        self.log_evidence_ = float(summit.path[-1])
        self.log_evidence_path_ = summit.path
        self._keep_posterior(spectrum, summit)


class VariationalRegressor(BayesianLinearRegressor):
    """Bayesian linear regression with Gamma priors on both precisions, by variational Bayes.

    The weights w share one zero-mean Gaussian prior with precision (inverse variance) α, so the
    columns of X should be on a like scale. The noise has precision τ. The posterior is approximated
    by a product q(w) q(α) q(τ), which maximises a lower bound on the log evidence: see
    :doc:`/book/05-variational-bayes`.

    Parameters
    ----------
    weight_prior, noise_prior : (shape, rate), default=None
        The Gamma priors on the weight precision α and the noise precision τ, in the units of the
        data. By default the shape is 1e-6 and the rate follows the scale of the data, so that the
        fit does not depend on their units.
    fit_intercept : bool, default=True
        Whether to centre X and give the output at its mean row the broad prior
        N(mean(y), var(y)). The fit then follows any change of origin or unit in X or y. To put the
        intercept under the weights' prior instead, give X a column of ones and pass False.
    tol : float, default=1e-6
        Stop when the slope of the bound in the log of each mean precision is below this.
    max_iter : int, default=500
        The most iterations, each a round of updates and a Newton step that is kept if it helps.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The posterior mean of the weights, under q(w).
    intercept_ : float
        The intercept, or 0 without one.
    covariance_ : ndarray
        The posterior covariance of ``coef_`` and, last, of ``intercept_`` if it is fitted.
    weight_precision_ : float
        The posterior mean of α, under q(α).
    noise_std_ : float
        The standard deviation of the noise: one over the root of the mean of q(τ). It is at least
        1e-6 of the scale of y: its standard deviation, or its root mean square without an
        intercept, or 1 where this would be zero.
    weight_prior_, noise_prior_ : (shape, rate)
        The priors that were used.
    weight_posterior_, noise_posterior_ : (shape, rate)
        The Gamma distributions q(α) and q(τ).
    lower_bound_ : float
        The evidence lower bound (ELBO), a bound on ln p(y), with every constant.
    lower_bound_path_ : ndarray of shape (n_iterations,)
        Its value after each iteration.
    n_iter_ : int
        The number of iterations.
    converged_ : bool
        False if `max_iter` stopped the fit, which also gives a ``ConvergenceWarning``.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Learn two weights, and a 95% credible interval for the noise, which is 0.3.

    >>> import numpy as np
    >>> from scipy.stats import gamma
    >>> from sbl import VariationalRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 2))
    >>> y = 2 * X[:, 0] - X[:, 1] + 0.3 * rng.normal(size=500)
    >>> model = VariationalRegressor().fit(X, y)
    >>> print(model.coef_.round(1))
    [ 2. -1.]
    >>> shape, rate = model.noise_posterior_
    >>> low, high = gamma(shape, scale=1 / rate).interval(0.95)  # for the precision
    >>> print(f"{high**-0.5:.2f} to {low**-0.5:.2f}")
    0.29 to 0.32
    """

    def __init__(
        self,
        weight_prior: tuple[float, float] | None = None,
        noise_prior: tuple[float, float] | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-6,
        max_iter: int = 500,
    ) -> None:
        self.weight_prior = weight_prior
        self.noise_prior = noise_prior
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _fit_spectrum(self, spectrum: Spectrum) -> None:
        weight_prior = _hyperprior(self.weight_prior, "weight_prior", spectrum.weight_scale)
        noise_prior = _hyperprior(self.noise_prior, "noise_prior", spectrum.target_scale)
        mean_field = MeanField(spectrum, weight_prior, noise_prior)
        summit = mean_field.maximise(self.tol, self.max_iter)
        a, c = mean_field.shapes()
        self.weight_prior_ = tuple(weight_prior)
        self.noise_prior_ = tuple(noise_prior)
        self.weight_posterior_ = (a, a / summit.alpha)
        self.noise_posterior_ = (c, c / summit.tau)
        self.lower_bound_ = float(summit.path[-1])
        self.lower_bound_path_ = summit.path
        self._keep_posterior(spectrum, summit)


def _hyperprior(given: tuple[float, float] | None, name: str, scale: float) -> Gamma:
    """Check the given prior, or make a vague one whose mean precision is 1 / scale²."""
    if given is None:
        return Gamma(VAGUE_SHAPE, VAGUE_SHAPE * scale**2)
    if np.shape(given) != (2,):
        raise ValueError(f"{name} must be a pair (shape, rate) or None; got {given!r}.")
    shape, rate = given
    check_positive(shape, f"The shape of {name}")
    check_positive(rate, f"The rate of {name}")
    return Gamma(float(shape), float(rate))
