"""Find out whether replacing a file would destroy labels."""

import warnings
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ._columns import find_existing_label_columns
from ._formats import open_tables
from ._label_cells import has_label
from ._names import HASH_COLUMN
from ._review import parse_token
from ._table import ReadOptions, Table, cell_text, get_cell

_SCANNED_BYTES = 1 << 22
_MARKERS = [HASH_COLUMN.encode(encoding) for encoding in ("ascii", "utf-16-le")]


def has_typed_labels(path: Path) -> bool:
    """Return whether `path` is a review file with changed labels or added columns, or one that cannot be read."""
    if not (path.is_file() and _has_marker(path)):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = _open_table(path)
            return table.hash_index is not None and (table.added_column_count > 0 or _has_changed_labels(table))
    except ValueError:
        return True


def has_any_labels(path: Path, label_columns: Sequence[str]) -> bool:
    """Return whether `path` is a table, and not a review file, with a value in one of the `label_columns`."""
    with suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if path.is_file() and (table := _open_table(path, label_columns)).hash_index is None:
            indices = find_existing_label_columns(table, label_columns)
            return any(has_label(table, indices, *row) for batch in table.batches for row in zip(*batch, strict=True))
    return False


def _open_table(path: Path, label_columns: Sequence[str] = ()) -> Table:
    return next(open_tables(path, ReadOptions(labelled=False, model_label=label_columns)))


def _has_marker(path: Path) -> bool:
    """Search the bytes for `HASH_COLUMN`, so that a large output of another kind need not be parsed."""
    with suppress(zipfile.BadZipFile, EOFError, RuntimeError, zlib.error), zipfile.ZipFile(path) as archive:
        members = (member for member in archive.infolist() if member.filename.endswith((".xml", ".bin")))
        return any(_contains_marker(archive.open(member).read(_SCANNED_BYTES)) for member in members)
    with path.open("rb") as stream:
        start = stream.read(_SCANNED_BYTES)
        # Parquet has its column names at the end.
        stream.seek(max(0, path.stat().st_size - _SCANNED_BYTES))
        return _contains_marker(stream.read() if start.startswith(b"PAR1") else start)


def _contains_marker(content: bytes) -> bool:
    return any(marker in content for marker in _MARKERS)


def _has_changed_labels(table: Table) -> bool:
    for _, rows in table.batches:
        for row in rows:
            label_cells = [get_cell(row, index) for index in table.default_label]
            if token := parse_token(get_cell(row, table.hash_index)):
                # Without `default_label`, the columns were moved or renamed, and the labels cannot be checked.
                if not (table.default_label and token.is_label_unchanged(label_cells)):
                    return True
            elif any(cell_text(cell).strip() for cell in (label_cells or row)):
                return True
    return False
