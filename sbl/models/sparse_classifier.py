"""Logistic regression on a few of the columns of X."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from sbl.arrays import Floats, Inputs
from sbl.inference.core.likelihoods import Bernoulli
from sbl.inference.core.predictive import averaged_log_odds
from sbl.inference.selection.columns import standardise
from sbl.inference.selection.priced import PricedSearch, column_prices
from sbl.inference.selection.search import select_columns
from sbl.models.log_odds import LogOddsClassifier
from sbl.models.refitting import all_or_nothing
from sbl.models.several import run_fits
from sbl.models.sparse_linear import SparseLinear
from sbl.models.training import Training
from sbl.models.validation import check_jobs
from sbl.pitfalls.copies import warn_of_copies
from sbl.pitfalls.weights import warn_of_light_weights


class SparseClassifier(LogOddsClassifier, SparseLinear):
    """Logistic regression that keeps only the columns that it needs, with probabilities.

    Each weight has a Gaussian prior with its own variance, and most of the variances become zero:
    see :doc:`/book/18-sparse-recovery`. `predict_proba` averages over Laplace's approximation to
    the posterior of the weights that were kept. The columns may far outnumber the rows, and their
    units don't matter.

    Parameters
    ----------
    prior : {"ard", "jeffreys", "neg", "laplace"}, default="ard"
        The prior on each weight's variance: see :doc:`/book/17-sparse-priors`. The last three start
        from the solution under "ard", and find the most probable weights.

        - "ard", automatic relevance determination: a flat prior. The variances maximise the
          evidence, or marginal likelihood, less a penalty per column. It keeps few false columns.
        - "jeffreys": Figueiredo's. It keeps any column that reaches two standard errors, and so
          keeps false ones when there are many to choose from.
        - "neg": Griffin and Brown's normal–exponential–gamma, which hardly shrinks large weights.
        - "laplace": the lasso, on standardised columns. It shrinks every weight.
    threshold : float, optional
        Under "neg" and "laplace", how many standard errors a column must reach to enter. They are
        measured at the solution under "ard". By default √(2 ln 2P), for P columns. Under "neg" it
        must be above 1.13.
    fit_intercept : bool, default=True
        Whether to fit an intercept, which is never pruned.
    max_columns : int, default=1000
        The most columns to keep. Unless the rows clearly outnumber all the columns, the limit is
        also half of the rows. Reaching either gives a ``FitWarning``.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows, as ``{label: factor}``. "balanced" gives every
        class the same total weight. The probabilities are then those of a world with the weighted
        share of each class; to weigh mistakes, a threshold is often better.
    n_jobs : int, optional
        With more than two classes, how many processes fit them side by side. −1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. With two, a positive score favours ``classes_[1]``.
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) with more than two classes
        The weight of each column in the score: exactly zero for one that was not kept.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercept, or 0 without one.
    support_ : ndarray of shape (n_features,)
        True for the columns that were kept, for any class.
    covariance_ : ndarray
        The posterior covariance of ``coef_[0, support_]`` and, last, of the intercept if it is
        fitted. Under the last three priors it holds each weight's prior variance fixed.
    weight_precision_ : ndarray of shape (n_kept,)
        The precision (inverse variance) of the prior of each weight that was kept.
    log_evidence_ : float
        Laplace's approximation to the log probability of the labels under the priors that "ard"
        found, without the penalty per column.
    threshold_ : float
        Under "neg" and "laplace", the value of `threshold` that was used.
    converged_ : bool
        False if the most probable weights were not reached.
    estimators_ : list
        With more than two classes, a binary model for each class against the rest. Only they then
        have ``covariance_``, ``weight_precision_``, ``log_evidence_`` and ``threshold_``.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Find the two columns that decide the label among 400, from 200 rows.

    >>> import numpy as np
    >>> from sbl import SparseClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 400))
    >>> y = X[:, 7] - X[:, 300] + 0.5 * rng.normal(size=200) > 0
    >>> model = SparseClassifier().fit(X, y)
    >>> print(np.flatnonzero(model.support_))
    [  7 300]
    """

    def __init__(
        self,
        *,
        prior: str = "ard",
        threshold: float | None = None,
        fit_intercept: bool = True,
        max_columns: int = 1000,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.prior = prior
        self.threshold = threshold
        self.fit_intercept = fit_intercept
        self.max_columns = max_columns
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_jobs(self.n_jobs)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to a design and its labels.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A weight counts as that many rows, so the larger their total, the more columns are kept.
        """
        design, labels = self._validated(X, y)
        data = Training.of(design, labels, self._row_weights(labels, sample_weight))
        codes = self._find_classes(data.y, len(labels))
        if len(self.classes_) == 2:
            self._fit_binary(data.X, codes == 1, data.weights)
        else:
            self._fit_each_class(data.X, codes, data.weights)
        warn_of_light_weights(data.weights)
        warn_of_copies(data.X, codes)
        return self

    def _fit_each_class(self, X: Inputs, codes: NDArray, weights: Floats) -> None:
        parts = [clone(self).set_params(class_weight=None) for _ in self.classes_]
        for part in parts:
            part.classes_, part.n_features_in_ = np.array([False, True]), X.shape[1]
        fits = [partial(part._fit_binary, X, codes == k, weights) for k, part in enumerate(parts)]
        names = [f"Class {label!r}" for label in self.classes_.tolist()]
        self.estimators_ = run_fits(fits, names, self.n_jobs)
        self.coef_ = np.vstack([each.coef_ for each in self.estimators_])
        self.intercept_ = np.concatenate([each.intercept_ for each in self.estimators_])
        self.support_ = np.any([each.support_ for each in self.estimators_], axis=0)
        self.converged_ = all(each.converged_ for each in self.estimators_)

    def _fit_binary(self, X: Inputs, positive: NDArray, weights: Floats) -> Self:
        columns = standardise(X, weights, bool(self.fit_intercept))
        dictionary, n_rows, n_columns = columns.dictionary, float(weights.sum()), columns.n_varying
        max_size = self._max_size(n_rows, n_columns)
        search = PricedSearch(dictionary, column_prices(n_columns, max_size))
        ard = select_columns(search, Bernoulli(2.0 * positive - 1, weights))
        self.log_evidence_ = ard.log_evidence

        unit = float(ard.posterior.curvature.sum() ** -0.5)
        self._keep(columns, self._under_prior(dictionary, ard, unit, n_columns, max_size))
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])
        self._warn_of_limits(max_size, n_columns)
        return self

    def _log_odds(self, X: Inputs) -> Floats:
        return averaged_log_odds(*self._moments(X))
