"""Turn the package's docstrings, in NumPy's format, into the plain notebooks' API reference."""

import inspect
import pkgutil
import re
from collections.abc import Iterable

from sbl.book.plain.links import PYTHON_ROLES, Links, anchor

OPENING = "# API reference\n\nThe estimators, and the other names that the notebooks link to."
HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.M)
ROLE = re.compile(r":(?P<role>\w+):`(?P<content>[^`]+)`")
DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.M)
# A parameter, attribute, result or error opens at the margin, and its description is indented.
ENTRY = re.compile(r"^(?P<name>\S.*?)(?: : (?P<kind>.+))?$", re.M)


def reference(names: Iterable[str], links: Links) -> list[str]:
    """Return the Markdown of each cell."""
    docstrings = {name: inspect.getdoc(pkgutil.resolve_name(name)) or "" for name in names}
    entries = [f"{anchor(n)}\n\n## {n}\n\n{convert(text, links)}" for n, text in docstrings.items()]
    return [OPENING, *entries]


def convert(docstring: str, links: Links) -> str:
    """Return a docstring as Markdown."""

    def link(found: re.Match[str]) -> str:
        if found["role"] in PYTHON_ROLES:
            return f"`{found['content'].rpartition('.')[2]}`"
        return links.role(found["role"], found["content"].removeprefix("/book/"))

    summary, *sections = HEADING.split(ROLE.sub(link, docstring))
    text = summary.replace("::\n", ":\n")
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        listed = body if heading == "Examples" else ENTRY.sub(_item, body)
        text += f"### {heading}\n\n{listed}"
    return DOCTEST.sub("```python\n\\g<0>\n```", text)


def _item(entry: re.Match[str]) -> str:
    kind = f": {entry['kind']}" if entry["kind"] else ""
    return f"- **`{entry['name']}`**{kind}<br>"
