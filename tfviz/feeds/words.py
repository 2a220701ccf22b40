"""Reads single values from the words that people write for them."""

import cmath
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from tfviz.errors import FeedError
from tfviz.feeds.dtypes import Array, Family, family_of, integer_range, numpy_dtype
from tfviz.feeds.fitting import Locator, convert

Word = str | bytes  # Bytes were quoted, and so are text whatever they spell.

_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "‑": "-", "－": "-", "∞": "inf"})
_REAL = r"(?:(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,9})?|inf(?:inity)?|nan)"
_NUMBER = re.compile(rf"[+-]?{_REAL}(?:j|[+-]{_REAL}j)?")
_MODULE = re.compile(r"(?:np|numpy|math)\.(?=inf|nan|true|false)")
_TRUTHS = {"true": "1", "false": "0", "true_": "1", "false_": "0"}


def number_spelling(word: str) -> str | None:
    """The number as Python spells it, or None if the word is no number."""
    plain = _MODULE.sub("", word.strip().lower().translate(_PLAIN_SIGNS))
    return plain if _NUMBER.fullmatch(plain) else _TRUTHS.get(plain)


def quoted(word: Word) -> str:
    """A user's word, short enough for a message."""
    text = word.decode(errors="replace") if isinstance(word, bytes) else word
    return repr(text if len(text) <= 40 else text[:39] + "…")


def read_words(words: Sequence[Word], dtype: str, name: str, locate: Locator) -> Array:
    """A vector of the dtype or, where that is unknown, of the one that TensorFlow would pick."""
    dtype = dtype or _likely_dtype(words)
    target = numpy_dtype(dtype, name)
    family = family_of(target)
    assert family is not None
    if family is Family.STRING:
        return convert(np.array(words, dtype=object), dtype, name)

    def fault(index: int, needs: str) -> FeedError:
        word = words[index]
        found = "empty" if not word.strip() else quoted(word)
        found = f"the text {found}" if word and isinstance(word, bytes) else found
        return FeedError(f"{name} is {dtype} and {needs}, but {locate(index)} is {found}.")

    whole = family in (Family.INTEGER, Family.BOOL)
    low, high = integer_range(target) if whole else (0, 0)
    numbers: list[complex] = []
    for index, word in enumerate(words):
        spelling = number_spelling(word) if isinstance(word, str) else None
        if spelling is None or (spelling.endswith("j") and family is not Family.COMPLEX):
            raise fault(index, f"needs {family.value}")
        if whole:
            exact = Decimal(spelling)  # A float would round large integers.
            if not exact.is_finite() or exact != exact.to_integral_value():
                raise fault(index, f"needs {family.value}")
            if not low <= exact <= high:
                holds = "needs True or False" if family is Family.BOOL else f"holds {low} to {high}"
                raise fault(index, holds)
            numbers.append(int(exact))
        else:
            number = complex(spelling) if family is Family.COMPLEX else float(spelling)
            if cmath.isinf(number) and "inf" not in spelling:
                raise fault(index, "cannot hold so large a number")
            numbers.append(number)
    return convert(np.array(numbers, target if whole else None), dtype, name, locate)


def _likely_dtype(words: Sequence[Word]) -> str:
    spellings = [number_spelling(word) if isinstance(word, str) else None for word in words]
    numbers = [spelling for spelling in spellings if spelling]
    if words and not numbers:
        return "string"
    if words and all(str(word).lower() in _TRUTHS for word in words):
        return "bool"
    if any(number.endswith("j") for number in numbers):
        return "complex128"
    if numbers and all(number.lstrip("+-").isdecimal() for number in numbers):
        return "int32" if all(abs(float(number)) < 2**31 for number in numbers) else "int64"
    return "float32"
