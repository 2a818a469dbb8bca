"""Build the book with Jupyter Book, treating every warning as a failure."""

import argparse
import gc
import shutil
import sys
from pathlib import Path
from typing import Any

import nbformat
from jupyter_book.sphinx import build_sphinx

from sbl.book.execute import ChapterError, execute_all

ROOT = Path(__file__).resolve().parents[2]
# Sphinx keeps millions of nodes. At Python's default, a sixth of its time goes to scanning them.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build(
    builder: str,
    output: Path,
    *,
    stored: bool,
    root: Path = ROOT,
    jobs: int | None = None,
    **settings: Any,
) -> bool:
    """Write ``output / builder`` from nothing, and return whether the build was clean.

    Unless `stored`, the notebooks are executed first, `jobs` at a time. If one fails, the pages
    of the last build are left as they were.
    """
    target, cache, executed = (
        output / name for name in (builder, f".{builder}-doctrees", f".{builder}-executed")
    )
    try:
        notebooks = {} if stored else execute_all(sorted(root.glob("book/*.ipynb")), jobs)
    except ChapterError as error:
        print(error, file=sys.stderr)
        return False
    for folder in (target, cache, executed):
        shutil.rmtree(folder, ignore_errors=True)
    for path, notebook in notebooks.items():
        copy = executed / path.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, copy)
    print("Writing the pages.", flush=True)
    settings |= {
        "external_toc_path": str(root / "_toc.yml"),
        "latex_individualpages": False,
        "nb_execution_mode": "off",
        "sbl_executed": str(executed),
    }
    outcome = build_sphinx(
        root,
        target,
        doctreedir=cache,
        builder=builder,
        noconfig=True,
        path_config=root / "_config.yml",
        confoverrides=settings,
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    return outcome == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builder", choices=["html", "latex"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--stored", action="store_true", help="render the stored outputs")
    parser.add_argument("--jobs", type=int, help="chapters at a time (default: one a core)")
    for name in ("repository", "site", "pdf"):
        parser.add_argument(f"--{name}", dest=f"sbl_{name}", default="", help="see run.py book")
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if not build(**vars(parser.parse_args())):
        sys.exit("The build failed: see above.")
