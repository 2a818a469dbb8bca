"""Put a computed number into the prose, and check one against an independent answer."""

import re
from typing import Any

import numpy as np
from IPython.display import display
from numpy.typing import ArrayLike

# MyST-NB reads a glued value from this type, which JupyterLab doesn't show.
GLUE_PREFIX = "application/papermill.record/"


def format_number(value: Any, spec: str) -> str:
    """Format with a true minus sign, and none on a zero, where round-off would choose it."""
    text = format(value, spec)
    if isinstance(value, str) or not text.startswith("-"):
        return text
    return text[1:] if re.fullmatch(r"-[0.]+%?", text) else "−" + text[1:]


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
    """Raise unless two answers agree. Print the tolerance, as the difference is round-off."""
    actual, desired = np.asarray(ours, dtype=float), np.asarray(independent, dtype=float)
    if actual.size == 0 or desired.size == 0:
        raise AssertionError(f"{what}: there is nothing to compare.")
    np.testing.assert_allclose(actual, desired, rtol, atol, equal_nan=False, err_msg=what)
    limits = [f"{size:.2g}{kind}" for size, kind in [(rtol, " relative"), (atol, "")] if size]
    print(f"✓ {what}: agrees " + (f"within {' + '.join(limits)}" if limits else "exactly"))
