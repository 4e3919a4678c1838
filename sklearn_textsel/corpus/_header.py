"""Find the header among a table's first rows, or ask."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any

from ._names import FAMILIAR_NAMES, HASH_COLUMN, LABEL_NAMES, TEXT_NAMES, TITLE_NAMES, has_part
from ._table import Batch, ReadOptions, SourceLocation, Table, cell_text, key_of

# The header is among this many first rows, and is judged against the rows up to the second number.
_EARLY_ROWS, EVIDENCE_ROWS = 30, 100
# With this many values in a column, a cell that is unlike all of them is hardly one of them.
_MANY_VALUES = 20
_SENTENCE = re.compile(r"[,。!?]|\w\.(?: |$)|(?:\S+ ){3}|[^\x00-\x7f]{9}|.{60}")
_IMPORT_ID = re.compile(r"""\{["']ImportId["']:""")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def _shape(key: str) -> str:
    """Return what numbers, dates or ids of one kind have in common."""
    return _NUMBER.sub("9", key)


def is_coded(values: Iterable[str]) -> bool:
    """Say whether all the values are numbers, or are dates or ids of one form."""
    shapes: set[str] = set()
    for value in values:
        shapes.add(shape := _shape(value))
        # Texts that differ only in a number are not codes.
        if len(shapes) > 1 or "9" not in shape or sum(map(str.isalpha, shape)) > 4 or not shape.isascii():
            return False
    return bool(shapes)


def size_of(text: str) -> int:
    """Count the words of an English text, or the characters of a Chinese one."""
    return len(text.split()) if text.isascii() else len(text)


def _evidence(row: list[str], below: list[list[str]]) -> tuple[int, int]:
    """Weigh the signs that `row` is a header, and those that it is data. One weak sign counts 1."""
    as_header = as_data = as_numbers = 0
    columns = [[other[c] for other in below if c < len(other) and other[c] and other != row] for c in range(len(row))]
    sizes = [median(map(size_of, values)) if values else 0 for values in columns]
    for key, values, size in zip(row, columns, sizes, strict=True):
        counts, has_codes, is_many = Counter(values), is_coded(values), len(values) >= _MANY_VALUES
        # A word such as "question" over the short column is likely to be a label.
        is_misplaced = key in TEXT_NAMES - TITLE_NAMES and size < max(sizes)
        if not key or (key in FAMILIAR_NAMES and (key in counts or is_misplaced)):
            continue
        if has_codes and _shape(key) == _shape(values[0]):
            as_numbers = 2
        elif key in counts:
            as_data += 3
        elif key in FAMILIAR_NAMES:
            as_header += 2
        elif has_codes or (is_many and 10 * list(counts.values()).count(1) <= len(values)):
            as_header += 1 + is_many
        elif _SENTENCE.search(key):
            as_data += 1
        elif has_part(key, FAMILIAR_NAMES) or 2 * size_of(key) <= size:
            as_header += 1
    return as_header, as_data + as_numbers


def _is_header(row: list[str], below: list[list[str]]) -> bool | None:
    """Return None if the row could be either."""
    others = [key for key in row if key and key not in FAMILIAR_NAMES]
    if len(others) > 1 and others == list(map(str, range(len(others)))):
        return True  # pandas numbers the columns that have no name.
    as_header, as_data = _evidence(row, below)
    return True if as_header >= 2 and as_header > 2 * as_data else False if as_data > as_header else None


def naming_score(row: list[str], options: ReadOptions) -> int:
    """Count a row's wanted names. A name for the text together with one for the label counts too."""
    return len(options.wanted_names().intersection(row)) + bool(TEXT_NAMES & set(row) and LABEL_NAMES & set(row))


def find_survey_header_rows(rows: list[list[Any]]) -> range | None:
    """Return the indices of the header rows of a Qualtrics export: field ids, questions and, in CSV, import ids."""
    for index, row in enumerate(rows[:3]):
        if any(isinstance(cell, str) and _IMPORT_ID.match(cell) for cell in row):
            return range(index + 1)
    is_survey = len(rows) > 1 and ("ResponseId", "Response ID") in zip(*rows[:2], strict=False)
    return range(2) if is_survey else None


def find_header(name: str, rows: list[list[Any]], options: ReadOptions, *, must_be_sure: bool = True) -> int | None:
    """Return the position of the header in `rows`, or None if they are all data."""
    keys = [list(map(key_of, row)) for row in rows[:EVIDENCE_ROWS]]
    filled = [sum(map(bool, row)) for row in keys]
    # A review file has its header, whatever the options say of the files that it is read with.
    if (review_header := next((index for index, row in enumerate(keys) if HASH_COLUMN in row), None)) is not None:
        return review_header
    if options.header is False or not any(filled):
        return None
    usual = max(sorted(set(filled) - {0}, reverse=True), key=filled.count)
    first = next(place for place, n_filled in enumerate(filled) if n_filled >= usual)

    if (survey_rows := find_survey_header_rows(rows)) is not None:
        return max(survey_rows[:2], key=lambda index: len(options.wanted_names().intersection(keys[index])))
    named = max(
        range(len(keys[:_EARLY_ROWS])), key=lambda place: (naming_score(keys[place], options), filled[place] > 1)
    )
    if options.wanted_names().intersection(keys[named]):
        return named
    if naming_score(keys[named], options):
        # Familiar words are data if their row has the values of the others, or if it is below a row of the table.
        rival = keys[first] if first < named and filled[first] >= filled[named] else []
        recurs = any(
            key and key == row[c]
            for row in keys[named + 1 :]
            if row != keys[named]
            for c, key in enumerate(keys[named][: len(row)])
        )
        is_inside = rival and (
            options.header or recurs or FAMILIAR_NAMES & set(rival) or _evidence(rival, keys[first + 1 :])[1] >= 3
        )
        if not is_inside and _evidence(keys[named], keys[named + 1 :])[1] < 2:
            return named
    if options.header:
        return first
    if max(filled) == 1 and len(keys[first]) == 1:
        # In one column, only a familiar name can be told from a text.
        return first if keys[first][0] in FAMILIAR_NAMES else None
    verdict = _is_header(keys[first], keys[first + 1 :])
    # A header with a blank name has fewer cells than its rows.
    above = max((place for place in range(first) if filled[place]), default=None)
    if not verdict and above is not None and _is_header(keys[above], keys[first:]):
        return above
    if verdict is None and must_be_sure:
        shown = ", ".join(f"{cell_text(cell):.30}" for cell in rows[first][:8])
        raise ValueError(
            f"{name} starts with {shown!r}, which could be names or data. Pass header=True or header=False."
        )
    return first if verdict else None


def headings_of(rows: list[list[Any]], header: int | None, width: int) -> list[str]:
    """Return the header's cells, or else numbers."""
    return list(map(str, range(1, width + 1))) if header is None else list(map(cell_text, rows[header]))


def describe_header(
    table: Table, above: list[list[Any]], places: Sequence[SourceLocation], header: int | None
) -> Table:
    """Note where the header is. Rows above it that are as wide as the table may be data, so they are reported."""
    table.details.append("no header" if header is None else f"header in {table.unit} {places[header]}")
    table.has_names = header is not None
    if header is not None and (survey_rows := find_survey_header_rows(above)):
        _drop_first_rows(table, survey_rows.stop - header - 1)
    width = max(2, sum(map(bool, table.headings)))
    for place, row in zip(places, above[: header or 0], strict=False):
        if sum(bool(key_of(cell)) for cell in row) >= width:
            table.record_repair("passed over, because they are above the header", place)
    return table


def _drop_first_rows(table: Table, row_count: int) -> None:
    def iter_remaining(batches: Iterator[Batch], remaining_count: int) -> Iterator[Batch]:
        for locations, rows in batches:
            for location in locations[:remaining_count]:
                table.record_repair("passed over, because they are further header rows", location)
            yield locations[remaining_count:], rows[remaining_count:]
            remaining_count = max(0, remaining_count - len(rows))

    del table.sample[:row_count]
    table.batches = iter_remaining(table.batches, row_count)
