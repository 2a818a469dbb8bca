"""Experiments too long for a chapter."""

from sbl.book.studies.splits import Split, split

__all__ = ["Split", "split"]
