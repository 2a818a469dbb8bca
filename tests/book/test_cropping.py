"""A marker outside its axes and words outside the picture are caught, and sound figures pass."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.transforms import ScaledTranslation

from sbl.book import cropping, figures, records, show, slider, subplots
from sbl.book.cropping import CroppedFigure

LONG = "far too many words " * 5
WORDS = {"caption": "A caption.", "alt": "A picture."}


def graze_the_top(ax):
    """Lift the title until one point of it is cut off, which is enough to spoil its letters."""
    lifted = ax.figure.transFigure + ScaledTranslation(0, 1 / 72, ax.figure.dpi_scale_trans)
    ax.set_title("Three paths", y=1, va="top", in_layout=False).set_transform(lifted)


MARKERS = {
    "left": lambda ax: ax.plot([-0.02, 0.5], [0.5, 0.5], "o"),
    "above, on a curve": lambda ax: ax.plot([0.2, 0.8], [0.5, 9], "o-"),
    "scattered": lambda ax: ax.scatter([0.5, 1.1], [0.5, 0.5]),
    "with an error bar": lambda ax: ax.errorbar(0.5, -1, 0.1, fmt="o"),
    "marked point": lambda ax: ax.plot([0.5, 2], [0.5, 2], "o-", markevery=[1]),
    "in an inset": lambda ax: ax.inset_axes((0.5, 0.5, 0.4, 0.4), ylim=(0, 1)).plot(2, "o"),
    "zero on a log axis": lambda ax: (ax.set(ylim=(0.1, 1), yscale="log"), ax.plot(0.5, 0, "o")),
}
CLIPPED = {
    "title": lambda ax: ax.set_title(LONG),
    "left title": lambda ax: ax.set_title(LONG, loc="left"),
    "top of a title": graze_the_top,
    "figure's title": lambda ax: ax.figure.suptitle(LONG),
    "x label": lambda ax: ax.set_xlabel(LONG),
    "y label": lambda ax: ax.set_ylabel(LONG),
    "note": lambda ax: ax.text(0.5, 0.5, LONG, in_layout=False),
    "legend": lambda ax: ax.legend(ax.plot([]), [LONG]).set_in_layout(False),
    "figure's legend": lambda ax: ax.figure.legend(ax.plot([]), [LONG], loc="upper center"),
}
SOUND = {
    "markers on the edge": lambda ax: ax.plot([0, 1], [1, 0], "o"),
    "a curve that leaves": lambda ax: ax.plot([0, 1], [0, 9]),
    "an unmarked point": lambda ax: ax.plot([0.5, 2], [0.5, 2], "o-", markevery=2),
    "gaps": lambda ax: ax.plot([0.2, 0.5, 0.8], [np.nan, 0.5, np.inf], "o"),
    "no points": lambda ax: (ax.plot([], [], "o"), ax.scatter([], [])),
    "hidden": lambda ax: (ax.plot(2, 2, "o", visible=False), ax.set_title(LONG, visible=False)),
    "unclipped": lambda ax: ax.plot(1.02, 0.5, "o", clip_on=False),
    "reversed axis": lambda ax: (ax.plot(0.5, 0.5, "o"), ax.invert_yaxis()),
    "no axis": lambda ax: (ax.set_xlabel(LONG), ax.set_axis_off()),
    "legend outside": lambda ax: ax.figure.legend(ax.plot([]), ["a"], loc="outside upper center"),
}


def draw(drawing):
    figure, ax = subplots(figsize=(3, 2))
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[])
    drawing(ax)
    return figure


@pytest.fixture(autouse=True)
def _no_records(monkeypatch):
    monkeypatch.setattr(records, "verify", lambda *arguments: None)


@pytest.mark.parametrize("name", MARKERS)
def test_a_marker_outside_its_axes_is_caught(name):
    with pytest.raises(CroppedFigure, match=r"'example' .* a marker at .* outside panel 1"):
        show(draw(MARKERS[name]), "example", **WORDS)


@pytest.mark.parametrize("name", CLIPPED)
def test_clipped_words_are_caught_even_if_markers_may_be_cropped(name):
    with pytest.raises(CroppedFigure, match="runs off the picture"):
        show(draw(CLIPPED[name]), "example", cropped="Some lie outside.", **WORDS)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_figure_passes(name):
    show(draw(SOUND[name]), "example", **WORDS)


@pytest.mark.parametrize("font", ["DejaVu Sans", "DejaVu Serif", "STIXGeneral"])
@pytest.mark.parametrize("hinting", ["no_hinting", "force_autohint"])
def test_the_font_does_not_decide(font, hinting):
    with plt.rc_context({"font.family": font, "text.hinting": hinting}):
        figure = draw(lambda ax: ax.set(title="Ålpha", xlabel="gap", ylabel="Height"))
        show(figure, "example", **WORDS)


def test_cropping_on_purpose_is_stated_in_the_caption(monkeypatch):
    shown = []
    monkeypatch.setattr(figures, "display", lambda data, **options: shown.append(data))
    words = WORDS | {"cropped": "One lies to the left."}
    show(draw(MARKERS["left"]), "example", **words)
    slider("example", lambda _: draw(MARKERS["left"]), [1], label="k", **words)
    assert shown[1::2] == [{"text/markdown": "A caption. One lies to the left."}] * 2


def frame(height):
    return draw(lambda ax: ax.plot(0.5, height, "o"))


def test_every_frame_of_a_slider_is_watched(store):
    with pytest.raises(CroppedFigure, match=r"at k = 2, a marker at \(0.5, 2\)"):
        store(slider, "example", frame, [0.5, 2, 1], label="k", **WORDS)


def test_a_reader_gets_one_line_and_no_error(monkeypatch):
    notes = []
    monkeypatch.delenv("SBL_RECORDS")
    monkeypatch.setattr(cropping, "display", lambda data, raw: notes.append(data["text/plain"]))
    slider("example", frame, [2, 3], label="k", **WORDS)
    assert notes == [
        "The figure 'example' is cropped: at k = 2, a marker at (0.5, 2) lies outside panel 1 "
        "(and 1 more)."
    ]


def test_the_check_adds_no_draw():
    def count_draws(save):
        figure, draws = frame(0.5), []
        figure.canvas.mpl_connect("draw_event", draws.append)
        save(figure)
        plt.close(figure)
        return len(draws)

    checked = count_draws(lambda figure: show(figure, "example", **WORDS))
    assert checked == count_draws(lambda figure: figures._picture(figure, "png"))
