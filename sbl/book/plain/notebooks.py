"""Assemble the plain notebook of each page."""

import inspect
import pkgutil
import re
from collections.abc import Iterable
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

import sbl
from sbl.book.addresses import Addresses
from sbl.book.plain.code import plain_cell, set_up_cell
from sbl.book.plain.links import Links, anchor
from sbl.book.plain.pages import Page, find_targets, read_pages, results
from sbl.book.plain.places import serialise
from sbl.book.plain.prose import Prose, sentences_with_numbers
from sbl.book.plain.sources import Sources
from sbl.book.refresh import METADATA
from sbl.book.rerun import ROLE, SLOT, Text, glued

HOW_TO_RUN = """\
*From the book Sparse Bayesian Learning.* To run this notebook outside `run.py lab`, first install
the package with its extra `book`, on Python 3.11 or newer:

{install}

Run all the cells, change a value, and run them again. The prose keeps the book's numbers. If your
run changes one, the cell that computes it shows the sentence with the new number. Click a folded
cell to open it. Links to other pages {lead}."""


def plain_notebooks(
    root: Path, addresses: Addresses, executed: Path | None = None
) -> dict[str, bytes]:
    """Return the content of each page's notebook, by its file name."""
    pages = read_pages(root, executed)
    titles = {page.name: page.title for page in pages}
    targets, sources = find_targets(pages), Sources(root / "book/references.bib")
    links = {page.name: Links(page.name, titles, targets, sources, addresses) for page in pages}
    cells = {page.name: _cells(page, links[page.name]) for page in pages if page.name != "api"}
    cells["api"] = _docstrings({name for each in links.values() for name in each.python_names})
    return serialise({f"{name}.ipynb": _notebook(content) for name, content in cells.items()})


def _notebook(cells: list[NotebookNode]) -> NotebookNode:
    return new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))


def _cells(page: Page, links: Links) -> list[NotebookNode]:
    prose, text = Prose(links, page.chapter), _text(page, links)
    cells: list[NotebookNode] = []
    for cell in page.cells:
        if cell.cell_type == "markdown":
            words = prose.convert(cell.source)
            text.sentences += sentences_with_numbers(words)
            words = SLOT.sub(lambda slot: text.quoted[slot[1]], words)
            if words:
                cells.append(new_markdown_cell(words))
        else:
            ids = [about["id"] for about in results(cell.outputs)]
            _add_anchors(cells, ids)
            label = ", ".join(text.titles.get(n) or n.replace("-", " ").title() for n in ids)
            cells.append(plain_cell(cell, text, label, prose.in_solution))
    if links.cited:
        cells.append(new_markdown_cell(f"## References\n\n{prose.works(links.cited)}"))
    if all(cell.cell_type == "markdown" for cell in cells):
        return cells
    lead = (
        "lead to the book's site" if links.addresses.site else "open the notebooks beside this one"
    )
    how = HOW_TO_RUN.format(install=links.addresses.install("book"), lead=lead)
    return [new_markdown_cell(how), set_up_cell(text), *cells]


def _text(page: Page, links: Links) -> Text:
    """Gather what the outputs need. The sentences are added as the prose is converted."""
    text = Text()
    for about in results(page.outputs):
        if about["kind"] == "claim":
            text.verdicts[about["id"]] = about["verdict"]
        else:
            text.titles[about["id"]] = links.targets[about["id"]].title
    for output in page.outputs:
        text.quoted |= glued(output.data, output.metadata)
        for role, content in ROLE.findall(output.data.get("text/markdown", "")):
            text.links[f"{role} {content}"] = links.role(role, content)
    return text


def _add_anchors(cells: list[NotebookNode], ids: list[str]) -> None:
    """Put the anchors of a cell's results above it, where a rerun leaves them alone."""
    if ids:
        if cells[-1].cell_type != "markdown":
            cells.append(new_markdown_cell())
        cells[-1].source = f"{cells[-1].source}\n\n{''.join(map(anchor, ids))}".lstrip()


def _docstrings(linked: Iterable[str]) -> list[NotebookNode]:
    """Stand in for the API reference: the estimators, and every other name that a page links."""
    estimators = [f"sbl.{name}" for name in sbl.__all__]
    texts = ["# API reference\n\nThe estimators, and the other names that the notebooks link to."]
    for name in [*estimators, *sorted({*linked} - {*estimators})]:
        docstring = inspect.getdoc(pkgutil.resolve_name(name)) or ""
        docstring = re.sub(r":[\w:]+:`~?([^`<]+?)(?:\s*<.+?>)?`", r"\1", docstring)
        texts.append(f"{anchor(name)}\n\n## {name}\n\n```text\n{docstring}\n```")
    return [new_markdown_cell(text) for text in texts]
