"""A file of any format as named columns and a stream of rows."""

import json
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from ..utils import TextFile

Columns = str | int | Sequence[str | int] | None
# A line number, a row number, or the name of a file.
SourceLocation = int | str
# Some rows' places, and their cells.
Batch = tuple[Sequence[SourceLocation], list[list[Any]]]
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of :func:`load_corpus`, and the columns of the model or of the first file that the file must have.

    Column numbers in `model_text` and `model_label` are a last resort, unless `binds_numbers` is set. `first_file`
    names the file that they come from, and is None for a model.
    """

    text: Columns = None
    label: Columns = None
    label_separator: str | None = None
    none_label: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    quoting: bool | None = None
    label_source: str | None = None
    labelled: bool = True
    model_text: Sequence[str] = ()
    model_label: Sequence[str] = ()
    binds_numbers: bool = False
    first_file: str | None = None

    def wanted_names(self) -> set[str]:
        """Return the column names to look for."""
        names = chain(names_in(self.text), names_in(self.label), self.model_text, self.model_label)
        return {key_of(name) for name in names if not name.isdecimal()}


@dataclass
class Table:
    """An open file. `headings` are as typed, or "1", "2" and so on without a header. JSON adds more as it goes.

    A row of a delimited file may have another length than `headings`. `repaired` lists places by what was done there.
    """

    name: str
    headings: list[str]
    batches: Iterator[Batch]
    unit: str = "line"
    # How the file was read, in words for the user.
    details: list[str] = field(default_factory=list)
    file: TextFile | None = None
    separator: str | None = None
    strips_text: bool = False
    arrow_schema: Any = None
    repaired: dict[str, list[SourceLocation]] = field(default_factory=dict)
    sample: list[list[Any]] = field(default_factory=list)
    # False if the file itself does not name its columns.
    has_names: bool = True
    # The indices of the columns that the format designates, and of those that inference must ignore.
    default_text: list[int] = field(default_factory=list)
    default_label: list[int] = field(default_factory=list)
    ignored_indices: set[int] = field(default_factory=set)
    # The indices of the columns that are computed from others, and are not in the file.
    derived_indices: set[int] = field(default_factory=set)
    # For a column index, the first partition that lacks this column.
    missing_partitions: dict[int, str] = field(default_factory=dict)
    # For a column index, a function from a row's location and cells to its label cell.
    label_converters: dict[int, Callable[[SourceLocation, list[Any]], Any]] = field(default_factory=dict)
    prepare_label_column: Callable[[int], None] | None = None
    # The indices of the columns whose integers stand for class names that the file declares.
    class_id_indices: list[int] = field(default_factory=list)
    # The label of every row, which is the name of the file or sheet.
    source_label: str | None = None
    # In a review file, the index of the tokens' column, and the number of columns that the user added.
    hash_index: int | None = None
    added_column_count: int = 0

    def __post_init__(self) -> None:
        # Rows from a pipe must be answered before more arrive, and a folder has nothing to guess.
        wanted, first = 1 if self.unit == "file" or (self.file and self.file.is_stream) else SAMPLE_ROWS, []
        while len(self.sample) < wanted and (batch := next(self.batches, None)):
            first.append(batch)
            self.sample += batch[1][: SAMPLE_ROWS - len(self.sample)]
        self.batches = chain(first, self.batches)

    @property
    def columns(self) -> list[str]:
        """The columns' names. One with a blank heading goes by its number."""
        return [heading.strip() or str(number) for number, heading in enumerate(self.headings, 1)]

    def locate(self, location: SourceLocation) -> str:
        """Name a row in a message."""
        return location if isinstance(location, str) else f"{self.name}, {self.unit} {location}"

    def values(self, column: int) -> list[str]:
        """Return the sample's filled cells in one column."""
        return list(filter(None, (cell_text(row[column]).strip() for row in self.sample if column < len(row))))

    def find_index(self, name: str) -> int | None:
        """Return the index of the first column with exactly this name, or None."""
        return self.columns.index(name) if name in self.columns else None

    def add_derived_column(self, name: str, compute_cell: Callable[[list[Any]], Any]) -> int:
        """Append a column that is a function of each row's cells, and return its index."""
        index = len(self.headings)
        self.headings.append(name)
        self.derived_indices.add(index)

        def fill_rows(rows: list[list[Any]]) -> list[list[Any]]:
            for row in rows:
                row += [None] * (index + 1 - len(row))
                row[index] = compute_cell(row)
            return rows

        fill_rows(self.sample)
        self.batches = ((locations, fill_rows(rows)) for locations, rows in self.batches)
        return index

    def record_repair(self, repair: str, location: SourceLocation) -> None:
        """Add `location` to the rows that are reported under the description `repair`."""
        self.repaired.setdefault(repair, []).append(location)


def get_cell(row: list[Any], index: int | None) -> Any:
    """Return the cell at `index`, or None if the row is shorter or `index` is None."""
    return row[index] if index is not None and index < len(row) else None


def names_in(columns: Columns) -> list[str]:
    """List the names in a `text` or `label` argument."""
    return [] if columns is None else list(map(str, [columns] if isinstance(columns, str | int) else columns))


def cell_text(value: Any) -> str:
    """Spell a cell as the user sees it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)


def key_of(cell: Any) -> str:
    """Spell the start of a cell so that case, width and outer spaces do not matter."""
    return unicodedata.normalize("NFKC", cell_text(cell)[:200]).strip().casefold()


def in_row_batches(rows: Iterable[tuple[SourceLocation, list[Any]]], size: int) -> Iterator[Batch]:
    """Gather (place, cells) pairs into batches."""
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield [place for place, _ in batch], [cells for _, cells in batch]


def distinct_names(names: list[str]) -> list[str]:
    """Add its number to each name that is blank or repeats an earlier one."""
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or str(number)
        while name in distinct:
            name = f"{name}_{number}"
        distinct[name] = None
    return list(distinct)
