"""Put a computed number into the prose, and check one against an independent answer."""

import math
import re
from typing import Any

import numpy as np
from IPython.display import display
from numpy.typing import ArrayLike

from sbl.arrays import Floats

# MyST-NB reads a glued value from this type, which JupyterLab doesn't show.
GLUE_PREFIX = "application/papermill.record/"
# A reader who changes a value may break a check's premise. Set to False, `check` then only reports.
STOP_AT_FAILURE = True


def format_number(value: Any, spec: str) -> str:
    """Format with a true minus sign, and none on a zero, where round-off would choose it."""
    text = format(value, spec)
    if isinstance(value, str) or not text.startswith("-"):
        return text
    return text[1:] if re.fullmatch(r"-[0.]+%?", text) else "−" + text[1:]


def as_fraction(value: float) -> str:
    """Write a setting such as 1/9 as that fraction, and any other to three digits."""
    if 0 < value < 1 and math.isclose(1 / value, round(1 / value)):
        return f"1/{round(1 / value)}"
    return format_number(value, ".3g")


def glue(name: str, value: Any, spec: str = "") -> None:
    """Format a value, for the prose to quote with the role ``glue:text``."""
    display(
        {GLUE_PREFIX + "text/plain": repr(format_number(value, spec))},
        raw=True,
        metadata={"scrapbook": {"name": name, "mime_prefix": GLUE_PREFIX}},
    )


def check(
    what: str, ours: ArrayLike, independent: ArrayLike, rtol: float = 1e-8, atol: float = 0.0
) -> None:
    """Raise unless two answers agree, or only say so if ``STOP_AT_FAILURE`` is False.

    A pass prints the tolerance, as the difference is round-off. An exact check of one number
    prints that number.
    """
    actual, desired = np.asarray(ours, dtype=float), np.asarray(independent, dtype=float)
    try:
        if actual.size == 0 or desired.size == 0:
            raise AssertionError(f"{what}: there is nothing to compare.")
        np.testing.assert_allclose(actual, desired, rtol, atol, equal_nan=False, err_msg=what)
    except AssertionError:
        if STOP_AT_FAILURE:
            raise
        print(f"✗ {what}: {_disagreement(actual, desired)}")
        return
    limits = [f"{size:.2g}{kind}" for size, kind in [(rtol, " relative"), (atol, "")] if size]
    if limits:
        print(f"✓ {what}: agrees within {' + '.join(limits)}")
    elif actual.size == 1:
        print(f"✓ {what}: exactly {format_number(actual.item(), '.15g')}")
    else:
        print(f"✓ {what}: agrees exactly")


def _disagreement(actual: Floats, desired: Floats) -> str:
    if actual.size == 0 or desired.size == 0:
        return "there is nothing to compare"
    if actual.ndim and desired.ndim and actual.shape != desired.shape:
        return f"the answers have different shapes, {actual.shape} and {desired.shape}"
    with np.errstate(invalid="ignore"):  # equal infinities agree
        largest = np.where(actual == desired, 0.0, np.abs(actual - desired)).max()
    if np.isnan(largest):
        return "an answer is not a number"
    return f"the largest difference is {largest:.3g}"
