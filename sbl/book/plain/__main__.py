"""Write the plain notebooks into a folder, and keep every file that a reader has changed."""

import argparse
import hashlib
import json
from pathlib import Path

from sbl.book.addresses import Addresses
from sbl.book.build import ROOT
from sbl.book.plain.notebooks import plain_notebooks

#: The digest of each notebook as it was last written.
WRITTEN = ".written.json"


def update(folder: Path, notebooks: dict[str, bytes]) -> list[str]:
    """Write each notebook that is missing or untouched. Return those kept that are out of date."""
    folder.mkdir(exist_ok=True)
    ledger = folder / WRITTEN
    written = json.loads(ledger.read_bytes()) if ledger.exists() else {}
    outdated = []
    for name, content in notebooks.items():
        path = folder / name
        if not path.exists() or _digest(path.read_bytes()) in {written.get(name), _digest(content)}:
            _write(path, content)
            written[name] = _digest(content)
        elif written.get(name) != _digest(content):
            outdated.append(name)
    _write(ledger, json.dumps(written, indent=1).encode())
    return outdated


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes) -> None:
    """Write a whole file or none. An open notebook that has not changed keeps its time stamp."""
    if not path.exists() or path.read_bytes() != content:
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    target = parser.parse_args().folder
    for kept in update(target, plain_notebooks(ROOT, Addresses())):
        print(f"Kept your {kept}. The book has a newer one: rename yours, and run this again.")
