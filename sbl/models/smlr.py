"""Kernel logistic regression with an L1 penalty."""

from typing import Any

from sklearn.exceptions import ConvergenceWarning

from sbl.arrays import Inputs
from sbl.exceptions import warn
from sbl.inference.core.kernel_dictionary import KernelDictionary
from sbl.inference.core.likelihoods import Bernoulli
from sbl.inference.sparse_logistic import fit_sparse_logistic
from sbl.models.kernel_classifier import KernelClassifier
from sbl.models.validation import check_count, check_positive, check_rows

MAX_ROWS = 30_000  # its one N × N matrix then takes 7.2 GB


class SMLR(KernelClassifier):
    """Sparse kernel logistic regression: the most probable weights under a Laplace prior.

    The score is a weighted sum of kernels, one on each training row. The fit minimises the log loss
    plus the lasso's penalty on the weights, Equation :eq:`smlr-cost`, whose minimum is global. It
    has no posterior and no evidence, so `C` must be tuned. It holds the whole kernel matrix, and
    refuses more than 30,000 rows. The name stands for sparse multinomial logistic regression, but
    here several classes are fitted one against the rest. See :doc:`/book/11-benchmarks`.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the penalty on the weights. Smaller values keep fewer vectors.
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        The basis function k(x, c) that is centred on each training row c.

        - "rbf": exp(−gamma ‖x − c‖²), the Gaussian radial basis function.
        - "linear" and "poly": x · c, and (gamma x · c + coef0) to the power `degree`. Centre X for
          these: far from zero, their columns are too alike to tell apart.
        - "precomputed": X holds the kernel's values, with a column for each training row.
        - A callable takes two arrays of rows and returns their kernel matrix, which need not be
          positive definite. The kernels of ``sklearn.gaussian_process.kernels`` are such callables;
          their parameters are used as given, and are not learned. Centre X for ``DotProduct`` too.
    gamma : float, array, "scale" or "auto", default="scale"
        The coefficient of "rbf" and "poly". The larger it is, the narrower is "rbf". With more than
        two classes, it may also have a row for each.

        - "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.
        - An array gives "rbf" one value for each feature.
    degree : int, default=3
        The degree of "poly".
    coef0 : float, default=0.0
        The constant term of "poly".
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is not penalised.
    tol : float, default=1e-3
        The fit ends when no gradient misses its optimal value by more than ``tol / C``.
    max_iter : int, default=500
        The most Newton steps. Reaching it gives a ``ConvergenceWarning``.
    verbose : bool, default=False
        Print the number of vectors and the cost at each step.
    random_state : int, default=0
        Unused, since nothing is random. It is accepted so that the kernel machines interchange.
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
    relevance_ : ndarray of shape (n_vectors,)
        The indices of the training rows that were kept, ascending.
    relevance_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_vectors,)
        Their weights. Every other row's is exactly zero.
    coef_ : ndarray of shape (n_features,)
        Only with ``kernel="linear"``: the weight of each feature in the score.
    intercept_ : float
        The intercept, or 0 without one.
    gamma_ : float or ndarray of shape (n_features,)
        The value of `gamma` that was used.
    n_iter_ : int
        The number of Newton steps.
    converged_ : bool
        False if `max_iter` stopped the fit.
    estimators_ : list
        With more than two classes, a binary model for each class against the rest, which holds its
        own ``dual_coef_``. ``relevance_`` then lists the rows that any of them kept.
        ``intercept_``, ``coef_`` and ``gamma_`` have a first axis with an entry for each, and
        ``gamma_`` can be passed back as `gamma`: if it would look like a value for each feature,
        its shape is (n_classes, 1).
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Separate two interleaved half-moons. A heavier penalty keeps fewer vectors.

    >>> from sklearn.datasets import make_moons
    >>> from sbl import SMLR
    >>> X, y = make_moons(300, noise=0.15, random_state=0)
    >>> model = SMLR(C=10).fit(X[:200], y[:200])
    >>> print(model.score(X[200:], y[200:]) > 0.9)  # the accuracy on new rows
    True
    >>> sparser = SMLR(C=0.1).fit(X[:200], y[:200])
    >>> print(len(sparser.relevance_) < len(model.relevance_))
    True
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        max_iter: int = 500,
        verbose: bool | int = False,
        random_state: Any = 0,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.verbose = verbose
        self.random_state = random_state
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positive(self.C, "C")
        check_positive(self.tol, "tol")
        check_count(self.max_iter, "max_iter")

    def _report(self, iteration: int, n_vectors: int, cost: float) -> None:
        if self.verbose:
            print(f"SMLR iteration {iteration}: {n_vectors} vectors, cost {cost:.2f}", flush=True)

    def _fit_binary(self, X: Inputs, likelihood: Bernoulli) -> None:
        check_rows(X.shape[0], MAX_ROWS, "SMLR", "RVC or PCVM")
        dictionary = KernelDictionary(X, self._training_kernel(X, likelihood.weights))
        fit = fit_sparse_logistic(
            dictionary.columns(dictionary.candidates),
            likelihood,
            penalty=1 / self.C,
            fit_intercept=bool(self.fit_intercept),
            tol=self.tol,
            max_iter=self.max_iter,
            report=self._report,
        )
        self.gamma_ = dictionary.kernel.gamma
        self.relevance_ = dictionary.candidates[fit.active]
        self.dual_coef_, self.intercept_ = fit.weights, fit.bias
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        if not fit.converged:
            message = f"SMLR reached max_iter={self.max_iter} before it converged."
            warn(f"{message} Standardise X, or raise the limit.", ConvergenceWarning)
