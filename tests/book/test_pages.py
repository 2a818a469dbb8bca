"""The built book: no warning from Sphinx, and no fault in a browser."""

import subprocess
import sys

import pytest

from sbl.book import browser
from sbl.book.build import ROOT

PAGES = [
    path.stem for path in sorted((ROOT / "book").iterdir()) if path.suffix in {".md", ".ipynb"}
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    output = tmp_path_factory.mktemp("build")
    command = [sys.executable, "-m", "sbl.book.build", "html", output, "--stored"]
    return output / "html", subprocess.run(command, capture_output=True, text=True)


def test_the_book_builds_without_a_warning(built):
    _, result = built
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES)
def test_page(page, built, chromium):
    html, _ = built
    assert browser.faults(chromium, [html / "book" / f"{page}.html"]) == []
