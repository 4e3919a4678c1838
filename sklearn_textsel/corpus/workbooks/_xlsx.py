"""Office Open XML workbooks: .xlsx and .xlsm."""

import re
import warnings
from collections.abc import Iterator
from functools import reduce
from typing import IO, Any
from xml.parsers import expat

from ._base import CalamineWorkbook, Extent, Sheet, format_fixed_decimals, pad_with_zeros

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
# A cell may omit its reference, and then follows the previous one.
_UNREFERENCED_CELL = re.compile(rb'[<:]c(?! r="[A-Z]{1,3}\d{1,9}")(?:\s[^<>]*)?>')
_REFERENCE = re.compile(r"([A-Za-z]+)(\d+)")
_ZEROS_FORMAT = re.compile(rb'formatCode="00+"')
_CHUNK_BYTES, _OVERLAP_BYTES = 1 << 22, 400


class XlsxWorkbook(CalamineWorkbook):
    """calamine reads the values. openpyxl, which is ten times as slow, reads the number formats where they matter."""

    _has_zeros = _has_errors = False

    def _measure_sheets(self) -> Iterator[Extent]:
        for member in self._archive.infolist():
            if re.search(r"(?:sheets?/[^/]*|sheet\d*|styles)\.xml$", member.filename, re.IGNORECASE):
                yield self._scan_member(self._archive.open(member)) or _parse_extent(self._archive.open(member))

    def _scan_member(self, stream: IO[bytes]) -> Extent | None:
        """Return the extent by a regular expression, or None if the sheet needs an XML parser."""
        row_count, column_count, is_regular, xml = 0, 0, True, b""
        while chunk := stream.read(_CHUNK_BYTES):
            xml = xml[-_OVERLAP_BYTES:] + chunk
            self._has_zeros |= bool(_ZEROS_FORMAT.search(xml))
            self._has_errors |= b' t="e"' in xml
            is_regular = is_regular and not _UNREFERENCED_CELL.search(xml)
            if cells := _FILLED_CELL.findall(xml):
                column_count = max(column_count, *map(_parse_column, {letters for letters, _ in cells}))
                row_count = max(row_count, *map(int, {digits for _, digits in cells}))
        return (row_count, column_count) if is_regular else None

    def restore_displayed_values(self, sheet: Sheet, *, with_errors: bool) -> None:
        if self._has_zeros or (self._has_errors and with_errors):
            for row, cells in zip(sheet.grid, self._iter_cell_rows(sheet), strict=False):
                for column_index, cell in enumerate(cells[: len(row)]):
                    if cell.data_type == "e":
                        row[column_index] = cell.value
                    elif cell.data_type == "n" and cell.value is not None:
                        row[column_index] = pad_with_zeros(row[column_index], cell.number_format)

    def read_displayed_decimals(self, sheet: Sheet, column_index: int) -> dict[int, str]:
        return format_fixed_decimals(
            (row_index, cell.value, cell.number_format)
            for row_index, cells in enumerate(self._iter_cell_rows(sheet))
            for cell in cells[column_index : column_index + 1]
        )

    def _iter_cell_rows(self, sheet: Sheet) -> Iterator[Any]:
        import openpyxl

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about drawings and styles that openpyxl would not save.
            worksheet = openpyxl.load_workbook(self._content, read_only=True, data_only=True)[sheet.title]
            worksheet.reset_dimensions()
            yield from worksheet.iter_rows(max_row=len(sheet.grid))


def _parse_column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _parse_extent(stream: IO[bytes]) -> Extent:
    row_number = column_number = row_count = column_count = 0

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row_number, column_number, row_count, column_count
        tag, reference = tag.rpartition(":")[2], attributes.get("r", "")
        if tag == "row":
            row_number, column_number = int(reference) if reference.isdecimal() else row_number + 1, 0
        elif tag == "c" and (match := _REFERENCE.fullmatch(reference)):
            row_number, column_number = int(match[2][:12]), _parse_column(match[1][:8].upper().encode())
        elif tag == "c":
            column_number += 1
        elif tag in ("v", "is"):
            row_count, column_count = max(row_count, row_number), max(column_count, column_number)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.ParseFile(stream)
    return row_count, column_count
