"""Scoring many candidate columns against the present model, a tile at a time."""

import numpy as np
from scipy.linalg import lapack

from sbl.arrays import Floats, Indices
from sbl.inference.active_set import ActiveSet
from sbl.inference.dictionary import Dictionary
from sbl.inference.laplace import MIN_RELATIVE_PRECISION
from sbl.kernels import exp_in_place
import os

BUDGET = float(os.environ.get("BUDGET", 0.5))
TILE = 1 << 17


class Screen:
    def __init__(self, dictionary: Dictionary, model: ActiveSet, single: bool) -> None:
        self.dictionary = dictionary
        posterior = model.posterior
        self.single = single
        B, slope, design, whitener = (
            posterior.curvature,
            posterior.slope,
            model.design,
            posterior.whitener,
        )
        self.rows = np.arange(len(B))
        thin = False
        if model.likelihood.noise_variance is None and len(B) >= 1000 and len(model.indices):
            say = slope**2 / B
            ordered = np.sort(say)
            n_dropped = np.searchsorted(np.cumsum(ordered), BUDGET)
            if len(B) // 5 < n_dropped < len(B):
                thin = True
                self.rows = np.flatnonzero(say >= ordered[n_dropped])
                B, slope, design = B[self.rows], slope[self.rows], design[self.rows]
        weighted = design * B[:, None]
        if thin:
            whitener = lapack.dtrtri(
                np.linalg.cholesky(design.T @ weighted + np.diag(posterior.alpha)), lower=True
            )[0]
        basis = weighted @ whitener.T
        slope = slope - basis @ (whitener @ (slope @ design - posterior.alpha * posterior.mean))
        self.probes64 = np.column_stack([basis, slope])
        self.B64 = B
        self.cast()

    def cast(self):
        dtype = np.float32 if self.single else np.float64
        self.probes = self.probes64.astype(dtype, order="C")
        self.B = self.B64.astype(dtype)
        if self.dictionary.kernel.function == "rbf":
            self.right = self.dictionary.factors[1][self.rows].astype(dtype)

    def ratios(self, block: Indices) -> Floats:
        dictionary = self.dictionary
        is_rbf = dictionary.kernel.function == "rbf"
        if is_rbf:
            left = dictionary.factors[0][block].astype(self.B.dtype)
        products = np.zeros((len(block), self.probes.shape[1]))
        norms = np.zeros(len(block))
        height = max(TILE // len(block), 4 * self.probes.shape[1])
        for start in range(0, len(self.rows), height):
            tile = slice(start, start + height)
            k = (
                exp_in_place(left @ self.right[tile].T)
                if is_rbf
                else dictionary.kernel_block(block, self.rows[tile])
            )
            products += k @ self.probes[tile]
            norms += np.square(k, out=k) @ self.B[tile]
        s = norms - np.vecdot(products[:, :-1], products[:, :-1])
        if self.single and np.mean(s < 2e-5 * norms) > 0.05:
            self.single = False
            self.cast()
            return self.ratios(block)
        q = products[:, -1] * dictionary.signs[block]
        q[dictionary.constrained[block] & (q < 0)] = 0
        return (
            q
            * q
            / (
                np.maximum(s, 0)
                + (1e-6 if self.single else MIN_RELATIVE_PRECISION) * norms
                + 1e-100
            )
        )
