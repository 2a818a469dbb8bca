"""The probabilistic classification vector machine."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr
from sklearn.exceptions import ConvergenceWarning

from sbl.arrays import Floats, Inputs
from sbl.exceptions import warn
from sbl.inference.core.likelihoods import Bernoulli
from sbl.inference.pcvm.diagnostics import effective_sample_size, r_hat
from sbl.inference.pcvm.routes import CHAINS, ROUTES, Problem
from sbl.inputs import batches
from sbl.models.sparse_bayes import MAX_DENSE_ROWS, SparseBayesClassifier
from sbl.models.validation import (
    check_choice,
    check_count,
    check_flag,
    check_positive,
    check_rows,
)

# Past these, the chains disagree, or a mean's Monte Carlo error is over 5% of the weight's sd.
MAX_R_HAT, MIN_EFFECTIVE_DRAWS = 1.05, 400
VARIANTS = ("default", "lecture")


class PCVM(SparseBayesClassifier):
    """The probabilistic classification vector machine: no vector votes against its own label.

    The score is a weighted sum of kernels, one on each training row. As in the relevance vector
    classifier, :class:`RVC`, each weight has a Gaussian prior whose precision (inverse variance) is
    learned, which removes most of the rows from the model. Here each prior is cut off at zero, so
    every entry of ``dual_coef_`` has the sign of its row's label. The one exception is the
    lecture's barrier: see `variant`. :doc:`/book/09-pcvm` derives the model.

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
        Whether to fit an intercept. It is never pruned, and may have either sign. Its prior's
        precision is learned, up to 10 (with no limit in the lecture's EM).
    inference : {"laplace", "ep", "em", "mcmc"}, default="laplace"
        How the vectors are chosen and the posterior is found. The first uses the logistic link.
        The others use the probit, under which the same model has weights about 0.6 times as large.
        Only "laplace" takes weighted rows, and fits large data in little memory.

        - "laplace": sequential selection, and the Gaussian at the mode. The fastest.
        - "ep": sequential selection by expectation propagation (EP), and the posterior's mean and
          covariance. If the search stalls below Laplace's model, it goes on from that one. Unless
          `exhaustive`, it tries at most 5,000 random rows as vectors.
        - "em": expectation maximisation, which starts from every row and prunes. It takes at most
          10,000 rows, ignores `max_vectors`, and stops when no weight changes by more than the
          share ``tol / 100``. It gives the mode, with Laplace's covariance there.
        - "mcmc": the vectors and precisions of "ep", with the weights drawn by Hamiltonian Monte
          Carlo. It warns if R-hat is above 1.05 or an effective sample size is below 400.
    variant : {"default", "lecture"}, default="default"
        "lecture" runs the route as Chen's lecture and its sources describe it, and tries every row
        as a vector. It is there to study those algorithms, and is slower than the default.
        Chapters 9 to 11 compare the two.

        - With "laplace": the efficient PCVM (EPCVM). A barrier, the logistic function of βw, takes
          the place of the constraint w ≥ 0, so a vector *can* oppose its label. It changes one
          column at a time, holds the whole kernel matrix, and takes at most 10,000 rows.
        - With "ep" and "mcmc": vectors are chosen by the truncated prior's own evidence. The
          default takes 0.33 nats from it for each.
        - With "em": the authors' start and stopping rule, which replaces `tol` and allows at most
          500 iterations. The kernel must be "rbf", and its width is learned, starting from `gamma`.
          The start is random, and depends on which class is the positive one.
    barrier_steepness : float, default=3.0
        With ``variant="lecture"`` and ``inference="laplace"``, the barrier's β. The larger it is,
        the closer the barrier comes to the exact constraint.
    em_learn_gamma : bool, default=False
        With ``inference="em"`` and the RBF kernel, whether each iteration also moves the width,
        starting from `gamma`. The result, ``gamma_``, depends on that start.
    n_draws : int, default=4000
        With ``inference="mcmc"``, the draws to keep, shared among eight chains: at least 80. The
        time to predict grows in proportion.
    tol : float, default=0.1
        The search ends when no move (adding, re-estimating or deleting a vector) promises to raise
        the natural log of the evidence by this much. "em" watches the weights instead: see
        `inference`.
    max_iter : int, default=10000
        The most rounds of search, or iterations of "em". Reaching it gives a
        ``ConvergenceWarning``.
    max_vectors : int, default=1000
        The most vectors to keep, which bounds the time and memory under a very narrow kernel.
        Reaching it gives a ``ConvergenceWarning``. "em" ignores it.
    exhaustive : bool, default=False
        True makes the sequential solver try every row until none raises the evidence by `tol`, in
        memory that grows as rows × vectors at any size. By default it takes shortcuts. From 1,000
        rows, inputs within a sixteenth of the kernel's length of each other may count as one
        candidate. Beyond 1,900 candidates it stops once three rounds together gain less than 0.003
        nats a row (a row that is classified with confidence counts less), or three blocks of
        candidates in a row offer no move. It also gives up, with a ``ConvergenceWarning``, once it
        has spent 500 Newton steps and 1e11 operations on rounds whose mode was hard to find. These
        shortcuts belong to the default "laplace" search, which "ep" and "mcmc" also run first.
    verbose : bool, default=False
        Print a line for each width that is tried, each pass over many rows, and each round. A
        round's "objective" is the log evidence, or under "em" the log likelihood.
    random_state : int, RandomState or None, default=0
        Sets the order in which rows are tried, any sample of them, the start of "em" and the draws
        of "mcmc". The default makes two fits agree.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows, as ``{label: factor}``. "balanced" gives every
        class the same total weight. The probabilities are then those of a world with the weighted
        share of each class; to weigh mistakes, a threshold is often better. Factors other than 0
        and 1 need ``inference="laplace"``.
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
        Their weights, positive for a row of ``classes_[1]`` and negative for one of
        ``classes_[0]``: the posterior's mode under "laplace" and "em", and its mean under "ep" and
        "mcmc".
    coef_ : ndarray of shape (n_features,)
        Only with ``kernel="linear"``: the weight of each feature in the score.
    weight_precision_ : ndarray of shape (n_vectors,)
        The precision of each weight's Gaussian prior, before it is cut off at zero.
    intercept_, intercept_precision_ : float
        The intercept and its prior's precision: 0 and infinity without one.
    covariance_ : ndarray
        The posterior covariance of ``dual_coef_`` and, last, of ``intercept_`` if it is fitted, as
        `inference` approximates it.
    log_evidence_ : float
        The log probability of the labels under the truncated prior, given the vectors and their
        precisions: Laplace's approximation for "laplace", and EP's for the other three routes.
        With a barrier, the prior is the smoothed one.
    draws_ : ndarray of shape (8, n_draws // 8, n_weights)
        For "mcmc": each chain's draws of ``dual_coef_`` and, last, the intercept.
    r_hat_ : ndarray of shape (n_weights,)
        For "mcmc": each weight's R-hat, which compares the chains and is near 1 if they agree.
    effective_sample_size_ : ndarray of shape (n_weights,)
        For "mcmc": how many independent draws would estimate each weight's mean as well.
    gamma_ : float or ndarray of shape (n_features,)
        The value of `gamma` that was used. Under "ard", a feature that is switched off has zero.
    n_iter_ : int
        The number of rounds, or of iterations of "em".
    converged_ : bool
        False if a limit stopped the search, or the chains of "mcmc" were too short to trust.
    estimators_ : list
        With more than two classes, a binary model for each class against the rest, which holds its
        own weights, precisions, covariance, evidence and draws. ``relevance_`` then lists the rows
        that any of them kept. ``intercept_``, ``coef_`` and ``gamma_`` have a first axis with an
        entry for each, and ``gamma_`` can be passed back as `gamma`: if it would look like a value
        for each feature, its shape is (n_classes, 1).
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a DataFrame whose column names are all strings.

    Examples
    --------
    Separate two interleaved half-moons. The vectors with positive weights are those of class 1.

    >>> from sklearn.datasets import make_moons
    >>> from sbl import PCVM
    >>> X, y = make_moons(300, noise=0.15, random_state=0)
    >>> model = PCVM().fit(X[:200], y[:200])
    >>> print(model.score(X[200:], y[200:]) > 0.9)  # the accuracy on new rows
    True
    >>> print(all((model.dual_coef_ > 0) == (y[model.relevance_] == 1)))
    True
    """

    _fixed_by_fit = (*SparseBayesClassifier._fixed_by_fit, "inference")
    _inference: str
    variant = "default"  # these two also serve a pickle of format 1, which has neither
    barrier_steepness = 3.0

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        inference: str = "laplace",
        variant: str = "default",
        barrier_steepness: float = 3.0,
        em_learn_gamma: bool = False,
        n_draws: int = 4000,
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
        self.inference = inference
        self.variant = variant
        self.barrier_steepness = barrier_steepness
        self.em_learn_gamma = em_learn_gamma
        self.n_draws = n_draws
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
        check_choice(self.inference, "inference", tuple(ROUTES))
        check_choice(self.variant, "variant", VARIANTS)
        check_positive(self.barrier_steepness, "barrier_steepness")
        if (self.variant, self.inference) == ("lecture", "em") and self.kernel != "rbf":
            raise ValueError("variant='lecture' with inference='em' needs kernel='rbf'.")
        check_flag(self.em_learn_gamma, "em_learn_gamma")
        if self.em_learn_gamma and (self.inference, self.kernel) != ("em", "rbf"):
            raise ValueError("em_learn_gamma=True needs inference='em' and kernel='rbf'.")
        check_count(self.n_draws, "n_draws", least=10 * CHAINS)

    def _fit_binary(self, X: Inputs, likelihood: Bernoulli) -> None:
        if self.inference != "laplace" and np.any(likelihood.weights != 1):
            raise ValueError(
                f"inference={self.inference!r} can't take a sample_weight or class_weight other "
                "than 0 or 1. Use inference='laplace', which can."
            )
        if self.inference == "em":
            check_rows(X.shape[0], MAX_DENSE_ROWS, "inference='em'", "inference='laplace' or 'ep'")
        if (self.variant, self.inference) == ("lecture", "laplace"):
            check_rows(X.shape[0], MAX_DENSE_ROWS, "variant='lecture'", "variant='default'")
        dictionary = self._dictionary(X, likelihood, signs=likelihood.labels)
        problem = Problem(
            dictionary,
            likelihood,
            self._settings(),
            self.em_learn_gamma,
            self.n_draws,
            as_in_lecture=self.variant == "lecture",
            steepness=float(self.barrier_steepness),
        )
        outcome = ROUTES[self.inference](problem)
        self._keep(outcome.dictionary, outcome.solution)
        if outcome.draws is not None:
            self._keep_draws(outcome.draws)

    def _keep_draws(self, draws: Floats) -> None:
        self.draws_ = draws
        self.r_hat_ = r_hat(self.draws_)
        self.effective_sample_size_ = effective_sample_size(self.draws_)
        worst, fewest = self.r_hat_.max(initial=1), self.effective_sample_size_.min(initial=np.inf)
        if not (worst <= MAX_R_HAT and fewest >= MIN_EFFECTIVE_DRAWS):
            self.converged_ = False
            warn(
                f"The chains are too short to trust: R-hat reaches {worst:.2f} (at most "
                f"{MAX_R_HAT} is wanted), and the effective sample size falls to {fewest:.0f} "
                f"(at least {MIN_EFFECTIVE_DRAWS}). Raise n_draws, or use inference='ep'.",
                ConvergenceWarning,
            )

    def _log_odds(self, X: Inputs) -> Floats:
        if self._inference == "laplace":
            return super()._log_odds(X)
        if self._inference == "mcmc":
            return self._sampled_log_odds(X)
        mean, variance = self._moments(X)
        z = mean / np.sqrt(1 + variance)  # Equation :eq:`probit-predictive`
        return log_ndtr(z) - log_ndtr(-z)

    def _sampled_log_odds(self, X: Inputs) -> Floats:
        """Average Ψ(f) over the draws, for the less likely class so that no digits are lost."""
        draws, m = np.concatenate(self.draws_), len(self.relevance_)
        log_odds = np.empty(X.shape[0])
        for rows, block in self._kernel_blocks(X):
            for part in batches(len(block), len(draws)):
                scores = block[part] @ draws[:, :m].T + draws[:, m:].sum(axis=1)
                side = np.sign(scores.mean(axis=1))
                tail = ndtr(-side[:, None] * scores).mean(axis=1).clip(np.finfo(float).tiny)
                log_odds[rows][part] = side * (np.log1p(-tail) - np.log(tail))
        return log_odds
