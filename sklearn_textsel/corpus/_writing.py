"""Write rows in the format that a file's name asks for."""

import csv
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from ..utils import write_atomically
from ._escaping import printable, spreadsheet_cell, to_json
from ._parquet_writing import write_parquet
from ._table import cell_text, distinct_names
from ._workbook_writing import LabelForm, write_workbook

# Takes the column names and some rows. JSON input may bring more names later.
RowWriter = Callable[[list[str], list[list[Any]]], None]

_FORMATS = {
    ".tsv": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_UNWRITABLE = (".xls", ".xlsm", ".xlsb", ".ods", ".gz", ".zip")


def output_format(path: Path | None, as_json: bool) -> str:
    """Return "csv", "tsv", "jsonl", "xlsx" or "parquet"."""
    suffix = path.suffix.lower() if path else ""
    if suffix in _UNWRITABLE or (as_json and suffix in (".xlsx", ".parquet")):
        cause = "JSON under such a name" if suffix in _FORMATS else f"{suffix} files"
        raise ValueError(
            f"Cannot write {path}: there is no way to write {cause}. Use .csv, .tsv, .jsonl, .xlsx or .parquet."
        )
    return "jsonl" if as_json else _FORMATS.get(suffix, "csv")


@contextmanager
def write_rows(
    path: Path | None,
    file_format: str,
    *,
    arrow_schema: Any = None,
    label_form: LabelForm | None = None,
    is_raw: bool = False,
) -> Iterator[RowWriter]:
    """Open `path`, which appears only if the block ends without an error, or else standard output.

    `arrow_schema` gives the Parquet metadata and some columns' types. `label_form` formats a workbook
    for typing labels. With `is_raw`, CSV and TSV get no byte-order mark and no apostrophe before a formula.
    """
    with write_atomically(path) if path else nullcontext(sys.stdout.buffer) as stream:
        if file_format == "xlsx":
            with write_workbook(stream, str(path), label_form) as write:
                yield _with_fixed_names(write)
        elif file_format == "parquet":
            with write_parquet(stream, arrow_schema) as write:
                yield write
        elif file_format == "jsonl":
            yield partial(_write_json, stream)
        else:
            yield _with_fixed_names(_delimited_writer(stream, "\t" if file_format == "tsv" else ",", is_raw))


def _with_fixed_names(write: RowWriter) -> RowWriter:
    """Write the names as the first row, and refuse any that come later."""
    header: list[str] = []

    def write_checked(names: list[str], rows: list[list[Any]]) -> None:
        if header and names != header:
            new = next(name for name in names if name not in header)
            raise ValueError(f"A later row adds the key {new!r}, after the header was written. Write JSON or Parquet.")
        write(names, rows if header else [list(names), *rows])
        header[:] = names

    return write_checked


def _send(stream: BinaryIO, text: str) -> None:
    stream.write(text.encode("utf-8", "backslashreplace"))
    stream.flush()


def _write_json(stream: BinaryIO, names: list[str], rows: list[list[Any]]) -> None:
    keys = distinct_names(names)
    _send(stream, "".join(f"{to_json(dict(zip(keys, row, strict=True)))}\n" for row in rows))


def _delimited_writer(stream: BinaryIO, separator: str, is_raw: bool) -> RowWriter:
    is_terminal = stream.isatty()
    # Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    _send(stream, "" if is_terminal or is_raw else "\ufeff")

    def spell(value: Any) -> str:
        text = cell_text(value) if is_raw else spreadsheet_cell(cell_text(value))
        # Before Python 3.11, the csv module cannot write NUL. No decoder gives this lone surrogate.
        return printable(text) if is_terminal else text.replace("\0", "\udff2")

    def write(names: list[str], rows: list[list[Any]]) -> None:
        csv.writer(lines := io.StringIO(), delimiter=separator).writerows(list(map(spell, row)) for row in rows)
        _send(stream, lines.getvalue().replace("\udff2", "\0"))

    return write
