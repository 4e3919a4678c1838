"""OpenDocument workbooks. calamine reads the values, and one pass over the XML reads everything else."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.parsers import expat

from ...utils import MAX_LINE_BYTES
from ._base import CalamineWorkbook, Extent, Sheet

_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")
_VALUE_ATTRIBUTES = {f"office:{prefix}value" for prefix in ("", "string-", "date-", "time-", "boolean-")}
_PADDED_NUMBER = re.compile(r"0[0-9]+|-?[0-9]+[.,][0-9]*0")


class _PaddedNumber(NamedTuple):
    """A range of equal numbers that are displayed with leading or trailing zeros."""

    rows: range
    columns: range
    text: str


class _ContentScanner:
    """Collects, for each sheet title, the extent, the ranges that are merged down and the padded numbers."""

    def __init__(self) -> None:
        self.extents: list[Extent] = []
        self.merged_ranges: dict[str, list[Any]] = defaultdict(list)
        self.padded_numbers: dict[str, list[_PaddedNumber]] = defaultdict(list)
        # The characters that repeated cells and repeated spaces add to those in the XML.
        self.expanded_character_count = 0
        self._title, self._rows, self._columns = "", range(0), range(0)
        self._text: list[str] = []
        self._attributes: dict[str, str] = {}

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELL_TAGS:
            self._columns = _get_next_range(self._columns, attributes.get("table:number-columns-repeated"))
            self._attributes, self._text = attributes, []
        elif tag == "table:table-row":
            self._rows, self._columns = (
                _get_next_range(self._rows, attributes.get("table:number-rows-repeated")),
                range(0),
            )
        elif tag == "table:table":
            self._title, self._rows = attributes.get("table:name", ""), range(0)
            self.extents.append((0, 0))
        elif tag == "text:s":
            self.expanded_character_count += (_parse_count(attributes.get("text:c")) - 1) * self._count_repeats()

    def add_text(self, text: str) -> None:
        self._text.append(text)

    def end_element(self, tag: str) -> None:
        if tag not in _CELL_TAGS or not (attributes := self._attributes):
            return
        rows, columns, value_type = self._rows, self._columns, attributes.get("office:value-type")
        if (height := _parse_count(attributes.get("table:number-rows-spanned"))) > 1:
            last_cell = (rows.start + height - 1, columns.start)
            self.merged_ranges[self._title].append(((rows.start, columns.start), last_cell))
        if value_type or "table:formula" in attributes or not _VALUE_ATTRIBUTES.isdisjoint(attributes):
            self.extents[-1] = (rows.stop, max(self.extents[-1][1], columns.stop))
            text = "".join(self._text)
            if (repeat_count := self._count_repeats()) > 1:
                self.expanded_character_count += (repeat_count - 1) * max(map(len, [text, *attributes.values()]))
            if value_type == "float" and _PADDED_NUMBER.fullmatch(text := text.strip()):
                text = text.replace(",", ".")
                if float(text) == float(attributes.get("office:value", "nan")):
                    self.padded_numbers[self._title].append(_PaddedNumber(rows, columns, text))

    def _count_repeats(self) -> int:
        return (self._rows.stop - self._rows.start) * (self._columns.stop - self._columns.start)


def _parse_count(value: str | None) -> int:
    return max(1, int(value[:20])) if value and value.lstrip("+").isdecimal() else 1


def _get_next_range(previous: range, repeat_count: str | None) -> range:
    return range(previous.stop, previous.stop + _parse_count(repeat_count))


class OdsWorkbook(CalamineWorkbook):
    """calamine loads every sheet when it opens the file, and omits merged ranges and number formats."""

    _has_merged_ranges = False

    def _measure_sheets(self) -> Iterable[Extent]:
        self._scanner = scanner = _ContentScanner()
        parser = expat.ParserCreate()
        parser.buffer_text, parser.CharacterDataHandler = True, scanner.add_text
        parser.StartElementHandler, parser.EndElementHandler = scanner.start_element, scanner.end_element
        parser.ParseFile(self._archive.open("content.xml"))
        yield from scanner.extents
        if scanner.expanded_character_count > MAX_LINE_BYTES:
            raise ValueError(
                f"The repeated cells of {self._name} expand to over {MAX_LINE_BYTES:,} characters, the limit. "
                "Save it as CSV."
            )

    def read_sheet(self, title: str) -> Sheet:
        return super().read_sheet(title)._replace(merged_ranges=self._scanner.merged_ranges[title])

    def restore_displayed_values(self, sheet: Sheet, *, with_errors: bool) -> None:
        for rows, columns, text in self._scanner.padded_numbers[sheet.title]:
            for row in sheet.grid[rows.start : rows.stop] if text.isdecimal() else ():
                row[columns.start : columns.stop] = [text] * len(columns)

    def read_displayed_decimals(self, sheet: Sheet, column_index: int) -> dict[int, str]:
        padded_numbers = self._scanner.padded_numbers[sheet.title]
        return {index: text for rows, columns, text in padded_numbers if column_index in columns for index in rows}
