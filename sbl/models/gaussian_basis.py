"""Gaussian basis functions, as a transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sbl.arrays import Floats
from sbl.kernels import gaussian_basis
from sbl.models.refitting import all_or_nothing
from sbl.models.validation import check_positive, check_rows

# A centre on every row makes the design square: 800 MB at this size, before it is factorised.
MAX_ROWS_AS_CENTRES = 10_000


class GaussianBasis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn each input x into the features exp(−λ/2 ‖x − xₘ‖²), one for each centre xₘ.

    There is no column of ones: the regressor that follows fits the intercept. See
    :doc:`/book/01-least-squares`.

    Parameters
    ----------
    precision : float, default=1.0
        λ. A basis function has the standard deviation 1 / √λ, so a larger value makes it narrower.
    centres : array-like of shape (n_centres, n_features), default=None
        Where the basis functions lie. By default on the training inputs, of which there may then be
        at most 10,000.

    Attributes
    ----------
    centres_ : ndarray of shape (n_centres, n_features)
        The centres that are used, one for each column of the output.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Let a linear model fit a curve, and predict sin 2 = 0.91.

    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sbl import EvidenceRegressor, GaussianBasis
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-5, 5, size=(200, 1))
    >>> y = np.sin(X[:, 0]) + 0.1 * rng.normal(size=200)
    >>> basis = GaussianBasis(centres=np.linspace(-5, 5, 11)[:, None])
    >>> print(basis.fit_transform(X).shape)
    (200, 11)
    >>> model = make_pipeline(basis, EvidenceRegressor()).fit(X, y)
    >>> print(model.predict([[2.0]]).round(1))
    [0.9]
    """

    def __init__(self, precision: float = 1.0, centres: ArrayLike | None = None) -> None:
        self.precision = precision
        self.centres = centres

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickles of format 1 transformed with the parameter itself.
        super().__setstate__({"_precision": state["precision"]} | state)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Place the centres. `y` is ignored."""
        check_positive(self.precision, "precision")
        inputs = validate_data(self, X, dtype=np.float64)
        if self.centres is None:
            instead = "fewer `centres`, or sbl.RVR"
            check_rows(len(inputs), MAX_ROWS_AS_CENTRES, "A centre on every row", instead)
        given = inputs if self.centres is None else self.centres
        centres = check_array(given, dtype=np.float64, copy=True, input_name="centres")
        if centres.shape[1] != inputs.shape[1]:
            raise ValueError(
                f"The centres have {centres.shape[1]} features, but X has {inputs.shape[1]}."
            )
        self.centres_ = centres
        self._precision = self.precision
        self._n_features_out = len(centres)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the basis functions at `X`, with shape (n_samples, n_centres)."""
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return gaussian_basis(inputs, self.centres_, self._precision)
