"""Lines to records, by Python's strict CSV parser. Only a line that it rejects is repaired."""

import csv
import importlib.util
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from ..utils import TextFile
from ._table import Batch, SourceLocation

# The parser rejects these inside a cell, and takes no long separator. Lone surrogates hide them from it.
_STAND_INS = {"\r": "\udff0", "\n": "\udff1", "\0": "\udff2"}
_SEPARATOR_STAND_IN = "\udff3"
# A quote that is still open after this many characters is a stray one.
_MAX_QUOTED = 1 << 26
# The lines after a stray quote are read again. Past this many, the time would grow with the square of the file.
_MAX_LINES_READ_AGAIN = 5_000_000


@cache
def _parser() -> Any:
    """Return a private copy of the csv module's core, whose limit on a cell's size is not the whole process's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_QUOTED)
    return module


class Lines(list[str]):
    """The lines of a file that have been read and not yet used, without the last character of their line end."""

    def __init__(self, file: TextFile) -> None:
        self.file, self.end, self.first_number, self._blocks = file, "", 1, file.blocks()

    def read_more(self) -> bool:
        """Add the next block, and say whether there was one."""
        if not (text := next(self._blocks, "")):
            return False
        if not self.end:
            # Where lines end in LF, a lone CR is text.
            has_cr_ends = not text.endswith("\n") and re.match(r'(?:"[^"]*"|[^"\r\n])*\r(?!\r*\n)', text)
            is_mostly_cr = has_cr_ends and (text.endswith("\r") or text.count("\r") > text.count("\n"))
            self.end = "\r" if is_mostly_cr else "\n"
        self.extend(text.removesuffix(self.end).split(self.end))
        return True

    def drop(self, n_lines: int) -> range:
        """Let go of the first lines, and return their numbers."""
        del self[:n_lines]
        self.first_number += n_lines
        return range(self.first_number - n_lines, self.first_number)

    def blocks(self) -> Iterator[tuple[range, list[str]]]:
        """Use up the file. Yields line numbers and lines."""
        while self or self.read_more():
            block = [line.rstrip("\r") for line in self]
            yield self.drop(len(block)), block


class RecordReader:
    """Reads `lines` with one separator, or as one column if that is empty.

    With ``quoting=False``, quotation marks are text. With None, a quoted cell whose lines look like rows is an error.
    """

    def __init__(self, lines: Lines, separator: str, quoting: bool | None, skip_spaces: bool = False) -> None:
        self._lines, self.separator, self._quoting = lines, separator, quoting
        self._ambiguous_lines: range | None = None
        self._stand_ins = _STAND_INS | ({separator: _SEPARATOR_STAND_IN} if len(separator) > 1 else {})
        delimiter = separator if len(separator) == 1 else _SEPARATOR_STAND_IN
        dialect = {"delimiter": delimiter, "quoting": csv.QUOTE_NONE if quoting is False else csv.QUOTE_MINIMAL}
        self._parse = partial(_parser().reader, **dialect, strict=True, skipinitialspace=skip_spaces)
        self.has_stray_quotes, self._n_read_again = False, 0

    def sample(self, n_records: int) -> tuple[list[int], list[list[str]]]:
        """Return the first records and the positions of their lines, and leave those lines unused."""
        records: list[list[str]] = []
        starts, start = [], 0
        while start < len(self._lines) and len(records) < n_records:
            cells, n_lines, _ = self._record(start, None)
            starts.append(start)
            records.append(cells)
            start += n_lines
        return starts, records

    def batches(self, width: int, repaired: dict[str, list[SourceLocation]]) -> Iterator[Batch]:
        """Use up the lines."""
        lines = self._lines
        while lines or lines.read_more():
            with suppress(_parser().Error):
                # The usual case needs no Python for each line.
                if len(self.separator) < 2 and len(records := list(self._parse(lines))) == len(lines):
                    yield lines.drop(len(records)), records
                    continue
            numbers, records, start, stop = [], [], 0, len(lines)
            while start < stop:
                cells, n_lines, is_repaired = self._record(start, width)
                numbers.append(lines.first_number + start)
                records.append(cells)
                if is_repaired:
                    repaired.setdefault("read with their stray quotes as text", []).append(numbers[-1])
                start += n_lines
            self.check_quoting()
            lines.drop(start)
            yield numbers, records

    def check_quoting(self) -> None:
        """Raise if the quotation marks of a record that was read may be text."""
        if lines := self._ambiguous_lines:
            raise ValueError(
                f"{self._lines.file.name}, lines {lines[0]} to {lines[-1]} are either {len(lines):,} rows or one "
                "quoted text. Pass quoting=False if quotation marks are text, or quoting=True if they enclose cells."
            )

    def _is_ambiguous(self, lines: list[str], width: int) -> bool:
        """Return whether the `lines` of one record could also be rows of `width` fields."""
        field_counts = [len(self._split(line)) for line in lines if line.strip()]
        return len(field_counts) > 1 and (min(field_counts) >= width or 2 * field_counts.count(width) > len(lines))

    def _record(self, start: int, width: int | None) -> tuple[list[str], int, bool]:
        """Return the cells of the record at `start`, the number of its lines, and whether it was repaired."""
        reader = self._parse(self._hidden_lines(start))
        with suppress(_parser().Error):
            cells = next(reader)
            # In a file that is broken anyway, two stray quotes may have joined lines that are rows of their own.
            spanned = self._lines[start : start + reader.line_num]
            if not (
                len(spanned) > 1
                and width
                and (len(cells) != width or self.has_stray_quotes)
                and all(not line.strip() or len(self._split(line)) >= width for line in spanned)
            ):
                # Without a `width`, a record after a stray quote is left for the repair above.
                may_be_rows = self._quoting is None and len(spanned) > 1 and (width or not self.has_stray_quotes)
                if may_be_rows and self._is_ambiguous(spanned, width or len(cells)):
                    first_line = self._lines.first_number + start
                    self._ambiguous_lines = self._ambiguous_lines or range(first_line, first_line + len(spanned))
                for character, stand_in in self._stand_ins.items():
                    cells = [cell.replace(stand_in, character) for cell in cells]
                return cells, len(spanned), False
        self.has_stray_quotes, self._n_read_again = True, self._n_read_again + reader.line_num - 1
        if self._n_read_again > _MAX_LINES_READ_AGAIN:
            where = f"{self._lines.file.name}, line {self._lines.first_number + start}"
            raise ValueError(f"{where}: too many quotes are never closed. Save the file again as CSV.")
        return self._split(self._lines[start]), 1, True

    def _hidden_lines(self, start: int) -> Iterator[str]:
        while start < len(self._lines) or self._lines.read_more():
            body = (line := self._lines[start]).rstrip("\r")
            end = line[len(body) :] + self._lines.end
            for character, stand_in in self._stand_ins.items():
                body = body.replace(character, stand_in)
            yield body + end
            start += 1

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r").split(self.separator or _SEPARATOR_STAND_IN)
        if self._quoting is False:
            return cells
        return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]
