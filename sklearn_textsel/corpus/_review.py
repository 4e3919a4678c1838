"""Review files, in which a person types labels. A token in each row links it to its input row.

The text columns, the label columns and the token's column are adjacent, in this order. A token holds the hash of the
complete text, a checksum of the labels as they were written, the numbers of text, label and all columns, and a
checksum of the text and label columns' names. So a review file shows by itself whether a label was typed in it.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._escaping import unescape_spreadsheet_cell
from ._names import HASH_COLUMN
from ._table import Table, cell_text, get_cell, key_of

SHORTENED_LENGTH, _SHORTENED_MARKER = 5000, "…"
# Several labels in one cell are joined by this character.
REVIEW_LABEL_SEPARATOR = "|"
# The letter keeps a spreadsheet from reading a token as a number.
_TOKEN = re.compile(r"h([0-9a-f]{16})-([0-9a-f]{8})-(\d{1,5})-(\d{1,5})-(\d{1,5})-([0-9a-f]{8})")
# A spreadsheet reads such a CSV cell as a number or a date, and saves it in another form. Short integers are safe.
_CONVERTIBLE = re.compile(
    r"(?!(?:0|-?[1-9][0-9]{0,9})$)(?=.*\d)(?:[\W\d年月日]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m|e)+",
    re.IGNORECASE,
)


class ReviewToken(NamedTuple):
    """The cell of a review row under `HASH_COLUMN`."""

    text_hash: int
    label_checksum: int
    text_column_count: int
    label_column_count: int
    column_count: int
    name_checksum: int

    def __str__(self) -> str:
        return "h{:016x}-{:08x}-{}-{}-{}-{:08x}".format(*self)

    def is_label_unchanged(self, label_cells: Iterable[Any]) -> bool:
        """Return whether `label_cells` are those that were written."""
        return _compute_checksum(label_cells) == self.label_checksum


def parse_token(cell: Any) -> ReviewToken | None:
    """Return the token in `cell`, or None if it has none, as in a row that the user added."""
    match = _TOKEN.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return match and ReviewToken(*map(int, match.groups(), (16, 16, 10, 10, 10, 16)))


def build_token(
    text_hash: int,
    text_columns: Sequence[str],
    label_columns: Sequence[str],
    label_cells: Iterable[Any],
    column_count: int,
) -> str:
    """Return the cell under `HASH_COLUMN` for a row that is written with `label_cells`."""
    name_checksum = _compute_name_checksum([*text_columns, *label_columns])
    counts = len(text_columns), len(label_columns), column_count
    return str(ReviewToken(text_hash, _compute_checksum(label_cells), *counts, name_checksum))


def hash_text(text: str) -> int:
    """Return a 64-bit hash that ignores differences in white space, which spreadsheets do not preserve."""
    content = " ".join(text.split()).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "big")


def _compute_checksum(cells: Iterable[Any]) -> int:
    """Return the CRC-32 of `cells` as text."""
    return zlib.crc32("\x1f".join(cell_text(cell).strip() for cell in cells).encode("utf-8", "surrogatepass"))


def _compute_name_checksum(names: Sequence[str]) -> int:
    """Return a checksum of column names that ignores letter case."""
    return _compute_checksum(map(key_of, names))


def shorten_text(text: str) -> str:
    """Return the first `SHORTENED_LENGTH` characters of a longer text, with the marker."""
    return text if len(text) <= SHORTENED_LENGTH else text[:SHORTENED_LENGTH] + _SHORTENED_MARKER


def is_shortened(text: str) -> bool:
    """Return whether `text` has the length and the marker of a text that a review file shortened."""
    return 2 * len(text) > SHORTENED_LENGTH and _SHORTENED_MARKER in text


def escape_label(cell: Any) -> Any:
    """Put an apostrophe before a CSV label that a spreadsheet would convert, such as 1.10 or 3/4."""
    return f"'{cell}" if isinstance(cell, str) and _CONVERTIBLE.fullmatch(cell) else cell


def _unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and escape_label(text[1:]) == text else unescape_spreadsheet_cell(text)


def recognize_review(table: Table) -> None:
    """Undo the escaping of a review file's cells, and set its default columns from the first token."""
    if table.separator is not None:
        table.headings[:] = map(unescape_spreadsheet_cell, table.headings)
        table.batches = (
            (locations, [list(map(_unescape_cell, row)) for row in rows]) for locations, rows in table.batches
        )
    table.source_label, table.hash_index = None, table.columns.index(HASH_COLUMN)
    table.ignored_indices.add(table.hash_index)
    if token := next(filter(None, (parse_token(get_cell(row, table.hash_index)) for row in table.sample)), None):
        table.added_column_count = max(0, sum(map(bool, table.headings)) - token.column_count)
        label_start = table.hash_index - token.label_column_count
        text_start = label_start - token.text_column_count
        if _compute_name_checksum(table.columns[max(0, text_start) : table.hash_index]) == token.name_checksum:
            table.default_text = list(range(text_start, label_start))
            table.default_label = list(range(label_start, table.hash_index))
