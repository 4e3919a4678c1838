"""What the readers of all workbook formats share."""

import re
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from inspect import signature
from typing import Any, BinaryIO, NamedTuple

# A sheet is held as a full grid, out to its furthest cell, at 40 bytes a cell.
MAX_SHEET_CELLS = 1 << 24
MAX_WORKBOOK_CELLS = 2 * MAX_SHEET_CELLS
_FIXED_DECIMALS_FORMAT = re.compile(r"[#,0]*\.(0+)(?:_.|\\? )*(?:;|$)")

# The numbers of rows and columns from cell A1 to the furthest filled cell.
Extent = tuple[int, int]


class Sheet(NamedTuple):
    """The cells of a sheet from A1 on, and the first and last (row, column) of each merged range."""

    title: str
    grid: list[list[Any]]
    merged_ranges: list[Any]


class Workbook(ABC):
    """An open workbook. `visibility` maps the title of each worksheet to whether it is visible."""

    visibility: dict[str, bool]

    @abstractmethod
    def read_sheet(self, title: str) -> Sheet:
        """Return the values of the sheet `title`."""

    def restore_displayed_values(self, sheet: Sheet, *, with_errors: bool) -> None:  # noqa: B027
        """Put the leading zeros and the error values that `read_sheet` omits into the grid."""

    @abstractmethod
    def read_displayed_decimals(self, sheet: Sheet, column_index: int) -> dict[int, str]:
        """Return the displayed text, by row index, of the numbers in one column that have fixed decimals."""


class CalamineWorkbook(Workbook):
    """A zip-based workbook. calamine aborts the process if a grid does not fit in memory, so it is measured first."""

    _has_merged_ranges = True

    def __init__(self, name: str, content: BinaryIO) -> None:
        import python_calamine as calamine

        self._name, self._content, self._archive = name, content, zipfile.ZipFile(content)
        check_extents(name, self._measure_sheets())
        content.seek(0)
        self._book = calamine.CalamineWorkbook.from_filelike(content)
        self.visibility = {
            sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
            for sheet in self._book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }

    @abstractmethod
    def _measure_sheets(self) -> Iterable[Extent]:
        """Return the extent of each sheet. The declared one may be wrong, so the cells are scanned."""

    def read_sheet(self, title: str) -> Sheet:
        # Newer releases read merged cells only on request. The last one for Python 3.10 always does.
        options: dict[str, Any] = {}
        if "load_merged_cells" in signature(self._book.get_sheet_by_name).parameters:
            options["load_merged_cells"] = self._has_merged_ranges
        sheet = self._book.get_sheet_by_name(title, **options)
        merged_ranges = (self._has_merged_ranges and sheet.merged_cell_ranges) or []
        return Sheet(title, sheet.to_python(skip_empty_area=False), merged_ranges)


def check_extents(name: str, extents: Iterable[Extent]) -> None:
    """Raise if a sheet exceeds `MAX_SHEET_CELLS`, or all sheets together exceed `MAX_WORKBOOK_CELLS`."""
    cell_count = 0
    for row_count, column_count in extents:
        if row_count * column_count > MAX_SHEET_CELLS:
            raise ValueError(
                f"{name} has a sheet that reaches cell {_format_column(column_count)}{row_count}, past the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Delete the stray rows and columns, or save it as CSV."
            )
        if (cell_count := cell_count + row_count * column_count) > MAX_WORKBOOK_CELLS:
            raise ValueError(
                f"The sheets of {name} together exceed the limit of {MAX_WORKBOOK_CELLS:,} cells. "
                "Delete the sheets that you do not need, or save one as CSV."
            )


def _format_column(column_number: int) -> str:
    quotient, remainder = divmod(column_number - 1, 26)
    return (_format_column(quotient) if quotient else "") + chr(ord("A") + remainder)


def pad_with_zeros(value: Any, format_code: str) -> Any:
    """Return `value` as displayed if `format_code` is like ``000``, and otherwise unchanged."""
    is_integer = type(value) in (int, float) and value >= 0 and float(value).is_integer()
    return str(int(value)).zfill(len(format_code)) if is_integer and re.fullmatch("00+", format_code) else value


def format_fixed_decimals(cells: Iterable[tuple[int, Any, str]]) -> dict[int, str]:
    """Format each (row index, value, format code) whose code is like ``0.00``, unless that would round the value."""
    displayed = {}
    for row_index, value, format_code in cells:
        if type(value) in (int, float) and (match := _FIXED_DECIMALS_FORMAT.match(format_code)):
            text = f"{value:.{len(match[1])}f}"
            if float(text) == value:
                displayed[row_index] = text
    return displayed
