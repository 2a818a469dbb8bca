"""Read what a figure plots out of its Matplotlib artists.

Pixels differ more between Matplotlib releases than a 1% error makes them differ, so a figure is
compared by its numbers and words. Colours and line styles are left out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import collections, patches
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.quiver import Quiver
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from mpl_toolkits.mplot3d import art3d

from sbl.arrays import Floats

# Later unlabelled artists of a kind share one name, so that a hundred bars make a small record.
NUMBERED_ARTISTS = 8
# On a linear axis, a series this much smaller than the view is a flat line at zero.
INVISIBLE = 1e-4
# On a logarithmic axis, values this much smaller than the largest are round-off.
ROUND_OFF = 1e-10


@dataclass
class Series:
    """Plotted values, and for each the size against which a difference in it is judged."""

    values: Floats
    scale: Floats


Reading = Iterator[tuple[str, Series | str]]


def read_figure(figure: Figure) -> Reading:
    """Yield the name and content of everything plotted. Names may repeat."""
    for number, axes in enumerate(figure.axes, 1):
        yield from _read_axes(axes, f"panel {number}")
    rest = [a for a in figure.get_children() if a is not figure.patch and a not in figure.axes]
    yield from _read_artists(rest, None, "figure")


def _read_axes(axes: Any, name: str) -> Reading:
    titles = [axes.get_title(side) for side in ("left", "center", "right")]
    yield from ((f"{name}, title", title) for title in titles if title)
    for letter, axis in axes._axis_map.items():
        yield f"{name}, {letter} axis", f"{axis.get_label_text()} ({axis.get_scale()})"
        yield f"{name}, {letter} limits", _series(axis.get_view_interval(), axis)
        if isinstance(axis.get_major_locator(), FixedLocator):
            yield from ((f"{name}, {letter} ticks", t.get_text()) for t in axis.get_ticklabels())
    legends = [axes.get_legend()] if axes.get_legend() else []
    yield from _read_artists([*axes._children, *legends], axes, name)
    for number, inset in enumerate(axes.child_axes, 1):
        if isinstance(inset, Axes):
            yield from _read_axes(inset, f"{name}, inset {number}")


def _read_artists(artists: list[Artist], axes: Any, name: str) -> Reading:
    seen: Counter[str] = Counter()
    for artist in filter(Artist.get_visible, artists):
        kind, parts = _read_artist(artist)
        seen[kind] += 1
        label = str(artist.get_label() or "_")
        if not label.startswith("_"):
            title = f"{kind} '{label}'"
        elif seen[kind] <= NUMBERED_ARTISTS:
            title = f"{kind} {seen[kind]}"
        else:
            title = f"{kind} {NUMBERED_ARTISTS + 1} onwards"
        for part, content in parts.items():
            axis = axes._axis_map.get(part) if axes else None
            reading = content if isinstance(content, str) else _series(content, axis)
            yield f"{name}, {title}, {part}", reading


def _read_artist(artist: Any) -> tuple[str, dict[str, Any]]:
    """Return an artist's kind and parts. A part named x, y or z lies along that axis."""
    match artist:
        case art3d.Line3D():
            return "line", dict(zip("xyz", artist.get_data_3d(), strict=True))
        case art3d.Path3DCollection():
            return "points", dict(zip("xyz", artist._offsets3d, strict=True))
        case art3d.Poly3DCollection():
            return "surface", dict(zip("xyz", artist._faces.reshape(-1, 3).T, strict=True))
        case Line2D():
            return "line", _xy(artist.get_xydata())
        case ContourSet():
            return "contours", {"levels": artist.levels, **_outlines(artist.get_paths())}
        case Quiver():
            return "arrows", {**_xy(artist.get_offsets()), "u": artist.U, "v": artist.V}
        case collections.PathCollection():
            sizes = {"sizes": artist.get_sizes()}
            return "points", _xy(artist.get_offsets()) | sizes | _colour_values(artist)
        case collections.QuadMesh():
            return "mesh", _xy(artist.get_coordinates()) | _colour_values(artist)
        case collections.PolyCollection() | collections.LineCollection():
            kind = "band" if isinstance(artist, collections.PolyCollection) else "segments"
            corners = [np.empty((0, 2)), *(path.vertices for path in artist.get_paths())]
            return kind, _xy(np.concatenate(corners)) | _colour_values(artist)
        case AxesImage():
            return "image", {"extent": artist.get_extent(), **_colour_values(artist)}
        case patches.FancyArrowPatch():
            return "arrow", _xy(vars(artist)["_posA_posB"])
        case patches.Patch():
            kind = "bar" if isinstance(artist, patches.Rectangle) else "shape"
            return kind, _xy(artist.get_patch_transform().transform(artist.get_path().vertices))
        case Annotation():
            return "note", {"words": artist.get_text(), **_xy(artist.xy)}
        case Text():
            return "text", {"words": artist.get_text()}
        case Legend():
            return "legend", {"words": "; ".join(text.get_text() for text in artist.get_texts())}
    raise TypeError(
        f"A {type(artist).__name__} cannot be recorded: draw it another way, "
        "or add a case for it in sbl/book/artists.py."
    )


def _xy(points: Any) -> dict[str, Any]:
    pairs: Any = np.ma.asarray(points, dtype=float).reshape(-1, 2)
    return {"x": pairs[:, 0], "y": pairs[:, 1]}


def _colour_values(artist: Any) -> dict[str, Any]:
    return {} if artist.get_array() is None else {"values": artist.get_array()}


def _outlines(paths: Sequence[Path]) -> dict[str, Any]:
    """Give each contour's extent, centre and length, which don't depend on how it was traced."""
    landmarks, lengths = [np.empty((0, 2))], []
    for path in paths:
        points = np.asarray(path.vertices)
        drawn = np.asarray(path.codes)[1:] != Path.MOVETO if path.codes is not None else True
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1) * drawn
        lengths.append(steps.sum())
        if steps.sum() > 0:
            centre = np.average((points[1:] + points[:-1]) / 2, axis=0, weights=steps)
            landmarks.append(np.array([points.min(axis=0), centre, points.max(axis=0)]))
    return {**_xy(np.concatenate(landmarks)), "lengths": lengths}


def _series(content: Any, axis: Any) -> Series:
    values: Floats = np.ma.filled(np.ma.asarray(content, dtype=float), np.nan).ravel()
    size = np.where(np.isfinite(values), np.abs(values), 0.0)
    largest = size.max(initial=0.0)
    if axis is None:
        return Series(values, np.full_like(values, largest))
    if axis.get_scale() == "log":
        return Series(values, size + ROUND_OFF * largest)
    # A curve that shoots out of view must not loosen the check of the part that shows.
    low, high = sorted(axis.get_view_interval())
    beyond_view = np.nan_to_num(np.abs(values - np.clip(values, low, high)), posinf=0.0)
    return Series(values, np.clip(largest, INVISIBLE * (high - low), high - low) + beyond_view)
