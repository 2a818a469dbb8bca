"""A figure's record catches a 1% error in anything drawn, and lets rounding pass."""

import numpy as np
import pytest
from matplotlib.artist import Artist

from sbl.book import records, show, slider, subplots
from sbl.book.records import RecordMismatch

x = np.linspace(0.1, 3, 40)
wave = np.sin(x) + 0.2
bowl = np.add.outer(x**2, x**2)

DRAWINGS = {
    "line": lambda ax, k: ax.plot(x, k * wave),
    "long line": lambda ax, k: ax.plot(k * np.sin(np.arange(100_000))),
    "small line beside a large one": lambda ax, k: ax.plot(x, 100 * wave, x, k * wave),
    "last of many lines": lambda ax, k: ax.plot(x, np.outer(wave, [*range(1, 60), k])),
    "line in a narrow view": lambda ax, k: (
        ax.plot([0, 1, 2], [k, 0, 1e9]),
        ax.set_ylim(-2, 2),
    ),
    "foot of a log axis": lambda ax, k: ax.semilogy([1, 1e-3, k * 1e-8]),
    "line with gaps": lambda ax, k: ax.plot([k, np.nan, 0, np.inf]),
    "level": lambda ax, k: ax.axhline(2 * k),
    "points": lambda ax, k: ax.scatter(x, k * wave),
    "point colours": lambda ax, k: ax.scatter(x, wave, c=k * wave),
    "band": lambda ax, k: ax.fill_between(x, 0, k * wave),
    "bars": lambda ax, k: ax.bar(x, k * wave),
    "error bars": lambda ax, k: ax.errorbar(x, wave, k * wave),
    "image": lambda ax, k: ax.imshow(k * bowl),
    "mesh": lambda ax, k: ax.pcolormesh(k * bowl),
    "contours": lambda ax, k: ax.contour(x, x, k * bowl, [4, 8]),
    "filled contours": lambda ax, k: ax.contourf(x, x, k * bowl, [0, 4, 8]),
    "arrows": lambda ax, k: ax.quiver(x, x, wave, k * wave),
    "note": lambda ax, k: ax.annotate("here", (0.5, 0.5 * k), (0, 0), arrowprops={}),
    "inset": lambda ax, k: ax.inset_axes((0.5, 0.5, 0.4, 0.4)).plot(k * wave),
    "twin": lambda ax, k: ax.twinx().plot(k * wave),
    "surface": lambda ax, k: ax.figure.add_subplot(projection="3d").plot_surface(x, x, k * bowl),
}


def draw(drawing, k=1.0):
    figure, ax = subplots(figsize=(2, 2), layout="none")
    drawing(ax, k)
    return figure


def present(drawing, k=1.0):
    show(draw(drawing, k), "example", caption="A caption.", alt="A picture.")


@pytest.mark.parametrize("name", DRAWINGS)
def test_one_percent_fails_and_rounding_passes(name, store):
    store(present, DRAWINGS[name])
    present(DRAWINGS[name], 1 + 1e-7)
    with pytest.raises(RecordMismatch, match="figure 'example'"):
        present(DRAWINGS[name], 1.01)


def test_a_mismatch_names_the_series_and_the_size(store):
    def fit(ax, k):
        ax.plot([0, 1], [0, 2 * k], label="fit")

    store(present, fit)
    with pytest.raises(RecordMismatch, match=r"line 'fit', y is off by 0.02 \(2.02 against 2\)"):
        present(fit, 1.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda ax: ax.set_xlabel("other", labelpad=-20),
        lambda ax: ax.set_title("other"),
        lambda ax: ax.set_yscale("log"),
        lambda ax: ax.set_xticks([1, 2], ["a", "b"]),
        lambda ax: ax.plot(x, wave),
        lambda ax: ax.lines[0].remove(),
        lambda ax: ax.lines[0].set_visible(False),
        lambda ax: ax.lines[0].set_data(x[:-1], wave[:-1]),
        lambda ax: ax.figure.suptitle("other"),
    ],
)
def test_changed_words_and_series_fail(change, store):
    store(present, DRAWINGS["line"])
    with pytest.raises(RecordMismatch):
        present(lambda ax, k: (DRAWINGS["line"](ax, k), change(ax)))


def test_round_off_about_zero_passes(store):
    def residual(ax, k):
        ax.plot(x, wave, x, k * 1e-15 * wave)

    store(present, residual)
    present(residual, -3.0)


def test_a_reader_gets_one_line_and_no_error(store, monkeypatch):
    store(present, DRAWINGS["line"])
    notes = []
    monkeypatch.delenv("SBL_RECORDS")
    monkeypatch.setattr(records, "display", lambda data, raw: notes.append(data["text/plain"]))
    present(DRAWINGS["line"])
    assert notes == []
    present(DRAWINGS["line"], 2.0)
    [note] = notes
    assert "'example' differs" in note
    assert "\n" not in note


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "is missing"), ("<<<<<<<", "cannot be read"), ('{"format": 2}', "has format 2")],
)
def test_a_missing_or_unreadable_record_fails(text, cause, folder):
    if text:
        (folder / "example.json").write_text(text)
    with pytest.raises(RecordMismatch, match=cause):
        present(DRAWINGS["line"])


def test_rounding_does_not_rewrite_a_record(store, folder):
    store(present, DRAWINGS["line"])
    before = (folder / "example.json").read_bytes()
    store(present, DRAWINGS["line"], 1 + 2e-5)
    assert (folder / "example.json").read_bytes() == before
    store(present, DRAWINGS["line"], 1.01)
    present(DRAWINGS["line"], 1.01)


def test_an_unknown_artist_is_an_error(folder):
    with pytest.raises(TypeError, match="Artist cannot be recorded"):
        present(lambda ax, k: ax.add_artist(Artist()))


def test_a_record_past_the_limit_is_refused(store, monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", 500)
    with pytest.raises(ValueError, match="the limit is 500"):
        store(present, DRAWINGS["line"])


def test_an_id_cannot_be_a_path(store):
    with pytest.raises(ValueError, match="lower-case words"):
        store(show, draw(DRAWINGS["line"]), "../example", caption="A caption.", alt="A picture.")


def test_every_frame_of_a_slider_is_checked(store):
    def move(last):
        def frame(value):
            return draw(DRAWINGS["line"], last if value == 3 else value)

        slider("example", frame, [1, 2, 3], label="k", caption="A caption.", alt="A picture.")

    store(move, 3)
    move(3)
    with pytest.raises(RecordMismatch, match="frame 3, panel 1, line 1, y"):
        move(3.03)
