"""The whole path, with real kernels: refresh a notebook, spoil it, and watch nbval fail."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from sbl.book import refresh
from sbl.book.build import ROOT

ONE_PERCENT_HIGH = """
import numpy
from matplotlib.lines import Line2D
set_ydata = Line2D.set_ydata
Line2D.set_ydata = lambda line, y: set_ydata(line, 1.01 * numpy.asarray(y))
"""
FONTS_ARE_SCANNED = """
import os, pathlib
assert list(pathlib.Path(os.environ["MPLCONFIGDIR"]).glob("fontlist*"))
"""
SETUP = """
import os, pathlib
from sbl.book import glue, records, show, slider, subplots
records.FOLDER = pathlib.Path.cwd()
k = float(os.environ.get("K", 1))
def draw(height):
    figure, ax = subplots(figsize=(2, 2))
    ax.plot([0, height], color="red" if k > 1 else "blue")
    return figure
"""
CELLS = {
    "setup": SETUP,
    "recoloured": "slider('moving', draw, [1, 2], label='h', caption='c', alt='a')",
    "printed": "print(f'{k:.2f}')",
    "glued": "glue('number', k, '.2f')",
    "curve": "show(draw(k), 'curve', caption='c', alt='a')",
    "unrecorded": "show(draw(1), 'unrecorded', caption='c', alt='a')",
}


def nbval(path, **variables):
    """Run plain `pytest --nbval`, with nothing inherited from this run."""
    shutil.copy(ROOT / "conftest.py", path.parent)
    env = {key: value for key, value in os.environ.items() if not key.startswith(("SBL_R", "PYT"))}
    command = [sys.executable, "-Xutf8", "-m", "pytest", "--nbval", "-v", path.name]
    return subprocess.run(
        command, cwd=path.parent, env=env | variables, capture_output=True, encoding="utf-8"
    )


def write(path, *sources):
    nbformat.write(new_notebook(cells=list(map(new_code_cell, sources))), path)
    return path


def chapter_one_up_to(figure):
    notebook = nbformat.read(ROOT / "book/01-least-squares.ipynb", as_version=4)
    [last] = [n for n, cell in enumerate(notebook.cells) if f'"{figure}"' in cell.source]
    del notebook.cells[last + 1 :]
    return notebook


def test_refresh_is_repeatable_and_nbval_catches_each_change(folder):
    path = write(folder / "chapter.ipynb", *CELLS.values())
    refresh.main([path])
    first = {file: file.read_bytes() for file in folder.iterdir()}
    refresh.main([path])
    assert {file: file.read_bytes() for file in folder.iterdir()} == first

    (folder / "unrecorded.json").unlink()
    report = nbval(path, K="1.01").stdout
    passed = [name for n, name in enumerate(CELLS) if f"Cell {n} PASSED" in report]
    assert passed == ["setup", "recoloured"]
    assert "4 failed" in report
    assert "figure 'curve' differs" in report
    assert "unrecorded.json is missing" in report


def test_chapter_one_fails_with_every_curve_one_percent_high(tmp_path):
    notebook = chapter_one_up_to("sinc-least-squares")
    notebook.cells.insert(0, new_code_cell(ONE_PERCENT_HIGH))
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    result = nbval(tmp_path / "chapter.ipynb")
    assert result.returncode == 1
    assert "figure 'sinc-least-squares' differs" in result.stdout


def test_a_chapter_passes_with_a_readers_own_settings(tmp_path):
    """A matplotlibrc, no font cache, and a kernel that an editor has renamed."""
    settings = tmp_path / "matplotlib"
    settings.mkdir()
    (settings / "matplotlibrc").write_text("axes.xmargin: 0\naxes.autolimit_mode: round_numbers")
    notebook = chapter_one_up_to("nine-bumps")
    notebook.metadata.kernelspec.name = "renamed-by-an-editor"
    notebook.cells.insert(0, new_code_cell(FONTS_ARE_SCANNED))
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    result = nbval(tmp_path / "chapter.ipynb", MPLCONFIGDIR=str(settings))
    assert result.returncode == 0, result.stdout


def test_a_failed_refresh_leaves_the_notebook_alone(folder):
    path = write(folder / "chapter.ipynb", "print(1)", "1 / 0")
    before = path.read_bytes()
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        refresh.main([path])
    assert path.read_bytes() == before


def test_refresh_deletes_only_what_its_chapter_stopped_making(folder):
    path = folder / "chapter.ipynb"
    output = nbformat.v4.new_output("display_data", {}, metadata={"sbl": {"id": "dropped"}})
    nbformat.write(new_notebook(cells=[new_code_cell("pass", outputs=[output])]), path)
    for name in ("dropped.json", "dropped.png", "another.json"):
        (folder / name).touch()
    refresh.main([path])
    assert [file.name for file in refresh.orphans(folder)] == ["another.json"]
