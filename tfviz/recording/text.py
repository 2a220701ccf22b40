"""Writes numbers and small tensors the way the window shows them."""

from typing import Any

import numpy as np

SIGNIFICANT_DIGITS = 4


def number_text(value: Any, digits: int = SIGNIFICANT_DIGITS) -> str:
    """One entry of a tensor of any dtype."""
    if isinstance(value, bytes):
        return repr(value.decode(errors="backslashreplace"))
    if isinstance(value, bool | np.bool_ | int | np.integer):
        return str(value)
    if isinstance(value, complex | np.complexfloating):
        return f"{complex(value):.{digits}g}"
    number = float(value)
    if not np.isfinite(number):
        return "NaN" if np.isnan(number) else "Inf" if number > 0 else "-Inf"
    if 10**digits <= abs(number) < 1e7:
        return f"{number:.0f}"
    return f"{number + 0.0:.{digits}g}"  # Adding zero turns -0 into 0.


def tensor_text(array: np.ndarray, width: int = 60, digits: int = SIGNIFICANT_DIGITS) -> str:
    """The entries on one line of about `width` characters, ending in "…" if some are left out."""
    if array.size == 0:
        return "[]"
    text = ""
    for index in np.ndindex(array.shape):
        opening = _trailing([position == 0 for position in index])
        closing = _trailing([i == size - 1 for i, size in zip(index, array.shape, strict=True)])
        entry = array[index]
        if isinstance(entry, bytes):
            entry = entry[: 4 * width]
        piece = "[" * opening + number_text(entry, digits) + "]" * closing
        if text and len(text) + len(piece) >= width:
            return text + " …"
        text = f"{text} {piece}" if text else piece
    return text if len(text) <= width else text[: width - 1] + "…"


def bytes_text(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.3g} GiB"


def _trailing(flags: list[bool]) -> int:
    return [*flags[::-1], False].index(False)
