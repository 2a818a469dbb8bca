"""Fast sequential evidence maximisation."""

import numpy as np

from sbl.inference.active_set import ActiveSet, settle
from sbl.inference.dictionary import Dictionary
from sbl.inference.likelihoods import Likelihood
from sbl.inference.moves import top
from sbl.inference.screening import Screen
from sbl.inference.solution import Report, Solution, silent
from sbl.inference.working_set import WorkingSet
import os

E = lambda k, v: float(os.environ.get(k, v))
FINE, BLOCK, SHORT, MOVES, NT, DROP = (
    E("FINE", 0.2),
    int(E("BLOCK", 256)),
    int(E("SHORT", 16)),
    E("MOVES", 1),
    E("NT", 1e-3),
    E("DROP", 1),
)
STATS = {}


def fit_sequential(
    dictionary: Dictionary,
    likelihood: Likelihood,
    *,
    tol: float = 0.05,
    max_iter: int = 1000,
    max_vectors: int = 1000,
    exhaustive: bool = False,
    seed: int = 0,
    start: Solution | None = None,
    report: Report = silent,
) -> Solution:
    if start is None:
        model = settle(dictionary, likelihood, dictionary.bias, np.ones(len(dictionary.bias)))
    else:
        model = settle(dictionary, likelihood, start.active, start.alpha, start.mean)
    pool = np.random.default_rng(seed).permutation(dictionary.candidates)
    N = dictionary.n_rows
    promise = np.full(N + 1, np.inf)
    thresholds = np.full(N + 1, tol)
    single = dictionary.kernel.function == "rbf" and N >= 1000
    carried = pool[:0]
    position = 0
    stopped_by = "max_iter"
    best = model.posterior.log_evidence
    trust = 1e9
    history = []
    STATS.update(seen=0, moves=0, undone=0, fell=0)
    large = not exhaustive and N > 5000
    for n_iter in range(1, max_iter + 1):
        m = len(model.indices)
        report(n_iter, m, model.posterior.log_evidence)
        room = max_vectors + len(dictionary.bias) - m
        screen = Screen(dictionary, model, single)
        size = max(BLOCK, 2 * m)
        outside = np.ones(N + 1, bool)
        outside[model.indices] = False
        queue = np.roll(pool, -position)
        queue = queue[outside[queue]]
        if np.isfinite(promise[queue]).all():
            queue = queue[top(promise[queue], len(queue))]
        else:
            first = carried[outside[carried]]
            outside[first] = False
            queue = np.append(first, queue[outside[queue]])
        if large:
            queue = queue[: 4 * size]
        found = False
        shortlist = queue[:0]
        for s0 in range(0, len(queue), size):
            block = queue[s0 : s0 + size]
            ratios = screen.ratios(block)
            STATS["seen"] += len(block)
            position += int(np.isinf(promise[block]).sum())
            promise[block] = ratios
            z = np.maximum(ratios, 1)
            gains = 0.5 * (z - 1 - np.log(z))
            hopeful = (gains > thresholds[block]).any()
            if s0 and not hopeful:
                continue
            order = top(
                ratios / np.maximum(1, (thresholds[block] > gains) * thresholds[block] / tol),
                size // 4,
            )
            carried = block[order]
            shortlist = carried[: SHORT + m // 2]
            working = WorkingSet(dictionary, model, shortlist)
            th = thresholds[working.indices]
            if (working.gains(room)[1] > th).any():
                found = True
                break
        single = screen.single
        if not found:
            if likelihood.noise_variance is not None:
                moved = (
                    WorkingSet(dictionary, model, queue[:0]).settled(NT * tol)
                    if m
                    else settle(
                        dictionary,
                        model.likelihood.reestimated(model.posterior.scores, 0),
                        model.indices,
                        model.posterior.alpha,
                    )
                )
                if moved.posterior.log_evidence > model.posterior.log_evidence + tol:
                    model = moved
                    continue
            stopped_by = None if room > 0 else "max_vectors"
            break
        before = working.variance.copy()
        gain, n_moves = working.improve(
            np.where(th > tol, th, FINE * tol), min(trust, MOVES * 2 * len(th)), room
        )
        STATS["moves"] += n_moves
        moved = working.settled(NT * tol)
        evidence = moved.posterior.log_evidence
        if evidence < model.posterior.log_evidence - DROP:
            STATS["undone"] += 1
            trust = max(n_moves // 4, 1)
            if n_moves <= 2 or trust == 1:
                changed = working.indices[working.variance != before]
                thresholds[changed] *= 4
            continue
        trust = min(2 * trust, 1e9)
        if evidence < best + FINE * tol:
            STATS["fell"] += 1
            thresholds[working.indices[working.variance != before]] *= 1.5
        best = max(best, evidence)
        model = moved
        history.append(best)
        if large and len(history) > 4 and best - history[-5] < 1e-4 * N:
            stopped_by = None
            break
    model = settle(
        dictionary,
        model.likelihood,
        model.indices,
        model.posterior.alpha,
        model.posterior.mean,
        design=model.design,
        gram=model.posterior.gram,
    )
    return model.solution(n_iter, stopped_by)
