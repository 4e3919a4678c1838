"""Excel's binary workbooks. The record types and layouts are those of [MS-XLSB], section 2.4."""

from collections.abc import Iterator

from ._base import CalamineWorkbook, Extent, Sheet

_BEGIN_SHEET = b"\x81\x01"
_ROW_HEADER, _CELL_FORMAT, _BEGIN_CELL_FORMATS = 0, 47, 617
_FILLED_CELLS = {*range(2, 12), 62}
_RK_CELL, _REAL_CELL = 2, 5


class XlsbWorkbook(CalamineWorkbook):
    """No library reads the number formats of this format, so numbers that differ only in those are rejected."""

    def _measure_sheets(self) -> Iterator[Extent]:
        for data in self._iter_sheet_data():
            row_count = column_count = 0
            for row_index, column_index, _, _ in _iter_cells(data):
                row_count, column_count = max(row_count, row_index + 1), max(column_count, column_index + 1)
            yield row_count, column_count

    def _iter_sheet_data(self) -> Iterator[bytes]:
        for member in self._archive.infolist():
            with self._archive.open(member) as stream:
                if stream.read(len(_BEGIN_SHEET)) == _BEGIN_SHEET:
                    yield self._archive.read(member)

    def read_displayed_decimals(self, sheet: Sheet, column_index: int) -> dict[int, str]:
        format_ids = self._read_format_ids()
        for data in self._iter_sheet_data():
            format_by_value: dict[bytes, bytes | None] = {}
            for row_index, cell_column, record_type, body in _iter_cells(data):
                if cell_column == column_index and record_type in (_RK_CELL, _REAL_CELL):
                    format_id = format_ids.get(int.from_bytes(body[4:7], "little"))
                    if format_by_value.setdefault(body[8:], format_id) != format_id:
                        raise ValueError(
                            f"{self._name}, row {row_index + 1} has a label that is the same number as another, in "
                            "another number format, such as 1.1 and 1.10. Save it as .xlsx to keep them distinct."
                        )
        return {}

    def _read_format_ids(self) -> dict[int, bytes]:
        """Return the id of the number format for each style index."""
        format_ids: list[bytes] = []
        has_styles = "xl/styles.bin" in self._archive.namelist()
        for record_type, body in _iter_records(self._archive.read("xl/styles.bin") if has_styles else b""):
            if record_type == _BEGIN_CELL_FORMATS:
                format_ids.clear()  # The earlier records describe named styles.
            elif record_type == _CELL_FORMAT:
                format_ids.append(body[2:4])
        return dict(enumerate(format_ids))


def _iter_cells(data: bytes) -> Iterator[tuple[int, int, int, bytes]]:
    """Yield the row index, column index, record type and record body of each filled cell."""
    row_index = 0
    for record_type, body in _iter_records(data):
        if record_type == _ROW_HEADER:
            row_index = int.from_bytes(body[:4], "little")
        elif record_type in _FILLED_CELLS:
            yield row_index, int.from_bytes(body[:4], "little"), record_type, body


def _iter_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(data):
        record_type, offset = _read_varint(data, offset, 2)
        size, offset = _read_varint(data, offset, 4)
        yield record_type, data[offset : (offset := offset + size)]


def _read_varint(data: bytes, offset: int, max_bytes: int) -> tuple[int, int]:
    value = 0
    for byte_index in range(max_bytes):
        value |= (data[offset + byte_index] & 0x7F) << 7 * byte_index
        if data[offset + byte_index] < 0x80:
            break
    return value, offset + byte_index + 1
