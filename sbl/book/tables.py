"""Show a table, and check it against its record."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd
from IPython.display import display

from sbl.book import records
from sbl.book.numbers import format_number

DIGITS = 2


def table(
    frame: pd.DataFrame, name: str, *, caption: str, digits: int | Mapping[Any, int] = DIGITS
) -> None:
    """Show a table with its caption, and compare its cells with ``figures/<name>.json``.

    ``digits`` gives the decimal places, for all columns or by column. Cells and headings are
    Markdown. The index is shown unless it only counts the rows.
    """
    if frame.index.names != [None] or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(
            names=[level or " " * (i + 1) for i, level in enumerate(frame.index.names)]
        )
    places = [digits.get(c, DIGITS) if isinstance(digits, Mapping) else digits for c in frame]
    header = [" ".join(map(str, c if isinstance(c, tuple) else [c])).strip() for c in frame]
    rows = [list(map(_cell, row, places)) for row in frame.itertuples(index=False)]
    rule = ["--:" if pd.api.types.is_numeric_dtype(dtype) else ":--" for dtype in frame.dtypes]
    grid = "\n".join(map(_markdown_row, [header, rule, *rows]))

    about = {"kind": "table", "id": name, "caption": caption}
    display({"text/markdown": caption}, raw=True, metadata={"sbl": {"kind": "caption", "of": name}})
    display({"text/markdown": grid}, raw=True, metadata={"sbl": about})
    content = {"header": header} | {f"row {n}": row for n, row in enumerate(rows, 1)}
    csv = pd.DataFrame(rows, columns=header).replace("−", "-", regex=True)
    text = csv.to_csv(index=False, lineterminator="\n")
    records.verify("table", name, content, {".csv": text.encode()})


def _cell(value: Any, places: int) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return format_number(value, "d" if isinstance(value, Integral) else f".{places}f")
    return str(value)


def _markdown_row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
