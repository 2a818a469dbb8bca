"""The reference pages link to a paragraph of a chapter, and an erratum's paragraph links back."""

import re

import nbformat
import pytest

from sbl.book.build import ROOT

BOOK = ROOT / "book"
# One or more labels, and the paragraph or list that they name.
PLACE = re.compile(r"^((?:\([\w-]+\)=\n)+)(.*?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
ERRATUM = re.compile(r"^(?:\(([\w-]+)\)=\n)?### (.+)\n((?:(?!\(.*\)=$|#).*\n?)*)", re.MULTILINE)


def targets(text):
    return re.findall(r"\{ref\}`[^`]*<([\w-]+)>`", text)


def places_in(prose):
    return {
        label: text
        for labels, text in PLACE.findall(prose)
        for label in re.findall(r"[\w-]+", labels)
    }


def page(name):
    return (BOOK / f"{name}.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def places():
    notebooks = [nbformat.read(path, as_version=4) for path in BOOK.glob("*.ipynb")]
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    return places_in("\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))


def errata_faults(errata, places):
    faults = ["an entry has no heading"] if re.search(r"^: ", errata, re.MULTILINE) else []
    for anchor, title, body in ERRATUM.findall(errata):
        linked = [places[label] for label in targets(body) if label in places]
        if not anchor:
            faults.append(f"{title}: no anchor")
        elif not linked:
            faults.append(f"{title}: no link to its place")
        elif not any(anchor in targets(text) for text in linked):
            faults.append(f"{title}: no link back")
    return faults


def test_each_erratum_and_its_place_link_to_each_other(places):
    assert ERRATUM.search(page("errata"))
    assert errata_faults(page("errata"), places) == []


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("", "", []),
        ("(erratum-rate)=\n", "", ["The rate: no anchor"]),
        ("(erratum-rate)=\n### The rate\n\n", "The rate\n: ", ["an entry has no heading"]),
        ("{ref}`here <rate>`", "{doc}`05-variational-bayes`", ["The rate: no link to its place"]),
        ("(rate)=\n", "", ["The rate: no link to its place"]),
        ("{ref}`erratum <erratum-rate>`", "erratum", ["The rate: no link back"]),
        ("It is d ", "It is d.\n\nElsewhere ", ["The rate: no link back"]),
    ],
)
def test_a_bad_erratum_is_caught(old, new, faults):
    errata = "(erratum-rate)=\n### The rate\n\nIt is wrong. See {ref}`here <rate>`.\n"
    chapter = "(rate)=\nIt is d ({ref}`erratum <erratum-rate>`).\n"
    assert errata_faults(errata.replace(old, new), places_in(chapter.replace(old, new))) == faults


def test_each_term_links_to_its_paragraph(places):
    entries = [entry for entry in page("glossary").split("\n\n") if "\n: " in entry]
    assert entries
    assert [entry for entry in entries if not places.keys() & targets(entry)] == []


def test_each_symbol_links_to_its_paragraph(places):
    definitions = page("notation").partition("## Letters that change")[0]
    rows = [line for line in definitions.splitlines() if line.startswith("| $")]
    assert rows
    assert [row for row in rows if not places.keys() & targets(row)] == []
