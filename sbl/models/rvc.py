"""Relevance vector classification."""

from typing import Any

from sbl.arrays import Inputs
from sbl.inference.core.likelihoods import Bernoulli
from sbl.models.sparse_bayes import SOLVERS, SparseBayesClassifier
from sbl.models.validation import check_choice


class RVC(SparseBayesClassifier):
    """Relevance vector classification: a sparse kernel classifier with probabilities.

    The score is a weighted sum of kernels, one on each training row, and the logistic function
    turns it into a probability. Each weight has a Gaussian prior with its own precision (inverse
    variance). The precisions are set by maximising Laplace's approximation to the evidence, or
    marginal likelihood, which removes most of the rows from the model. `predict_proba` averages
    over the posterior of the weights. See :doc:`/book/08-svm-and-rvm`.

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
        The coefficient of "rbf" and "poly". The larger it is, the narrower is "rbf". With more than
        two classes, it may also have a row for each.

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
        Whether to fit an intercept. It is never pruned. Its prior has mean zero, and its precision
        is learned, up to 10.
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
        The most vectors that the sequential solver keeps, which bounds its time and memory under a
        very narrow kernel. Reaching it gives a ``ConvergenceWarning``.
    exhaustive : bool, default=False
        True makes the sequential solver try every row until none raises the evidence by `tol`, in
        memory that grows as rows × vectors at any size. By default it takes shortcuts. From 1,000
        rows, inputs within a sixteenth of the kernel's length of each other may count as one
        candidate. Beyond 1,900 candidates it stops once three rounds together gain less than 0.003
        nats a row (a row that is classified with confidence counts less), or three blocks of
        candidates in a row offer no move. It also gives up, with a ``ConvergenceWarning``, once it
        has spent 500 Newton steps and 1e11 operations on rounds whose mode was hard to find.
    verbose : bool, default=False
        Print a line for each width that is tried, each pass over many rows, and each round. A
        round's "objective" is the log evidence.
    random_state : int, RandomState or None, default=0
        Sets the order in which rows are tried, and any sample of them. The default makes two fits
        agree.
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
        Their most probable weights: the mode of the posterior.
    coef_ : ndarray of shape (n_features,)
        Only with ``kernel="linear"``: the weight of each feature in the score.
    weight_precision_ : ndarray of shape (n_vectors,)
        The precision of each weight's prior.
    intercept_, intercept_precision_ : float
        The intercept and its prior's precision: 0 and infinity without one.
    covariance_ : ndarray
        Laplace's approximation to the posterior covariance of ``dual_coef_`` and, last, of
        ``intercept_`` if it is fitted.
    log_evidence_ : float
        Laplace's approximation to the log probability of the labels.
    gamma_ : float or ndarray of shape (n_features,)
        The value of `gamma` that was used. Under "ard", a feature that is switched off has zero.
    n_iter_ : int
        The number of rounds.
    converged_ : bool
        False if a limit stopped the search.
    estimators_ : list
        With more than two classes, a binary model for each class against the rest, which holds its
        own weights, precisions, covariance and evidence. ``relevance_`` then lists the rows that
        any of them kept. ``intercept_``, ``coef_`` and ``gamma_`` have a first axis with an entry
        for each, and ``gamma_`` can be passed back as `gamma`: if it would look like a value for
        each feature, its shape is (n_classes, 1).
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Separate two interleaved half-moons, and ask for the probabilities at a point in the second.

    >>> from sklearn.datasets import make_moons
    >>> from sbl import RVC
    >>> X, y = make_moons(300, noise=0.15, random_state=0)
    >>> model = RVC().fit(X[:200], y[:200])
    >>> print(model.score(X[200:], y[200:]) > 0.9)  # the accuracy on new rows
    True
    >>> print(model.predict_proba([[1.0, -0.5]]).round(1))
    [[0.1 0.9]]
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
        solver: str = "sequential",
        tol: float = 0.1,
        max_iter: int = 10_000,
        max_vectors: int = 1000,
        exhaustive: bool = False,
        verbose: bool | int = False,
        random_state: Any = 0,
        class_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.exhaustive = exhaustive
        self.verbose = verbose
        self.random_state = random_state
        self.class_weight = class_weight
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.solver, "solver", SOLVERS)

    def _fit_binary(self, X: Inputs, likelihood: Bernoulli) -> None:
        self._keep(*self._solve_rvm(X, likelihood, self.solver))
