"""Where the book is published, and what its pages can then say about getting it."""

from dataclasses import dataclass

PACKAGE = "sparse-bayesian-learning"
PDF = f"{PACKAGE}.pdf"


@dataclass(frozen=True)
class Addresses:
    """The web addresses of the repository and of the site. A local build has neither."""

    repository: str = ""
    site: str = ""

    def install(self, extra: str = "") -> str:
        """Return, as Markdown, the command that installs the package with an optional extra."""
        extra = f"[{extra}]" if extra else ""
        if self.repository:
            command = f'pip install "{PACKAGE}{extra} @ git+{self.repository.rstrip("/")}"'
        else:
            folder = f'".{extra}"' if extra else "."
            command = f"pip install {folder}   # in the folder of the book's repository"
        return f"```sh\n{command}\n```"

    def clone(self) -> str:
        """Return, as Markdown, where to find the repository."""
        if not self.repository:
            return "These commands run in the folder of the book's repository."
        return f"These commands run in a clone of [the book's repository]({self.repository})."

    def url(self, path: str) -> str:
        """Return the address of a file of the site."""
        return f"{self.site.rstrip('/')}/{path}"
