import numpy as np
import pytest

from sbl.datasets import BENCHMARKS, load, load_table

# Rows, dimension and percentage positive, from the lecture (Titanic's share and Adult aside).
EXPECTED = {
    "abalone": (4177, 8, 50.18),
    "banana": (5300, 2, 44.83),
    "cancer": (263, 9, 29.28),
    "diabetics": (768, 8, 34.90),
    "german": (1000, 20, 30.00),
    "heart": (270, 13, 44.44),
    "image": (2086, 18, 56.95),
    "ringnorm": (7400, 20, 49.51),
    "splice": (2991, 60, 44.93),
    "thyroid": (215, 5, 30.23),
    "titanic": (2201, 3, 32.30),
    "twonorm": (7400, 20, 50.04),
    "waveform": (5000, 21, 32.94),
    "adult": (32561, 108, 24.08),
}


@pytest.mark.parametrize("name", [*BENCHMARKS, "adult"])
def test_rows_dimension_and_class_share(name):
    X, y = load(name)
    assert (*X.shape, round(100 * np.mean(y == 1), 2)) == EXPECTED[name]
    assert set(y) == {-1, 1}
    assert X.dtype == np.float64
    assert np.all(np.ptp(X, axis=0) > 0)


def test_heart_has_its_decimal_point_back():
    assert load("heart")[0][:3, 9].tolist() == [2.4, 1.6, 0.3]


def test_generated_sets_have_breimans_moments():
    X, y = load("ringnorm")
    assert X[y == 1].std() == pytest.approx(2, abs=0.02)
    assert X[y == -1].mean() == pytest.approx(2 / np.sqrt(20), abs=0.02)
    X, y = load("waveform")
    assert X[y == 1].mean(axis=0)[[0, 6, 10, 14]] == pytest.approx([0, 4, 4, 1], abs=0.1)


def test_a_table_keeps_its_words_and_numbers():
    table = load_table("adult")
    assert (table["age"][0], table["workclass"][0]) == (39, "State-gov")
    assert load_table("abalone")["rings"][0] == 15


@pytest.mark.parametrize("loader", [load, load_table])
def test_an_unknown_name_lists_the_known_ones(loader):
    with pytest.raises(ValueError, match=r"Unknown .* 'Iris'.*abalone.*adult"):
        loader("Iris")
