"""Truncated Gaussians, and the generalisation bound that is built on them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, log_ndtr

from sbl.arrays import Floats

# Further below the wall than this many standard deviations, the direct formula for the variance
# cancels to fewer than ten digits, and four terms of its asymptotic series are the better answer.
FAR_TAIL = 40.0


def rho(z: ArrayLike) -> Floats:
    """Return the standard normal density over its CDF, without overflow or underflow.

    It is the slope of ln Ψ(z): close to −z far to the left, and to zero far to the right.
    """
    return np.sqrt(2 / np.pi) / erfcx(-np.asarray(z, dtype=float) / np.sqrt(2))


def truncated_moments(
    mean: ArrayLike, variance: ArrayLike, blur: ArrayLike = 0.0
) -> tuple[Floats, Floats]:
    """Return the mean and variance of a Gaussian variable u, given that u + ε ≥ 0.

    Equation :eq:`ep-tilted-moments`. The arguments broadcast.

    Parameters
    ----------
    mean, variance : array-like
        The moments of u before the condition.
    blur : array-like, default=0
        The variance of the Gaussian noise ε. Zero cuts the density off at u = 0, and one
        multiplies it by the probit likelihood Ψ(u).
    """
    mean, variance, blur = np.asarray(mean), np.asarray(variance), np.asarray(blur)
    total = variance + blur
    z = mean / np.sqrt(total)
    ratio = rho(z)
    excess = ratio + z  # The mean and variance of N(z, 1) cut off at zero.
    spread = 1 - ratio * excess
    if np.any(far := z < -FAR_TAIL):
        t = 1 / np.minimum(z, -FAR_TAIL) ** 2
        excess = np.where(far, np.sqrt(t) * (1 - 2 * t + 10 * t**2 - 74 * t**3), excess)
        spread = np.where(far, t * (1 - 6 * t + 50 * t**2 - 518 * t**3), spread)
    return (
        (blur * z + variance * excess) / np.sqrt(total),
        variance * (blur + variance * spread) / total,
    )


def truncated_kl(weight: ArrayLike, precision: ArrayLike, prior_precision: ArrayLike) -> Floats:
    """Return the KL divergence from one weight's truncated posterior to its half-Gaussian prior.

    Equation :eq:`truncated-kl`. The arguments broadcast; sum the result over independent weights.

    Parameters
    ----------
    weight, precision : array-like
        The mean and the precision of the posterior *before* it is cut off at zero.
    prior_precision : array-like
        The precision α of the prior 2 N(w | 0, 1/α) on w ≥ 0.

    Returns
    -------
    ndarray
        The divergence in nats.
    """
    weight, precision, alpha = map(np.asarray, (weight, precision, prior_precision))
    if not (np.all(precision > 0) and np.all(alpha > 0)):
        raise ValueError("precision and prior_precision must be positive.")
    z = weight * np.sqrt(precision)
    ratio = alpha / precision
    gaussian = (ratio - 1 - np.log(ratio) + alpha * weight**2) / 2
    return gaussian + (1 + ratio) * z * rho(z) / 2 - np.log(2) - log_ndtr(z)


def ramp_loss(margins: ArrayLike, s: float) -> Floats:
    """Return the loss that is 1 at a margin of zero or less and falls straight to 0 at ``s``.

    Equation :eq:`ramp-loss`.
    """
    if not s > 0:
        raise ValueError(f"The margin s must be positive, got {s}.")
    return np.clip(1 - np.asarray(margins) / s, 0, 1)


def rademacher_bound(
    margins: ArrayLike, kl: float, *, s: float, g: float = 1.0, r: float = 2.0, delta: float = 0.05
) -> float:
    """Return Meir and Zhang's upper bound on the error rate of a posterior-averaged classifier.

    Equation :eq:`rademacher-bound`. It holds when the averaged functions lie in [−1, 1], and the
    prior, ``s``, ``g`` and ``r`` are chosen before the data are seen. Above 1 it says nothing.

    Parameters
    ----------
    margins : array-like of shape (N,)
        Label times averaged score, on each training row.
    kl : float
        The divergence from the posterior to the prior, in nats.
    s : float
        The margin at which the ramp loss reaches zero.
    g : float, default=1
        The divergence below which the bound stops improving.
    r : float, default=2
        The ratio between successive divergences in the union bound; above 1.
    delta : float, default=0.05
        The chance, over training sets, that the bound fails.
    """
    if not (kl >= 0 and g > 0 and r > 1 and 0 < delta < 1):
        raise ValueError(
            f"The bound needs kl >= 0, g > 0, r > 1 and 0 < delta < 1; "
            f"got {kl=}, {g=}, {r=}, {delta=}."
        )
    losses = ramp_loss(margins, s)
    budget = r * max(kl, g)
    complexity = 2 / s * np.sqrt(2 * budget / losses.size)
    union = np.log(np.log(r * budget / g) / np.log(r))
    confidence = np.sqrt((union + np.log(1 / delta) / 2) / losses.size)
    return float(losses.mean() + complexity + confidence)
