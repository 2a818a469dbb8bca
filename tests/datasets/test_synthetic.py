import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sbl import datasets

CLASSIFICATION = [datasets.make_ripley, datasets.make_checkerboard, datasets.make_mostly_linear]


def test_sinc_is_sin_x_over_x():
    assert_allclose(datasets.sinc([0, 1, -4]), [1, np.sin(1), np.sin(4) / 4])


def test_make_sinc_has_equispaced_inputs_and_the_stated_noise():
    X, t = datasets.make_sinc(20_001, noise_std=0.3)
    assert_allclose(X, np.arange(-10_000, 10_001)[:, None] / 1000, atol=1e-12)
    assert np.std(t - datasets.sinc(X[:, 0])) == pytest.approx(0.3, rel=0.02)


@pytest.mark.parametrize("make", [datasets.make_sinc, *CLASSIFICATION])
def test_the_seed_decides_the_sample(make):
    assert_array_equal(make(50, random_state=3)[1], make(50, random_state=3)[1])
    assert not np.array_equal(make(50, random_state=3)[1], make(50, random_state=4)[1])


@pytest.mark.parametrize("make", CLASSIFICATION)
def test_two_features_and_signed_labels(make):
    X, y = make(101)
    assert X.shape == (101, 2)
    assert set(y) == {-1, 1}


def test_ripley_bayes_rule_attains_the_bayes_error_and_is_calibrated():
    X, y = datasets.make_ripley(200_000)
    probability = datasets.ripley_probability(X)
    error = np.mean((probability > 0.5) != (y > 0))
    assert error == pytest.approx(datasets.ripley_bayes_error(), abs=0.002)
    band = (probability > 0.6) & (probability < 0.8)
    assert np.mean(y[band] > 0) == pytest.approx(probability[band].mean(), abs=0.015)


def test_checkerboard_colours_alternate():
    X, y = datasets.make_checkerboard()
    assert_array_equal(y, np.sign(np.sin(np.pi * X).prod(axis=1)))


def test_mostly_linear_departs_from_its_line_only_at_the_bump():
    X, y = datasets.make_mostly_linear(5000, noise_std=0)
    departs = y != np.sign(X[:, 1] - X[:, 0] / 2)
    assert 0.04 < departs.mean() < 0.08
    assert np.all(np.abs(X[departs, 0] + 0.5) < 1.2)
