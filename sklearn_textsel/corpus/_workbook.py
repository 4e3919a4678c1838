"""The sheets of a workbook as tables."""

from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from ._header import describe_header, find_header, headings_of
from ._names import HASH_COLUMN, TEXT_NAMES
from ._table import SAMPLE_ROWS, ReadOptions, Table, cell_text, in_row_batches, key_of
from .workbooks import Sheet, Workbook, load_workbook, translate_workbook_errors

# A sheet with one column and fewer rows than this, beside a wider one, holds notes.
_MAX_NOTE_ROWS = 20


def open_workbook(name: str, content: BinaryIO, options: ReadOptions) -> Iterator[Table]:
    """Yield the requested sheet or the only visible one with data, or every visible one for label_source="sheet"."""
    is_sheet_per_class = options.label_source == "sheet"
    with translate_workbook_errors(name):
        book = load_workbook(name, content)
        sheets = [book.read_sheet(title) for title in _select_titles(name, book, options.sheet)]
        sheets = [sheet for sheet in sheets if any(row.count("") < len(row) for row in sheet.grid)] or sheets[:1]
        if not is_sheet_per_class:
            sheets = [_find_data_sheet(name, sheets, options)]
        for sheet in sheets:
            book.restore_displayed_values(sheet, with_errors=not options.labelled)
    for sheet in sheets:
        table = _build_table(f"{name} [{sheet.title}]" if is_sheet_per_class else name, sheet, options)
        table.prepare_label_column = partial(_restore_decimals, name, book, sheet)
        table.source_label = sheet.title if is_sheet_per_class else None
        yield table


def _select_titles(name: str, book: Workbook, sheet: str | int | None) -> list[str]:
    titles = list(book.visibility)
    if sheet is None:
        selected = list(filter(book.visibility.get, titles))
    else:
        selected = [title for title in titles if key_of(title) == key_of(sheet)]
        selected = selected or (titles[sheet:][:1] if isinstance(sheet, int) else [])
    if not selected:
        raise ValueError(f"{name} has no sheet {sheet!r}. Choose one with sheet=: {', '.join(map(repr, titles))}.")
    return selected


def _find_data_sheet(name: str, sheets: list[Sheet], options: ReadOptions) -> Sheet:
    def is_table(sheet: Sheet) -> bool:
        widths = [width for row in sheet.grid if (width := len(row) - row.count(""))]
        return (
            sum(width > 1 for width in widths) > 1
            or len(widths) >= _MAX_NOTE_ROWS
            or any(key_of(cell) in TEXT_NAMES for row in sheet.grid[:1] for cell in row)
        )

    sheets = [sheet for sheet in sheets if any(HASH_COLUMN in row for row in sheet.grid[:1])] or sheets
    if len(sheets) > 1 and len(sheets := list(filter(is_table, sheets)) or sheets) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        may_be_classes = options.labelled and not options.first_file
        advice = " If each holds one class, pass label_source='sheet'." if may_be_classes else ""
        raise ValueError(f"{name} has several sheets of data. Choose one with sheet=: {titles}.{advice}")
    return sheets[0]


def _build_table(name: str, sheet: Sheet, options: ReadOptions) -> Table:
    title, grid, merged_ranges = sheet
    # Titles and notes are not rows of the table, and neither is the empty area above it.
    top = next((index for index, row in enumerate(grid) if any(map(cell_text, row))), 0)
    rows, row_numbers = grid[top:], range(top + 1, len(grid) + 1)
    header = find_header(name, rows, options)
    headings = headings_of(rows, header, len(grid[0]) if grid else 0)
    start = top if header is None else top + header + 1
    if header is not None:
        # A header that is merged down takes its names from its lowest filled cells.
        stop = max([start, *(bottom + 1 for (first, _), (bottom, _) in merged_ranges if first < start <= bottom)])
        for row in grid[start:stop]:
            headings = [cell_text(cell) or heading for cell, heading in zip(row, headings, strict=True)]
        start = stop
    merged_ranges[:] = [cell_range for cell_range in merged_ranges if start <= cell_range[0][0] < len(grid)]
    _fill_merged_ranges(grid, merged_ranges)
    batches = in_row_batches(enumerate(grid[start:], start + 1), SAMPLE_ROWS)
    table = Table(name, headings, batches, "row", [f"sheet {title!r}"], strips_text=True)
    return describe_header(table, rows, row_numbers, header)


def _fill_merged_ranges(grid: list[list[Any]], merged_ranges: list[Any]) -> None:
    for (first, left), (bottom, _) in merged_ranges:
        for row in grid[first + 1 : bottom + 1]:
            row[left : left + 1] = grid[first][left : left + 1]


def _restore_decimals(name: str, book: Workbook, sheet: Sheet, column_index: int) -> None:
    """Replace the numbers of a label column with their displayed text, since 1.1 and 1.10 are one number."""
    if any(type(cell := row[column_index]) is float and not cell.is_integer() for row in sheet.grid):
        with translate_workbook_errors(name):
            for row_index, text in book.read_displayed_decimals(sheet, column_index).items():
                sheet.grid[row_index][column_index] = text
        _fill_merged_ranges(sheet.grid, sheet.merged_ranges)
