"""Excel 97-2003 workbooks. xlrd loads one sheet at a time and gives number formats; calamine does neither."""

import datetime
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from ._base import Extent, Sheet, Workbook, check_extents, format_fixed_decimals, pad_with_zeros


class XlsWorkbook(Workbook):
    """A workbook in the BIFF format, in which one sheet cannot exceed the limit on cells."""

    def __init__(self, name: str, content: BinaryIO) -> None:
        import xlrd

        self._name, self._extents = name, dict[str, Extent]()
        content.seek(0)
        with self._translate_errors():
            self._book = xlrd.open_workbook(
                file_contents=content.read(),
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
                ignore_workbook_corruption=True,
            )
            self.visibility = {}
            for title in self._book.sheet_names():
                sheet = self._book.sheet_by_name(title)
                self.visibility[title], self._extents[title] = sheet.visibility == 0, _measure_sheet(sheet)
                check_extents(name, self._extents.values())
                # Formatted blank cells are not in the extent, but they take memory.
                if sheet.nrows * sheet.ncols > 2 * self._extents[title][0] * self._extents[title][1]:
                    self._book.unload_sheet(title)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # xlrd reports a damaged file with many exception types.
            if self._name in str(error):
                raise
            raise ValueError(f"{self._name} is not a workbook that can be read: {error!r}.") from None

    def read_sheet(self, title: str) -> Sheet:
        sheet, (row_count, column_count) = self._book.sheet_by_name(title), self._extents[title]
        grid = []
        for row_index in range(row_count):
            values = [self._convert_cell(cell) for cell in sheet.row_slice(row_index)[:column_count]]
            grid.append(values + [""] * (column_count - len(values)))
        merged_ranges = [((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells]
        return Sheet(title, grid, merged_ranges)

    def read_displayed_decimals(self, sheet: Sheet, column_index: int) -> dict[int, str]:
        worksheet = self._book.sheet_by_name(sheet.title)
        return format_fixed_decimals(
            (row_index, row[column_index], self._get_format_code(worksheet.cell(row_index, column_index)))
            for row_index, row in enumerate(sheet.grid)
            if column_index < worksheet.row_len(row_index)
        )

    def _get_format_code(self, cell: Any) -> str:
        with suppress(LookupError):
            return self._book.format_map[self._book.xf_list[cell.xf_index].format_key].format_str or ""
        return ""

    def _convert_cell(self, cell: Any) -> Any:
        if isinstance(cell.value, str):
            return cell.value
        import xlrd

        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "")
        if cell.ctype == xlrd.XL_CELL_DATE:
            with suppress(OverflowError, ValueError):
                value = xlrd.xldate_as_datetime(cell.value, self._book.datemode)
                return value.time() if cell.value < 1 else value.date() if value.time() == datetime.time() else value
        return pad_with_zeros(cell.value, self._get_format_code(cell))


def _measure_sheet(sheet: Any) -> Extent:
    row_count = column_count = 0
    for row_index in range(sheet.nrows):
        # The cell types 0 and 6 are empty and blank.
        if width := len(bytes(sheet.row_types(row_index)).rstrip(b"\0\6")):
            row_count, column_count = row_index + 1, max(column_count, width)
    return row_count, column_count
