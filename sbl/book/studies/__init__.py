"""Experiments too long for a chapter: one stored row a run, which chapters read and spot-check."""

from sbl.book.studies.runner import Study, grid, machines, read, recompute
from sbl.book.studies.splits import Split, split

__all__ = ["Split", "Study", "grid", "machines", "read", "recompute", "split"]
