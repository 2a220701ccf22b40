"""Finds the cells, the header and the data in delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from tfviz.errors import FeedError
from tfviz.feeds.cells import is_heading, is_number

SPACES = " "
ONE_COLUMN = "\x1f"  # A delimiter that no table holds.
_DELIMITERS = ("\t", ";", ",", "|", SPACES)
_SAMPLE_ROWS = 60
_SAMPLE_CELLS = 40
_DECLARED = re.compile(r'"?sep=(.)"?\r?\n')


class Row(NamedTuple):
    number: int  # As a spreadsheet counts.
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def numbers(self) -> int:
        return 0 if self.is_comment else sum(map(is_number, self.filled[:_SAMPLE_CELLS]))

    @property
    def is_comment(self) -> bool:
        return self.cells[0].partition(" ")[0] == "#"


@dataclass(frozen=True)
class Sheet:
    text: str
    source: str  # What messages call it.
    delimiter: str
    header: tuple[str, ...] = ()
    first_row: int = 1
    strict: bool = False  # Refuses a stray quote, which would join rows or be dropped.

    def rows(self) -> Iterator[Row]:
        """The rows of data. Each call reads the text anew, so that no cell is kept."""
        lines = _lines(self.text, self.delimiter)
        reader = csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=True, strict=self.strict
        )
        ended = 0  # The last line of the last row.
        try:
            for number, cells in enumerate(reader, 1):
                # A lone "" is how pandas writes a missing value in a table of one column.
                if number >= self.first_row and (cells == [""] or any(map(str.strip, cells))):
                    yield Row(number, cells)
                ended = reader.line_num
        except csv.Error:
            raise FeedError(
                f"Line {ended + 1} of {self.source} has a stray quote, or a cell of more than "
                f"{csv.field_size_limit():,} characters. Put quotes around a whole cell, and "
                "double those inside it."
            ) from None

    def sample(self) -> list[Row]:
        return list(islice(self.rows(), _SAMPLE_ROWS))


def sheet_of_numbers(text: str, source: str, delimiter: str = "") -> Sheet:
    """Takes the delimiter that leaves the most rows of numbers, and skips titles and a header."""

    def merit(sheet: Sheet) -> tuple[bool, float]:
        rows = [row for row in _trial(sheet) if row.numbers]
        clean = sum(row.numbers / len(row.filled[:_SAMPLE_CELLS]) for row in rows)
        split = sum(len(row.cells) > 1 for row in rows)
        # Tabs and semicolons are never part of a number, as commas and spaces can be.
        return sheet.delimiter in "\t;" and 2 * split > len(rows), clean + split / 1000

    sheet = max(_candidates(text, source, delimiter), key=merit)
    rows = sheet.sample()
    counts = [row.numbers for row in rows]
    if not any(counts):
        raise FeedError(f"There are no numbers in {source}.")
    typical = counts.index(max(counts))
    start = 0
    for index, row in enumerate(rows[:typical]):
        is_title = index == start or len(row.filled) >= len(rows[typical].filled)
        if row.is_comment or (is_title and all(map(is_heading, row.filled))):
            start = index + 1
    if _is_pandas_header(rows[start].cells) and start + 1 < len(rows):
        start += 1
    header = tuple(cell.strip() for cell in rows[start - 1].cells) if start else ()
    return replace(sheet, header=header, first_row=rows[start].number)


def sheet_of_text(text: str, source: str, name: str) -> Sheet:
    """A header looks like any other text, so a row is one only if it holds the input's name."""

    def splits_evenly(sheet: Sheet) -> bool:
        widths = Counter(len(row.cells) for row in _trial(sheet))
        return sheet.delimiter != SPACES and len(widths) == 1 and 1 not in widths

    candidates = _candidates(text, source, "")
    sheet = next(filter(splits_evenly, candidates), Sheet(text, source, ONE_COLUMN))
    sheet = replace(sheet, strict=True)
    rows = sheet.sample()
    if len(rows) > 1 and name in rows[0].cells:
        return replace(sheet, header=tuple(rows[0].cells), first_row=rows[1].number)
    return sheet


def _candidates(text: str, source: str, delimiter: str) -> list[Sheet]:
    if declared := _DECLARED.match(text):
        return [Sheet(text, source, delimiter or declared[1], first_row=2)]
    return [Sheet(text, source, each) for each in delimiter or _DELIMITERS]


def _trial(sheet: Sheet) -> list[Row]:
    try:
        return sheet.sample()
    except FeedError:  # Under the wrong delimiter, a long line is one cell too large to read.
        return []


def _lines(text: str, delimiter: str) -> Iterator[str]:
    for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text):
        line = match[0]
        yield line.strip() + "\n" if delimiter == SPACES or line.isspace() else line


def _is_pandas_header(cells: list[str]) -> bool:
    return len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]
