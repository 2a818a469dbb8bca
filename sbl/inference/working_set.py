"""Greedy moves among a few columns, at a cost that does not depend on the number of rows."""

import numpy as np
from scipy.linalg import blas

from sbl.arrays import Floats, Indices
from sbl.inference.active_set import ActiveSet, settle
from sbl.inference.dictionary import MAX_BIAS_PRECISION, Dictionary
from sbl.inference.laplace import precision_floor
from sbl.inference.moves import best_moves, first_best


class WorkingSet:
    def __init__(self, dictionary: Dictionary, model: ActiveSet, shortlist: Indices) -> None:
        self.dictionary, self.model = dictionary, model
        posterior = model.posterior
        self.indices = np.append(model.indices, shortlist)
        self.new = new = dictionary.columns(shortlist)
        weighted = new * posterior.curvature[:, None]
        self.cross = cross = model.design.T @ weighted
        self.gram = new.T @ weighted
        m, k = cross.shape
        whitened = posterior.whitener @ cross
        table = np.empty((m + k, m + k + 1), order="F")
        table[:m, :m] = -posterior.covariance
        table[:m, m:-1] = posterior.whitener.T @ whitened
        table[m:, :m] = table[:m, m:-1].T
        table[m:, m:-1] = self.gram - whitened.T @ whitened
        step = posterior.whitener @ (
            posterior.slope @ model.design - posterior.alpha * posterior.mean
        )
        table[:m, -1] = posterior.mean + step @ posterior.whitener
        table[m:, -1] = posterior.slope @ new - step @ whitened
        self.table = table
        self.alpha = np.append(posterior.alpha, np.zeros(k))
        self.scale = np.append(posterior.alpha, np.ones(k))
        self.variance = np.append(1 / posterior.alpha, np.zeros(k))
        self.least_variance = (self.indices == dictionary.n_rows) / MAX_BIAS_PRECISION
        self.most_variance = 1 / np.append(
            precision_floor(model.design, model.likelihood), precision_floor(new, model.likelihood)
        )
        self.constrained = dictionary.constrained[self.indices]

    def move(self, i: int, variance: float) -> None:
        table = self.table
        row = table[i].copy()
        pivot = row[i]
        alpha = 1 / variance if variance else 0.0
        if not self.variance[i]:
            pivot += alpha
            blas.dger(-1 / pivot, row[:-1], row, a=table, overwrite_a=True)
            row /= pivot
            row[i] = -1 / pivot
            table[i], table[:, i] = row, row[:-1]
        elif not variance:
            blas.dger(-1 / pivot, row[:-1], row, a=table, overwrite_a=True)
            row /= -pivot
            row[i] = -1 / pivot - self.alpha[i]
            table[i], table[:, i] = row, row[:-1]
        else:
            step = alpha - self.alpha[i]
            blas.dger(step / (1 - step * pivot), row[:-1], row, a=table, overwrite_a=True)
        self.alpha[i], self.scale[i], self.variance[i] = alpha, alpha or 1.0, variance

    def gains(self, room: int = 1) -> tuple[Floats, Floats]:
        border = self.table[:, -1]
        S = self.alpha + self.scale**2 * self.table.diagonal()
        most = self.most_variance
        if self.dictionary.constrained[0]:
            most = np.where(self.constrained & (border < 0), 0.0, most)
        if room <= 0:
            most = np.where(self.variance > 0, most, 0.0)
        return best_moves(
            S, self.scale * border, self.least_variance - self.variance, most - self.variance
        )

    def improve(self, thresholds: Floats, max_moves: int, room: int) -> tuple[float, int]:
        total, n_moves = 0.0, 0
        signed = self.dictionary.constrained[0]
        while True:
            change, gains = self.gains(room)
            if (
                signed
                and (bad := self.constrained & (self.table[:, -1] < 0) & (self.variance > 0)).any()
            ):
                i = first_best(np.where(bad, gains, -np.inf))
                self.most_variance[i] = 0
            else:
                i = first_best(gains * (gains > thresholds))
                if n_moves >= max_moves or not gains[i] > thresholds[i]:
                    return total, n_moves
            total += gains[i]
            n_moves += 1
            new = self.variance[i] + change[i]
            room -= int(new > 0) - int(self.variance[i] > 0)
            self.move(i, new)

    def settled(self, tol: float) -> ActiveSet:
        model = self.model
        kept = self.variance > 0
        m = len(model.indices)
        design = np.concatenate([model.design.T[kept[:m]], self.new.T[kept[m:]]]).T
        weights = self.table[kept, -1]
        likelihood, gram = model.likelihood, None
        if likelihood.noise_variance is not None:
            determined = np.sum(1 + self.alpha[kept] * self.table.diagonal()[kept])
            likelihood = likelihood.reestimated(design @ weights, determined)
            gram = np.block([[model.posterior.gram, self.cross], [self.cross.T, self.gram]])[
                np.ix_(kept, kept)
            ]
            gram *= likelihood.max_curvature / model.likelihood.max_curvature
        return settle(
            self.dictionary,
            likelihood,
            self.indices[kept],
            self.alpha[kept],
            weights,
            design=design,
            gram=gram,
            tol=tol,
        )
