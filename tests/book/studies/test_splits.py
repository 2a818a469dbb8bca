import numpy as np
import pytest

from sbl.book.studies import split


@pytest.mark.parametrize(("name", "sizes"), [("cancer", (132, 131)), ("heart", (135, 135))])
def test_sizes_are_the_lectures(name, sizes):
    data = split(name, 0)
    assert (len(data.y_train), len(data.y_test)) == sizes


def test_scaling_sees_the_training_rows_only():
    data = split("heart", 3, rows=50)
    assert data.X_train.mean(axis=0) == pytest.approx(0, abs=1e-12)
    assert data.X_train.std(axis=0) == pytest.approx(1)
    assert np.abs(data.X_test.mean(axis=0)).max() > 0.05


def test_no_row_is_in_both_halves():
    data = split("heart", 1)
    assert len(np.unique(np.vstack([data.X_train, data.X_test]), axis=0)) == 270


def test_adult_has_one_hold_out_for_every_seed_and_size():
    whole, part = split("adult", 0), split("adult", 1, rows=1000)
    assert (len(whole.y_train), len(part.y_train), len(whole.y_test)) == (26000, 1000, 6561)
    assert np.array_equal(whole.y_test, part.y_test)
