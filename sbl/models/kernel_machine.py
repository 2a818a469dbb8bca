"""What every kernel machine shares: its kernel, prediction in blocks, and class labels."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sbl.arrays import Floats, Indices
from sbl.kernels import KERNEL_NAMES, Kernel
from sbl.models.validation import (
    check_choice,
    check_count,
    check_flag,
    check_magnitude,
    check_positive,
)

BLOCK_ENTRIES = 1 << 19  # kernel values held at once in prediction: 4 MB


class KernelMachine(BaseEstimator):
    """A model f(x) = Σᵢ ``dual_coef_[i]`` k(x, ``relevance_vectors_[i]``) + ``intercept_``."""

    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    fit_intercept: bool
    gamma_: float | Floats
    relevance_: Indices
    relevance_vectors_: Floats
    dual_coef_: Floats
    intercept_: float
    n_iter_: int
    converged_: bool
    _gamma_rules: tuple[str, ...] = ("scale", "auto")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "relevance_")

    def _check_parameters(self) -> None:
        if not callable(self.kernel):
            check_choice(self.kernel, "kernel", KERNEL_NAMES)
        if isinstance(self.gamma, str):
            check_choice(self.gamma, "gamma", self._gamma_rules)
        elif np.ndim(self.gamma) == 1 and self.kernel == "rbf":
            for each in self.gamma:
                check_positive(each, "Each gamma", or_zero=True)
        else:
            check_positive(self.gamma, "gamma")
        check_count(self.degree, "degree", least=0)
        if not isinstance(self.coef0, Real) or not np.isfinite(float(self.coef0)):
            raise ValueError(f"coef0 must be a finite number; got {self.coef0!r}.")
        check_flag(self.fit_intercept, "fit_intercept")

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray]:
        self._check_parameters()
        inputs, targets = validate_data(self, X, y, dtype=np.float64, order="C")
        check_magnitude(inputs, "X")
        if self.kernel == "precomputed" and inputs.shape[0] != inputs.shape[1]:
            raise ValueError(f"A precomputed kernel must be square; got shape {inputs.shape}.")
        return inputs, targets

    def _forget_fit(self) -> None:
        """Drop what an earlier fit kept, since two classes and several keep different things."""
        for name in set(vars(self)) - {"n_features_in_", "feature_names_in_"}:
            if name.endswith("_") and not name.startswith("_"):
                delattr(self, name)

    def _training_kernel(self, X: Floats) -> Kernel:
        """The kernel, with "scale" and "auto" worked out as ``SVC`` does."""
        gamma = self.gamma
        if isinstance(gamma, str):
            variance = X.var() if gamma != "auto" and np.ptp(X) > 0 else 1.0
            gamma = 1 / (X.shape[1] * variance)
        elif np.ndim(gamma) == 1:
            if len(gamma) != X.shape[1]:
                raise ValueError(f"gamma has {len(gamma)} values for {X.shape[1]} features.")
            return Kernel("rbf", np.array(gamma, dtype=float))
        return Kernel(self.kernel, float(gamma), self.degree, self.coef0)

    def _test_data(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=[np.float64, np.float32], reset=False)

    def _kernel_blocks(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield a few rows at a time, with their kernel values against the relevance vectors."""
        kernel = Kernel(self.kernel, self.gamma_, self.degree, self.coef0)
        width = max(len(self.relevance_), X.shape[1])
        for rows in gen_batches(len(X), max(BLOCK_ENTRIES // width, 1)):
            block = X[rows].astype(np.float64, order="C")
            if self.kernel == "precomputed" or len(self.relevance_) == 0:
                yield rows, block[:, self.relevance_]
            else:
                yield rows, kernel(block, self.relevance_vectors_)

    def _scores(self, X: Floats) -> Floats:
        """f(x) for each row."""
        scores = np.empty(len(X))
        for rows, block in self._kernel_blocks(X):
            scores[rows] = block @ self.dual_coef_ + self.intercept_
        return scores

    @property
    def coef_(self) -> Floats:
        """With the linear kernel, the weight of each feature: f(x) = x · coef_ + intercept_."""
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for kernel='linear'.")
        check_is_fitted(self)
        if hasattr(self, "estimators_"):
            return np.array([estimator.coef_ for estimator in self.estimators_])
        return self.dual_coef_ @ self.relevance_vectors_


class KernelClassifier(ClassifierMixin, KernelMachine):
    """Labels of any type, and several classes as one against the rest, round a binary fit."""

    def _fit_binary(self, X: Floats, labels: Floats) -> None:
        """Fit to labels ±1."""
        raise NotImplementedError

    def _log_odds(self, X: Floats) -> Floats:
        """ln P(+1 | x) − ln P(−1 | x) after a binary fit."""
        return self._scores(X)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the inputs `X`, shape (n_samples, n_features), and their labels `y`."""
        inputs, targets = self._training_data(X, y)
        check_classification_targets(targets)
        classes, codes = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes.item()!r}; at least two are needed.")
        self._forget_fit()
        self.classes_ = classes
        if len(classes) == 2:
            self._fit_binary(inputs, 2.0 * codes - 1)
            return self
        self.estimators_ = [clone(self).fit(inputs, codes == k) for k in range(len(classes))]
        self.intercept_ = np.array([each.intercept_ for each in self.estimators_])  # type: ignore[assignment]
        self.gamma_ = np.array([each.gamma_ for each in self.estimators_])
        self.n_iter_ = max(each.n_iter_ for each in self.estimators_)
        self.converged_ = all(each.converged_ for each in self.estimators_)
        self.relevance_ = np.unique(np.concatenate([each.relevance_ for each in self.estimators_]))
        self.relevance_vectors_ = inputs[self.relevance_]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds behind `predict_proba`.

        With two classes they are for ``classes_[1]`` against ``classes_[0]``, shape (n_samples,).
        With more they are for each class against the rest, shape (n_samples, n_classes).
        """
        inputs = self._test_data(X)
        if len(self.classes_) == 2:
            return self._log_odds(inputs)
        return np.column_stack([each._log_odds(inputs) for each in self.estimators_])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class in ``classes_``, shape (n_samples, n_classes)."""
        log_odds = self.decision_function(X)
        if log_odds.ndim == 1:
            return expit(np.column_stack([-log_odds, log_odds]))
        return softmax(log_expit(log_odds), axis=1)

    def predict(self, X: ArrayLike) -> NDArray:
        """The most probable label of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]
