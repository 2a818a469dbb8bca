"""The probabilistic classification vector machine."""

from dataclasses import replace
from typing import Any

import numpy as np

from sbl.arrays import Floats
from sbl.inference.dictionary import Dictionary
from sbl.inference.likelihoods import Bernoulli
from sbl.inference.orthant import truncation_correction
from sbl.inference.solution import Solution
from sbl.models.sparse_bayes import SparseBayesClassifier
from sbl.models.validation import check_choice


class PCVM(SparseBayesClassifier):
    """The probabilistic classification vector machine: no vector votes against its own label.

    It is :class:`RVC` with each prior cut off at zero, so every entry of ``dual_coef_`` has the
    sign of its row's label.

    Parameters
    ----------
    kernel, gamma, degree, coef0, fit_intercept, tol, max_iter, max_vectors, exhaustive
        As in :class:`RVC`, and so are `verbose` and `random_state`.
    inference : {"laplace"}, default="laplace"
        How the posterior is approximated.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. A positive score favours ``classes_[1]``.
    relevance_, relevance_vectors_, dual_coef_, weight_precision_, intercept_, covariance_
        As in :class:`RVR`, and so are ``intercept_precision_``, ``gamma_``, ``n_iter_`` and
        ``converged_``.
    log_evidence_ : float
        Laplace's approximation to the log probability of the labels, under the truncated prior.
    estimators_ : list
        With more than two classes, a binary model for each class against the rest. The weights
        and the evidence are then theirs; ``relevance_`` lists the rows that any of them kept.
    """

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        fit_intercept: bool = True,
        inference: str = "laplace",
        tol: float = 0.05,
        max_iter: int = 10_000,
        max_vectors: int = 1000,
        exhaustive: bool = False,
        verbose: bool | int = False,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.inference = inference
        self.tol = tol
        self.max_iter = max_iter
        self.max_vectors = max_vectors
        self.exhaustive = exhaustive
        self.verbose = verbose
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.inference, "inference", ("laplace",))

    def _fit_binary(self, X: Floats, labels: Floats) -> None:
        dictionary = self._dictionary(X, signs=labels)
        self._keep(dictionary, self._laplace(dictionary, labels))

    def _laplace(self, dictionary: Dictionary, labels: Floats) -> Solution:
        solution = self._solve(dictionary, Bernoulli(labels), "sequential")
        cut = dictionary.constrained[solution.active]
        extra = truncation_correction(solution.mean[cut], solution.covariance[np.ix_(cut, cut)])
        return replace(solution, log_evidence=solution.log_evidence + extra)
