"""Build the book with Jupyter Book, treating every warning as a failure."""

import argparse
import shutil
import sys
from pathlib import Path
from typing import Any

from jupyter_book.sphinx import build_sphinx

ROOT = Path(__file__).resolve().parents[2]


def build(builder: str, output: Path, *, stored: bool, root: Path = ROOT, **settings: Any) -> bool:
    """Write ``output / builder`` from nothing, and return whether the build was clean."""
    target, cache = output / builder, output / f".{builder}-doctrees"
    for folder in (target, cache):
        shutil.rmtree(folder, ignore_errors=True)
    settings |= {"external_toc_path": str(root / "_toc.yml"), "latex_individualpages": False}
    if stored:
        settings["nb_execution_mode"] = "off"
    outcome = build_sphinx(
        root,
        target,
        doctreedir=cache,
        builder=builder,
        noconfig=True,
        path_config=root / "_config.yml",
        confoverrides=settings,
        quiet=stored,
        warningiserror=True,
        keep_going=True,
    )
    return outcome == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builder", choices=["html", "latex"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--stored", action="store_true", help="render the stored outputs")
    options = parser.parse_args()
    if not build(options.builder, options.output, stored=options.stored):
        sys.exit("The build failed: see the warnings above.")
