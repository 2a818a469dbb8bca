"""Turn a page's MyST into the Markdown that every notebook viewer shows."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from sbl.book.pages import claims_page
from sbl.book.plain.links import Links, MarkupError, anchor
from sbl.book.plain.pages import DIRECTIVE, EQUATION, TARGET
from sbl.book.rerun import SLOT

# A line in a fenced block may look like a heading, so the block is matched first.
BLOCK_OR_HEADING = re.compile(r"^```.*?^```$|^(?P<level>#+) (?P<title>[^\n]+)", re.M | re.S)
DEFINITION = re.compile(r"^(?P<term>.+)\n: ", re.M)
# A number such as "1." at the start of a line would open a list.
BREAK_BEFORE_NUMBER = re.compile(r"(?<=\S)\n *(?=\{glue:text\})")
SENTENCE_BREAK = re.compile(
    r"\$\$.*?\$\$|\n\s*\n|^ *(?:[-*:]|\d+\.) |(?<=[.?])\s+(?=[A-Z\[*$«])", re.M | re.S
)
SOLUTION = re.compile(r"^«solution»(?P<title>[^\n]+)(?P<body>.*?)(?:«end»|\Z)", re.M | re.S)


@dataclass
class Prose:
    """Converts the Markdown cells of one page, in order."""

    links: Links
    chapter: int | None
    section: list[int] = field(default_factory=list)
    in_solution: bool = False

    def convert(self, text: str) -> str:
        """Return plain Markdown, with a slot for each computed number."""
        text = f"«solution»The solution continues\n\n{text}" if self.in_solution else text
        text = BLOCK_OR_HEADING.sub(self._heading, text)
        text = DIRECTIVE.sub(self._directive, text)
        text = SOLUTION.sub(_folded, text)
        text = EQUATION.sub(self._equation, text)
        text = DEFINITION.sub(r"**\g<term>**<br>\n", text)
        text = TARGET.sub(lambda found: f"{found['indent']}{anchor(found['label'])}\n\n", text)
        text = self.links.resolve(BREAK_BEFORE_NUMBER.sub(" ", text))
        return re.sub(r"\n{3,}", "\n\n", text).strip()

    def works(self, keys: Container[str]) -> str:
        """Return the bibliography's entries for these keys."""
        return "\n".join(
            f"- {anchor(self.links.work_anchor(key))}{entry}"
            for key, entry in self.links.sources.listed.items()
            if key in keys
        )

    def _heading(self, found: re.Match[str]) -> str:
        if self.chapter is None or not found["level"]:
            return found[0]
        depth = len(found["level"]) - 1
        self.section = [*self.section, 0][:depth]
        if depth:
            self.section[-1] += 1
        number = ".".join(map(str, [self.chapter, *self.section]))
        return f"{found['level']} {number}. {found['title']}"

    def _equation(self, found: re.Match[str]) -> str:
        indent, target = found["indent"], self.links.targets[f"equation-{found['label']}"]
        tagged = f"{found['tex']}\\tag{{{target.title.strip('()')}}}"
        return f"\n{indent}{anchor(target.anchor)}\n\n{indent}$$\n{tagged}\n{indent}$$"

    def _directive(self, found: re.Match[str]) -> str:
        argument, body, label = found["argument"], found["body"].strip(), found["label"]
        targets = self.links.targets
        match found["name"]:
            case "exercise":
                return f"{anchor(label)}**{targets[label].title}.** {body}"
            case "prf:algorithm":
                title = f"{anchor(label)}**{targets[label].title}: {argument}**"
                return f"\n---\n\n{title}\n\n{body}\n\n---\n"
            case "solution-start":
                self.in_solution = True
                return f"«solution»Solution to {targets[argument].title}"
            case "solution-end":
                self.in_solution = False
                return "«end»"
            case "admonition":
                return f"### {argument}\n\n{body}"
            case "claims":
                return DIRECTIVE.sub(self._directive, claims_page())
            case "bibliography":
                return self.works(self.links.sources.listed)
            case "install":
                return self.links.addresses.install(argument)
            case "clone":
                return self.links.addresses.clone()
            case "editions":
                return ""
            case "eval-rst":
                return "*The HTML book lists these functions. Here, call `help` on one.*"
        raise MarkupError(f"{self.links.page}: a plain notebook cannot show {found['name']}.")


def _folded(solution: re.Match[str]) -> str:
    """Fold the part of a solution that lies in one cell, since HTML cannot span two."""
    body = solution["body"].strip()
    return body and f"<details><summary>{solution['title']}</summary>\n\n{body}\n\n</details>"


def sentences_with_numbers(text: str) -> list[str]:
    """Return each sentence of converted prose that has a slot."""
    return [" ".join(part.split()) for part in SENTENCE_BREAK.split(text) if SLOT.search(part)]
