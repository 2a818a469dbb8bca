"""Point each link between notebooks at a cell that starts at its place.

JupyterLab finds no anchor in a notebook that it has yet to open, but it does find a cell by its id.
"""

import json
import re
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

LINK = re.compile(r"(?<=\]\()(?P<file>[\w-]+\.ipynb)#(?P<anchor>[\w.-]+)")
ANCHOR = re.compile(r'<a id="([^"]+)"></a>')
#: All the anchors of one place: a paragraph or, at the end of a cell, the next cell.
PLACE = re.compile(rf"^(?:{ANCHOR.pattern}\s*)+", re.M)
LONGEST_ID = 64


def serialise(notebooks: dict[str, NotebookNode]) -> dict[str, bytes]:
    """Return each file's content. Its cells get fixed ids, so an unchanged page keeps its bytes."""
    linked = set(LINK.findall(json.dumps(notebooks)))
    ids: dict[tuple[str, str], str] = {}
    for file, notebook in notebooks.items():
        cells = [*_split(notebook.cells, {anchor for to, anchor in linked if to == file})]
        notebook.cells = [cell for cell, _ in cells]
        for number, (cell, anchors) in enumerate(cells):
            # A name, unlike a number, still leads to its place in a reader's older copy.
            cell.id = anchors[0].replace(".", "-")[-LONGEST_ID:] if anchors else f"cell-{number}"
            ids |= {(file, anchor): cell.id for anchor in anchors}

    def to_cell(link: re.Match[str]) -> str:
        cell = ids.get((link["file"], link["anchor"]))  # An anchor inside a list starts no cell.
        return f"{link['file']}#cell-id={cell}" if cell else link[0]

    texts = {file: LINK.sub(to_cell, nbformat.writes(each)) for file, each in notebooks.items()}
    return {file: f"{text}\n".encode() for file, text in texts.items()}


def _split(cells: list[NotebookNode], wanted: set[str]) -> Iterator[tuple[NotebookNode, list[str]]]:
    """Cut the cells at the wanted anchors, and yield each part with those that lead to it."""
    anchors: list[str] = []
    for cell in cells:
        if cell.cell_type != "markdown":
            yield cell, anchors
            anchors = []
            continue
        text, start, of_next_cell = cell.source, 0, []
        for place in PLACE.finditer(text):
            names = [name for name in ANCHOR.findall(place[0]) if name in wanted]
            if place.end() == len(text):
                of_next_cell = names
            elif names and place.start() > 0:
                yield new_markdown_cell(text[start : place.start()].rstrip()), anchors
                start, anchors = place.start(), names
            else:
                anchors += names
        yield new_markdown_cell(text[start:]), anchors
        anchors = of_next_cell
