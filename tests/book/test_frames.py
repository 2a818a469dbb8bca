"""A slider's frames share a layout, against Matplotlib's own layout of each frame."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from sbl.book.frames import SharedLayout


@pytest.fixture(autouse=True)
def constrained():
    with plt.rc_context({"figure.constrained_layout.use": True}):
        yield
    plt.close("all")


def frame(height=1, top=2, title="A title", label="y", heading=None):
    figure, (curve, image) = plt.subplots(1, 2)
    curve.plot([0, 1], [0, height])
    curve.set(ylim=(0, top), title=title, ylabel=label)
    figure.colorbar(image.imshow(height * np.eye(3), vmin=0, vmax=2))
    if heading:
        figure.suptitle(heading)
    return figure


def panels(figure):
    figure.draw_without_rendering()
    return np.array([axes.get_position().bounds for axes in figure.axes])


@pytest.mark.parametrize(
    "change",
    [{"height": 2}, {"top": 20_000}, {"title": "Two\nlines"}, {"label": ""}, {"heading": "All"}],
    ids=str,
)
def test_a_later_frame_has_the_room_that_its_own_layout_would_give(change):
    layout, later = SharedLayout(), frame(**change)
    layout.fix(frame())
    layout.fix(later)
    np.testing.assert_allclose(panels(later), panels(frame(**change)), atol=0.002)


def test_panels_stand_still_when_a_title_changes_its_words():
    layout, frames = SharedLayout(), [frame(title="one"), frame(title=r"$\frac{1}{2}$")]
    for each in frames:
        layout.fix(each)
    np.testing.assert_array_equal(*map(panels, frames))
