"""Read the book's pages in order, and number what they label as Sphinx does."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

EQUATION = re.compile(
    r"^(?P<indent> *)\$\$\n(?P<tex>(?:(?!\$\$).)*)\$\$ \((?P<label>\S+)\)", re.M | re.S
)
TARGET = re.compile(r"^(?P<indent> *)\((?P<label>[\w-]+)\)=\n+", re.M)
HEADING = re.compile(r"^(?P<level>#+) (?P<title>.+)", re.M)
DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})\{(?P<name>[\w:-]+)\} *(?P<argument>[^\n]*)\n"
    r"(?::label: (?P<label>\S+)\n|:\w+:[^\n]*\n)*(?P<body>.*?)^(?P=fence)$",
    re.M | re.S,
)
NUMBERED_DIRECTIVES = {"exercise": "Exercise", "prf:algorithm": "Algorithm"}


@dataclass(frozen=True)
class Page:
    """A page of the book. One that is written in Markdown has a single cell."""

    name: str
    chapter: int | None
    cells: list[NotebookNode]

    @property
    def prose(self) -> str:
        """All its Markdown."""
        return "\n\n".join(cell.source for cell in self.cells if cell.cell_type == "markdown")

    @property
    def outputs(self) -> list[NotebookNode]:
        """Everything that its cells display, apart from printed text."""
        return [out for cell in self.cells for out in cell.get("outputs", []) if "data" in out]

    @property
    def title(self) -> str:
        """Its first heading."""
        return next(HEADING.finditer(self.prose))["title"]


@dataclass(frozen=True)
class Target:
    """A labelled place, and what a reference calls it. The anchor is also that of the HTML."""

    page: str
    anchor: str
    title: str


def read_pages(root: Path, executed: Path | None = None) -> list[Page]:
    """Return the pages of ``_toc.yml``. A notebook's copy under `executed` is preferred."""
    contents = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    chapters = count(1)
    files: dict[str, int | None] = {contents["root"]: None}
    for part in contents.get("parts", []):
        for entry in part["chapters"]:
            files[entry["file"]] = next(chapters) if part.get("numbered") else None
    pages = []
    for file, chapter in files.items():
        notebooks = [folder / f"{file}.ipynb" for folder in (executed, root) if folder]
        if notebook := next(filter(Path.exists, notebooks), None):
            cells = nbformat.read(notebook, as_version=4).cells
        else:
            cells = [new_markdown_cell((root / f"{file}.md").read_text(encoding="utf-8"))]
        pages.append(Page(Path(file).name, chapter, cells))
    return pages


def find_targets(pages: list[Page]) -> dict[str, Target]:
    """Return every target by its anchor. The pages that are no chapters share one count."""
    counts: Counter[tuple[int | None, str]] = Counter()
    targets = {}
    for page in pages:
        for kind, anchor in _numbered(page):
            counts[page.chapter, kind] += 1
            number = ".".join(str(n) for n in (page.chapter, counts[page.chapter, kind]) if n)
            title = f"({number})" if kind == "Equation" else f"{kind} {number}"
            targets[anchor] = Target(page.name, anchor, title)
        for about in results(page.outputs):
            targets.setdefault(about["id"], Target(page.name, about["id"], about["id"]))
        for target in TARGET.finditer(page.prose):
            heading = HEADING.match(page.prose, target.end())
            title = heading["title"] if heading else page.title
            targets[target["label"]] = Target(page.name, target["label"], title)
    return targets


def results(outputs: list[NotebookNode]) -> list[dict[str, str]]:
    """Return the kind and id of each figure, table and claim among these outputs."""
    abouts = [output.get("metadata", {}).get("sbl", {}) for output in outputs]
    return [about for about in abouts if "id" in about]


def _numbered(page: Page) -> Iterator[tuple[str, str]]:
    """Yield the kind and anchor of each thing that has a number."""
    for equation in EQUATION.finditer(page.prose):
        yield "Equation", f"equation-{equation['label']}"
    for directive in DIRECTIVE.finditer(page.prose):
        if directive["name"] in NUMBERED_DIRECTIVES:
            yield NUMBERED_DIRECTIVES[directive["name"]], directive["label"]
    for about in results(page.outputs):
        if about["kind"] != "claim":
            yield about["kind"].capitalize(), about["id"]
