import numpy as np
import pytest
from scipy import integrate, special, stats

from sbl.theory import rademacher_bound, ramp_loss, rho, truncated_kl, truncated_moments


def test_rho_is_density_over_cdf_and_survives_the_tails():
    z = np.linspace(-30, 30, 61)
    np.testing.assert_allclose(rho(z), stats.norm.pdf(z) / stats.norm.cdf(z), rtol=1e-11)
    np.testing.assert_allclose(rho([-1e9, 1e9]), [1e9, 0])


@pytest.mark.parametrize("blur", [0.0, 1.0])
@pytest.mark.parametrize(("mean", "variance"), [(0, 1), (1.5, 0.3), (-2, 4), (-6, 0.8)])
def test_moments_agree_with_quadrature(mean, variance, blur):
    u = np.linspace(-20 * blur, 20, 200_001)
    density = stats.norm.pdf(u, mean, np.sqrt(variance)) * (special.ndtr(u) if blur else 1)
    mass, first, second = (integrate.simpson(density * u**k, x=u) for k in range(3))
    expected = first / mass, second / mass - (first / mass) ** 2
    np.testing.assert_allclose(truncated_moments(mean, variance, blur), expected, rtol=1e-8)


@pytest.mark.parametrize("depth", [20, 39.9, 40.1, 1e3, 1e8])
def test_moments_keep_their_digits_far_behind_the_wall(depth):
    u = np.linspace(0, 50 / depth, 20_001)
    density = np.exp(-depth * u - u**2 / 2)
    mass, first, second = (integrate.simpson(density * u**k, x=u) for k in range(3))
    expected = first / mass, second / mass - (first / mass) ** 2
    np.testing.assert_allclose(truncated_moments(-depth, 1.0), expected, rtol=1e-8)


def test_kl_agrees_with_quadrature():
    rng = np.random.default_rng(0)
    for weight, precision, alpha in rng.uniform([-2, 0.1, 0.1], [4, 9, 3], (20, 3)):
        sd = precision**-0.5
        posterior = stats.truncnorm(-weight / sd, np.inf, weight, sd)
        w = np.linspace(0, max(weight, 0) + 10 * sd, 4001)
        log_ratio = posterior.logpdf(w) - stats.halfnorm.logpdf(w, scale=alpha**-0.5)
        expected = integrate.simpson(posterior.pdf(w) * log_ratio, x=w)
        assert truncated_kl(weight, precision, alpha) == pytest.approx(expected, abs=1e-7)


def test_kl_vanishes_at_the_prior_and_needs_positive_precisions():
    assert truncated_kl(0, 0.5, 0.5) == pytest.approx(0, abs=1e-15)
    with pytest.raises(ValueError, match="positive"):
        truncated_kl(1, [1, 0], 0.5)


def test_bound_equals_a_case_worked_on_paper():
    margins = np.tile([-1, 0.25, 0.5, 1], 100)
    np.testing.assert_allclose(ramp_loss(margins[:4], 0.5), [1, 0.5, 0, 0])
    # With KL = 4 the budget is 8, and log₂(2 × 8 / 1) = 4.
    expected = 0.375 + 4 * 0.2 + np.sqrt(np.log(4) + 1) / 20
    assert rademacher_bound(margins, 4, s=0.5, delta=np.exp(-2)) == pytest.approx(expected)


def test_bound_stops_improving_below_g():
    low, at, above = (rademacher_bound(np.ones(50), kl, s=1, g=3) for kl in (0, 3, 4))
    assert low == at < above


@pytest.mark.parametrize("bad", [{"r": 1}, {"g": 0}, {"delta": 1}, {"s": 0}, {"kl": np.nan}])
def test_bound_refuses_arguments_outside_the_theorem(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        rademacher_bound([1.0], **{"kl": 1, "s": 1} | bad)
