"""Reads the values of a table for an input."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

import numpy as np

from tfviz.errors import FeedError
from tfviz.feeds.cells import COMMA, POINT, cell_spelling
from tfviz.feeds.dtypes import Array, Family, family_of, numpy_dtype
from tfviz.feeds.fitting import check_size, convert
from tfviz.feeds.grids import grid_shape
from tfviz.feeds.sheets import ONE_COLUMN, Row, Sheet, sheet_of_numbers, sheet_of_text
from tfviz.feeds.words import quoted, read_words
from tfviz.graph.nodes import TensorSpec, shape_text

FORMULA_GUARD = re.compile(r"'*[=+\-@\t\r]")  # Text that a spreadsheet would run starts so.

_BLOCK_CELLS = 20_000
_PLAIN_NUMBERS = re.compile(r"[0-9eE+\-. ]*")


class ColumnsError(FeedError):
    """A table has more columns than the input takes, so the user could choose among them."""

    def __init__(self, message: str, headings: Sequence[str]) -> None:
        super().__init__(message)
        self.headings = tuple(headings)


def parse_table(
    text: str, spec: TensorSpec, name: str, source: str, columns: Sequence[int] | None = None
) -> Array:
    """`columns` picks among the table's own, counted from 0."""
    is_text = spec.dtype == "string"
    sheet = sheet_of_text(text, source, name) if is_text else _numbers(text, spec, source)
    height, used = _extent(sheet)
    if not height:
        raise FeedError(f"There are no values for {name} in {source}.")
    if columns is None and grid_shape(height, len(used), spec) is None:
        columns = [index for index, heading in enumerate(sheet.header) if heading == name] or None
    chosen = used if columns is None else list(columns)
    shape = grid_shape(height, len(chosen), spec)
    if shape is None:
        raise _misfit(sheet, height, chosen, spec, name)
    dtype = spec.dtype or "float32"
    target = numpy_dtype(dtype, name)
    check_size(shape, target, name)
    mark = POINT if is_text else _decimal_mark(sheet, chosen)
    blocks, block = [], []
    for row in sheet.rows():
        block.append(row)
        if len(block) * len(chosen) >= _BLOCK_CELLS:
            blocks.append(_read_block(sheet, block, chosen, mark, dtype, name))
            block = []
    blocks.append(_read_block(sheet, block, chosen, mark, dtype, name))
    return np.concatenate(blocks).reshape(shape)


def _numbers(text: str, spec: TensorSpec, source: str) -> Sheet:
    sheet = sheet_of_numbers(text, source)
    if _may_be_one_column(sheet) and spec.shape is not None:
        rows = sheet.sample()
        uneven = len({len(row.cells) for row in rows}) > 1
        takes_pairs = grid_shape(_extent(sheet)[0], 2, spec) is not None
        if not takes_pairs and (len(sheet.header) == 1 or uneven):
            return sheet_of_numbers(text, source, ONE_COLUMN)
    return sheet


def _may_be_one_column(sheet: Sheet) -> bool:
    """Whether the commas may be decimal ones, in a column that needs no delimiter."""
    return (
        sheet.delimiter == COMMA
        and len(sheet.header) < 2
        and all(cell_spelling(COMMA.join(row.cells), COMMA) for row in sheet.sample())
        and not any(POINT in cell for row in sheet.sample() for cell in row.cells)
    )


def _extent(sheet: Sheet) -> tuple[int, list[int]]:
    """The number of rows, and the columns that hold data: neither margins nor a pandas index."""
    height, used, counts_rows = 0, set[int](), sheet.header[:1] == ("",)
    full_width = 0  # Every column before this one is known to be used.
    for row in sheet.rows():
        used.update(i for i in range(full_width, len(row.cells)) if row.cells[i].strip())
        full_width = next(index for index in count(full_width) if index not in used)
        counts_rows = counts_rows and row.cells[0].strip() == str(height)
        height += 1
    if counts_rows and len(used) > 1:
        used.discard(0)
    return height, list(range(min(used), max(used) + 1)) if used else []


def _misfit(sheet: Sheet, height: int, used: list[int], spec: TensorSpec, name: str) -> FeedError:
    rows = f"{height:,} row{'s' * (height != 1)} of {len(used):,} column{'s' * (len(used) != 1)}"
    needs = f"shape {shape_text(spec.shape)}" if spec.shape else "a single value"
    message = f"{name} needs {needs}, but {sheet.source} has {rows}."
    widths = [(row, len(row.filled)) for row in sheet.sample()]
    odd = next(((row, width) for row, width in widths if width != widths[0][1]), None)
    if odd:
        first, width = widths[0]
        message += f" Row {first.number} has {width} filled, and row {odd[0].number} has {odd[1]}."
    elif len(used) == 2 and _may_be_one_column(sheet):
        message += (
            " If its commas are decimal commas, put a header above the numbers, or use points."
        )
    if any(grid_shape(height, fewer, spec) is not None for fewer in range(1, len(used))):
        return ColumnsError(message, [_heading(sheet, index) for index in range(used[-1] + 1)])
    return FeedError(message)


def _heading(sheet: Sheet, column: int) -> str:
    return sheet.header[column] if column < len(sheet.header) else ""


def _place(sheet: Sheet, row: Row, column: int) -> str:
    heading = _heading(sheet, column)
    titled = f" ({quoted(heading)})" if heading and len(sheet.header) > 1 else ""
    return f"row {row.number}, column {column + 1}{titled} of {sheet.source}"


def _decimal_mark(sheet: Sheet, columns: list[int]) -> str:
    """The mark of the first cell that can be read in only one way, such as 0,5 but not 1,234."""
    if sheet.delimiter != ";" and ('"' if sheet.delimiter == COMMA else COMMA) not in sheet.text:
        return POINT
    usual = COMMA if sheet.delimiter == ";" else POINT
    doubt = ""
    for row in sheet.rows():
        for column in columns:
            cell = row.cells[column] if column < len(row.cells) else ""
            if POINT not in cell and COMMA not in cell:
                continue
            with_point, with_comma = cell_spelling(cell, POINT), cell_spelling(cell, COMMA)
            if bool(with_point) != bool(with_comma):
                return POINT if with_point else COMMA
            if with_point and usual not in cell and not doubt:
                doubt = (
                    f"{quoted(cell)} in {_place(sheet, row, column)} may mean {with_point} or "
                    f"{with_comma}. Save the table without thousands separators, or with another "
                    "number of decimals than three."
                )
    if doubt:
        raise FeedError(doubt)
    return usual


def _read_block(
    sheet: Sheet, rows: list[Row], columns: list[int], mark: str, dtype: str, name: str
) -> Array:
    cells = [
        row.cells[column] if column < len(row.cells) else "" for row in rows for column in columns
    ]

    def locate(index: int) -> str:
        row, column = divmod(index, len(columns))
        return _place(sheet, rows[row], columns[column])

    family = family_of(numpy_dtype(dtype, name))
    if family is Family.STRING:
        texts = [cell.removeprefix("'") if FORMULA_GUARD.match(cell) else cell for cell in cells]
        return read_words(texts, dtype, name, locate)
    joined = "".join(cells)
    if _PLAIN_NUMBERS.fullmatch(joined) and (mark == POINT or POINT not in joined):
        with suppress(ValueError, OverflowError):  # Reading word by word will name the cell.
            numbers = np.array(cells, np.float64 if family is Family.FLOAT else np.int64)
            if np.isfinite(numbers).all():
                return convert(numbers, dtype, name, locate)
    spellings = [cell_spelling(cell, mark) for cell in cells]
    other = COMMA if mark == POINT else POINT
    for index, (cell, spelling) in enumerate(zip(cells, spellings, strict=True)):
        if spelling is None and cell_spelling(cell, other):
            raise FeedError(
                f"{quoted(cell)} in {locate(index)} has {other!r} as its decimal mark, but earlier "
                f"cells have {mark!r}. Use one of them throughout."
            )
    words = [spelling or cell for cell, spelling in zip(cells, spellings, strict=True)]
    return read_words(words, dtype, name, locate)
