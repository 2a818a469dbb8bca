"""The data of the book: benchmark sets and generators."""

from sbl.datasets.benchmarks import BENCHMARKS, load, load_table

__all__ = ["BENCHMARKS", "load", "load_table"]
