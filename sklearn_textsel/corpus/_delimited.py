"""CSV and its relatives, and plain lines of text."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain

from ._header import EVIDENCE_ROWS, describe_header, find_header, headings_of, naming_score
from ._names import FAMILIAR_NAMES, HASH_COLUMN
from ._records import Lines, RecordReader
from ._table import ReadOptions, SourceLocation, Table, key_of

_SEPARATORS = ("\t", ",", ";", "|")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r*', re.IGNORECASE)
_REVIEW_HEADER = re.compile(rf'([\t,;|])"?{HASH_COLUMN}\b')
_QUOTE_AFTER_SPACE = re.compile(r' +"')


def open_delimited(lines: Lines, options: ReadOptions, suffix: str) -> Table:
    """Open a table. Unless labels are needed or the name ends in .csv or .tsv, it may also be a text on each line."""
    name, separator = lines.file.name, options.separator
    if separator and set(separator) & set('"\r\n'):
        raise ValueError(f"separator={separator!r} holds a quote or a line break, which cannot separate columns.")
    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])) and declared[1] not in '"\r':
        separator = declared[1] if separator is None else separator
        lines.drop(1)
        _ = lines or lines.read_more()
    if lines and (review_separator := _REVIEW_HEADER.search(lines[0])):
        separator, options = review_separator[1], replace(options, quoting=True)
    is_named_table = suffix in (".csv", ".tsv")
    is_table = is_named_table or options.labelled or bool(separator or options.text or options.header is not None)
    if options.label_source and not is_table:
        return _open_lines(lines)
    if separator is None:
        separator = _find_separator(lines, options, suffix, must_be_sure=is_table)

    # Comma-separated and semicolon-separated files follow RFC 4180. Other files are often written without quoting.
    follows_rfc = separator in (",", ";") or (not separator and suffix not in (".tsv", ".txt"))
    quoting = True if options.quoting is None and follows_rfc else options.quoting
    reader = RecordReader(lines, separator, quoting)
    starts, rows = reader.sample(EVIDENCE_ROWS)
    if (
        separator != " "
        and quoting is not False
        and any(_QUOTE_AFTER_SPACE.match(cell) for row in rows for cell in row)
    ):
        reader = RecordReader(lines, separator, quoting, skip_spaces=True)
        starts, rows = reader.sample(EVIDENCE_ROWS)
    if is_table:
        reader.check_quoting()
    must_be_sure = is_named_table or (lines.file.is_stream and (is_table or len(rows) > 2))
    header = find_header(name, rows, options, must_be_sure=must_be_sure)
    width = _usual_width(rows) if header is None else len(rows[header])

    # Prose is full of commas, so without a header only tabs, or coded values in a pipe, make a table of plain text.
    is_regular = len(rows) > 1 and separator and all(len(row) == width for row in rows if row)
    if not (is_table or header is not None or (is_regular and (separator == "\t" or lines.file.is_stream))):
        return _open_lines(lines)

    numbers = [lines.first_number + start for start in starts]
    repaired: dict[str, list[SourceLocation]] = {}
    records = reader.batches(width, repaired)
    if header is not None:
        lines.drop(starts[header])
        first_numbers, first_rows = next(records)
        records = chain([(first_numbers[1:], first_rows[1:])], records)
    headings, details = headings_of(rows, header, width), [f"separator {separator!r}"] * bool(separator)
    table = Table(name, headings, records, "line", details, lines.file, separator, strips_text=True, repaired=repaired)
    return describe_header(table, rows, numbers, header)


def _open_lines(lines: Lines) -> Table:
    batches = ((numbers, [[line] for line in block]) for numbers, block in lines.blocks())
    return Table(lines.file.name, ["text"], batches, details=["a text on each line"], file=lines.file, has_names=False)


def _usual_width(rows: list[list[str]]) -> int:
    """Return the smallest common number of columns. A longer row can be repaired, but a cut text goes unnoticed."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return min(
        (width for width, count in widths.items() if 10 * count >= widths.total()), default=max(widths, default=1)
    )


def _find_separator(lines: Lines, options: ReadOptions, suffix: str, must_be_sure: bool) -> str:
    """Return the separator that gives rows of equal width, or else a header, or else mostly equal rows."""
    merits, start = {}, "\n".join(lines[:EVIDENCE_ROWS])
    for separator in (separator for separator in _SEPARATORS if separator in start):
        reader = RecordReader(lines, separator, options.quoting)
        rows = [row for row in reader.sample(EVIDENCE_ROWS)[1] if any(map(str.strip, row))]
        if (width := _usual_width(rows)) > 1:
            share = sum(len(row) == width for row in rows) / len(rows)
            headers = (list(map(key_of, row)) for row in rows[:30] if len(row) > 1)
            n_names = max(
                (naming_score(keys, options) + len(FAMILIAR_NAMES & set(keys)) for keys in headers), default=0
            )
            merits[separator] = (share == 1 and not reader.has_stray_quotes, n_names, share)
    if not merits:
        return ""
    best = max(merits, key=lambda separator: (*merits[separator][:2], separator == "\t", merits[separator][2]))
    is_valid, n_names, share = merits[best]
    tied = [separator for separator in merits if merits[separator][0]]
    if must_be_sure and len(tied) > 1 and (best != "\t" or suffix == ".csv"):
        choices = " or ".join(f"separator={separator!r}" for separator in tied)
        raise ValueError(f"{lines.file.name} can be cut into columns in several ways. Pass {choices}.")
    if options.labelled or is_valid:
        return best
    # The commas below a lone name belong to its texts.
    is_one_column = key_of(start.lstrip().partition("\n")[0]) in FAMILIAR_NAMES | options.wanted_names()
    return best if n_names > is_one_column or (share > 0.5 and not is_one_column) else ""
