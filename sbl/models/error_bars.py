"""Prediction with error bars, for a sparse Bayesian regression."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from sbl.arrays import Floats, Inputs
from sbl.inference.error_bars.process import Process
from sbl.models.sparse_bayes import MAX_DENSE_ROWS
from sbl.models.student import WeighsRows
from sbl.models.validation import check_count, check_rows, noise_factors

STORED_AS = "_process_"


class PredictsErrorBars(WeighsRows):
    """A sparse mean, whose error bars come from a Gaussian process or from its own weights."""

    noise_std_: float
    error_bars_: str
    _tail_variance = 0.0  # what Student-t noise has beyond its scale's square

    def _forget_process(self) -> None:
        for name in [name for name in vars(self) if name.startswith(STORED_AS)]:
            delattr(self, name)
        self.error_bars_, self._tail_variance = "weights", 0.0

    def _keep_process(self, process: Process, X: Inputs) -> None:
        """Store it as plain arrays and numbers, so that a pickle names no class of the solver's."""
        for name, value in vars(process).items():
            setattr(self, STORED_AS + name, value)
        needed = X[:, :0] if self._kernel == "precomputed" else X
        self._process_inputs = needed[process.landmarks]
        self.error_bars_ = "process"

    def _process(self) -> Process:
        return Process(*(getattr(self, STORED_AS + field.name) for field in fields(Process)))

    def predict(
        self,
        X: ArrayLike,
        return_std: bool = False,
        return_cov: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> Floats | tuple[Floats, Floats]:
        """The predictive mean and, if asked, the spread of new targets about it, noise included.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        return_std : bool, default=False
            Also give the standard deviation of a new target at each row.
        return_cov : bool, default=False
            Also give the covariance of new targets at all the rows, which may be 10,000 at most.
        sample_weight : array-like of shape (n_samples,), optional
            The new rows' weights, which divide their noise variance as in `fit`. By default 1.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,), only if `return_std`
        cov : ndarray of shape (n_samples, n_samples), only if `return_cov`
            With several targets, each of these has one more axis, last, of length n_targets.
        """
        if return_std and return_cov:
            raise ValueError("Ask for return_std or for return_cov, not both.")
        inputs = self._test_data(X)
        if hasattr(self, "estimators_"):
            each = [
                e.predict(inputs, return_std, return_cov, sample_weight) for e in self.estimators_
            ]
            if not (return_std or return_cov):
                return np.stack(each, axis=-1)
            means, doubts = zip(*each, strict=True)
            return np.stack(means, axis=-1), np.stack(doubts, axis=-1)
        if not (return_std or return_cov):
            return self._scores(inputs)
        noise = self._noise_variance() * noise_factors(sample_weight, inputs.shape[0])
        if return_std:
            mean, variance = self._mean_and_variance(inputs)
            return mean, np.sqrt(variance + noise)
        check_rows(inputs.shape[0], MAX_DENSE_ROWS, "A joint prediction", "return_std=True")
        mean = self._scores(inputs)
        return mean, self._covariance(self._as_fitted(inputs), mean) + np.diag(noise)

    def sample_y(
        self,
        X: ArrayLike,
        n_samples: int = 1,
        random_state: Any = 0,
        sample_weight: ArrayLike | None = None,
    ) -> Floats:
        """Draw new targets, noise included, with the mean and covariance that `predict` gives.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            At most 10,000 rows. The time grows as the cube of their number.
        n_samples : int, default=1
            The number of joint draws.
        random_state : int, RandomState or None, default=0
            Sets the draws. The default gives the same ones at each call.
        sample_weight : array-like of shape (n_rows,), optional
            The new rows' weights, which divide their noise variance. By default 1.

        Returns
        -------
        ndarray of shape (n_rows, n_samples), or (n_rows, n_targets, n_samples)
            The last axis counts the joint draws. Several targets are drawn independently.
        """
        check_count(n_samples, "n_samples")
        random = check_random_state(random_state)
        if hasattr(self, "estimators_"):
            inputs = self._test_data(X)
            each = [e.sample_y(inputs, n_samples, random, sample_weight) for e in self.estimators_]
            return np.stack(each, axis=1)
        mean, covariance = self.predict(X, return_cov=True, sample_weight=sample_weight)
        variances, directions = np.linalg.eigh(covariance)
        normal = random.standard_normal((n_samples, len(mean))).T
        # The symmetric square root doesn't depend on how LAPACK orients the directions.
        deviations = (directions * np.sqrt(variances.clip(min=0))) @ (directions.T @ normal)
        return mean[:, None] + deviations

    def _noise_variance(self) -> float:
        if self.error_bars_ == "weights":
            return self.noise_std_**2 + self._tail_variance
        return self._process().noise_variance + self._tail_variance

    def _mean_and_variance(self, X: Inputs) -> tuple[Floats, Floats]:
        """Equation :eq:`healed-variance`, or :eq:`rvm-predictive` for "weights", less the noise."""
        if self.error_bars_ == "weights":
            return self._moments(X)
        process, mean, variance = self._process(), self._scores(X), np.empty(X.shape[0])
        for rows, block in self._batches(X, len(process.weights)):
            features, terms = self._process_features(process, block)
            prior = None if self._kernel == "precomputed" else self._fitted_kernel().diagonal(block)
            disagreement = mean[rows] - process.mean(features)
            variance[rows] = process.variance(features, prior, terms) + disagreement**2
        return mean, variance

    def _covariance(self, X: Inputs, mean: Floats) -> Floats:
        """Equation :eq:`healed-covariance`, or its like for "weights", less the noise."""
        if self.error_bars_ == "weights":
            values = self._kernel_values(X, self.relevance_, self.relevance_vectors_)
            design = self._design(values, X)
            covariance = design @ self.covariance_ @ design.T
            return (covariance + covariance.T) / 2
        process = self._process()
        features, terms = self._process_features(process, X)
        prior = None if self._kernel == "precomputed" else self._fitted_kernel()(X, X)
        disagreement = mean - process.mean(features)
        return process.covariance(features, prior, terms) + np.outer(disagreement, disagreement)

    def _process_features(self, process: Process, X: Inputs) -> tuple[Floats, Floats | None]:
        """The process's features, and the terms of its trend if it has one."""
        trend = self._fitted_trend()
        terms = trend.raised()(X) if trend else None
        values = self._kernel_values(X, process.landmarks, self._process_inputs)
        return process.features(values, terms), terms
