"""Citations and bibliography entries, as Markdown."""

from pathlib import Path
from typing import ClassVar

from pybtex.backends import markdown
from pybtex.database import parse_file
from pybtex.richtext import Text

from sbl.book.bibliography import AuthorYear


class Backend(markdown.Backend):
    """Pybtex escapes a parenthesis, which a notebook would take for the start of a formula."""

    symbols: ClassVar = markdown.Backend.symbols | {"newblock": " "}

    def format_str(self, str_: str) -> str:
        return str_


class Sources:
    """The works in a BibTeX file."""

    def __init__(self, path: Path) -> None:
        self.entries = parse_file(path).entries
        formatted = AuthorYear().format_entries(self.entries.values())
        backend = Backend()
        #: Each work's entry by its key, in the bibliography's order.
        self.listed = {entry.key: entry.text.render(backend) for entry in formatted}

    def authors_and_year(self, key: str) -> tuple[str, str]:
        """Return the two parts of a citation."""
        entry = self.entries[key]
        names = [" ".join(a.prelast_names + a.last_names) for a in entry.persons["author"]]
        authors = " and ".join(names) if len(names) <= 2 else f"{names[0]} et al."
        return str(Text.from_latex(authors)), entry.fields["year"]
