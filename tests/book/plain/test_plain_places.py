"""A link between notebooks names the cell that starts at its place."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from sbl.book.plain.links import anchor
from sbl.book.plain.places import serialise

PROSE = f"""{anchor("top")}

# Squares

{anchor("unlinked")}Multiply.

{anchor("section")}

{anchor("sbl.term")}

## Cubes

{anchor("exercise")}**Exercise.** Multiply again.

- A step

  {anchor("in-a-list")}

{anchor("figure")}"""


def link_to(*names):
    """Return the cells of the target, and the fragments that the links to it end up with."""
    links = new_markdown_cell(" ".join(f"[see](target.ipynb#{name})" for name in names))
    target = new_notebook(cells=[new_markdown_cell(PROSE), new_code_cell("draw()")])
    files = serialise({"target.ipynb": target, "source.ipynb": new_notebook(cells=[links])})
    target, source = (nbformat.reads(content, 4) for content in files.values())
    return target.cells, re.findall(r"#([^)]+)", source.cells[0].source)


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("top", "# Squares"),
        ("section", "## Cubes"),
        ("sbl.term", "## Cubes"),
        ("exercise", "**Exercise.**"),
        ("figure", "draw()"),
    ],
)
def test_the_cell_opens_with_the_place(name, opening):
    cells, [fragment, *_] = link_to(name, "top", "section", "sbl.term", "exercise", "figure")
    [cell] = [cell for cell in cells if fragment == f"cell-id={cell.id}"]
    assert re.sub("<.*?>", "", cell.source).strip().startswith(opening)


def test_the_prose_is_cut_only_where_a_link_leads_and_loses_nothing():
    (*prose, _), _ = link_to("top", "section", "sbl.term", "figure")
    assert len(prose) == 2
    assert "\n\n".join(cell.source for cell in prose) == PROSE


def test_a_list_stays_whole():
    cells, fragments = link_to("in-a-list")
    assert (cells[0].source, fragments) == (PROSE, ["in-a-list"])
