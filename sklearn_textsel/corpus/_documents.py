"""Turn a table's rows into texts and labels."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from operator import itemgetter, not_
from typing import Any, NamedTuple, cast

from ..targets import MAX_CLASS_COUNT
from ..text import JoinedCells
from ..utils import Source
from ._columns import find_columns
from ._formats import open_tables
from ._label_cells import Label, LabelReader, clean_label
from ._labels import (
    check_class_count,
    check_inferred_column,
    check_joined_labels,
    count_classes,
    first_of,
    warn_of_label_mistakes,
)
from ._review import parse_token
from ._table import ReadOptions, SourceLocation, Table, cell_text, get_cell


class Documents:
    """The texts of a table, to be read once."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table = table
        if options.labelled and not (
            table.headings and any(cell not in ("", None) for row in table.sample for cell in row)
        ):
            hint = (
                " If its one row is data, pass header=False."
                if any(detail.startswith("header") for detail in table.details)
                else ""
            )
            raise ValueError(f"{table.name} has no rows of data.{hint}")
        self._texts, self.label_indices, self._is_label_inferred = find_columns(table, options)
        self._options, self.n_rows = options, 0

    @classmethod
    def from_source(cls, source: Source, options: ReadOptions) -> "Documents":
        """Open the one table of a file, a directory or a byte stream."""
        return cls(next(open_tables(source, options)), options)

    @property
    def text_columns(self) -> list[str]:
        """The names of the text columns."""
        return [name for column in self._texts for name in self.table.columns[column : column + 1]]

    @property
    def text_positions(self) -> list[int]:
        """The positions of the text columns."""
        return self._texts

    def rows(self) -> Iterator[tuple[str, tuple[SourceLocation, list[Any]]]]:
        """Yield the text of every row, with its location and its cells."""
        for locations, rows, texts in self._batches():
            yield from zip(texts, zip(locations, rows, strict=True), strict=True)
        self._report_repairs()

    def describe(self) -> str:
        """Say in one line what has been read."""
        table = self.table
        details = ", ".join([table.file.encoding or "ASCII", *table.details] if table.file else table.details)
        return (
            f"Read {self.n_rows:,} rows from {table.name} ({details}): text {', '.join(map(repr, self.text_columns))}"
        )

    def _batches(self) -> Iterator[tuple[Sequence[SourceLocation], list[list[Any]], list[str]]]:
        for locations, rows in self.table.batches:
            if set(map(len, rows)) != {len(self.table.headings)}:
                rows = list(map(self._fitted, locations, rows))
            self.n_rows += len(rows)
            parts = [self._column(locations, rows, column) for column in self._texts] if self.table.headings else []
            if self.table.strips_text:
                parts = [list(map(str.strip, part)) for part in parts]
            if len(parts) == 1:
                yield locations, rows, parts[0]
            else:
                yield locations, rows, [JoinedCells.of([part[row] for part in parts]) for row in range(len(rows))]

    def _column(self, locations: Sequence[SourceLocation], rows: list[list[Any]], column: int) -> list[str]:
        cells = list(map(itemgetter(column), rows))
        if self.table.separator is not None:
            return cells
        if bytes in (kinds := list(map(type, cells))):
            where = self.table.locate(locations[kinds.index(bytes)])
            raise ValueError(f"{where} holds bytes that are not {self._options.encoding or 'UTF-8'}. Pass encoding=.")
        return list(map(cell_text, cells))

    def _fitted(self, location: SourceLocation, cells: list[Any]) -> list[Any]:
        """Give a row one cell for each column."""
        table, width = self.table, len(self.table.headings)
        if table.separator is None:
            return cells + [None] * (width - len(cells))
        if len(cells) < width and any(map(str.strip, cells)):
            table.record_repair("given blanks for their missing last fields", location)
        if not any(map(str.strip, cells[width:])):
            return cells[:width] + [""] * (width - len(cells))
        if width - 1 not in self._texts:
            raise ValueError(
                f"{table.locate(location)} has {len(cells)} fields, but there are {width} columns. "
                f"Put double quotes around a text that holds {table.separator!r}, and double any quote inside it."
            )
        # Nothing follows the text, so the separators can only be part of it.
        table.record_repair("read with their extra fields as part of the text", location)
        return [*cells[: width - 1], table.separator.join(cells[width - 1 :])]

    def _report_repairs(self) -> None:
        for repair, locations in self.table.repaired.items():
            message = f"{self.table.name}: these {self.table.unit}s were {repair}: {first_of(locations)}."
            warnings.warn(message, stacklevel=4)


class DocumentBatch(NamedTuple):
    """Rows that have a text. A label is None if the row is unlabelled. `rows` is empty if the cells were discarded."""

    locations: Sequence[SourceLocation]
    rows: list[list[Any]]
    texts: list[str]
    labels: list[Label]

    def select_rows(self, mask: Sequence[bool]) -> "DocumentBatch":
        """Return the rows for which `mask` is true."""
        return DocumentBatch(*(list(compress(column, mask)) for column in cast(Iterable[Any], self)))

    def select_labelled(self) -> "DocumentBatch":
        """Return the rows that have a label."""
        return self.select_rows([label is not None for label in self.labels]) if None in self.labels else self


class LabelledDocuments(Documents):
    """The texts and labels of a table. `skipped` and `label_counts` fill as they are read.

    `known_classes` are those of the files that were read before this one.
    """

    def __init__(self, table: Table, options: ReadOptions, known_classes: Sequence[str] = ()) -> None:
        super().__init__(table, options)
        self._known_classes = known_classes
        for index in self.label_indices if table.prepare_label_column else ():
            table.prepare_label_column(index)  # type: ignore[misc]
        self._reader = LabelReader(table, self.label_indices, options, known_classes)
        self.label_columns = [table.columns[index] for index in self.label_indices]
        self.skipped: dict[str, list[SourceLocation]] = {}
        self.label_counts: Counter[Label] = Counter()
        self._unchanged_labels: set[Label] = set()

    @property
    def classes(self) -> list[str]:
        """The classes so far: sorted, or in the order of the 0/1 columns."""
        return self._reader.flag_names or sorted(count_classes(self.label_counts))

    @property
    def has_flags(self) -> bool:
        """Whether each class has a 0/1 flag, so that a class may have no rows."""
        return self._reader.flag_names is not None

    @property
    def is_multilabel(self) -> bool:
        """Whether any row so far has a collection of labels."""
        return any(isinstance(label, tuple) for label in self.label_counts)

    def is_label_unchanged(self, row: list[Any]) -> bool:
        """Return whether `row` is a review row whose label cells are as a command wrote them."""
        token = parse_token(get_cell(row, self.table.hash_index))
        return token is not None and token.is_label_unchanged(row[index] for index in self.label_indices)

    def iter_batches(self) -> Iterator[DocumentBatch]:
        """Yield the rows that have a text, and check the labels of the whole table at the end."""
        counts, label_locations = self.label_counts, dict[Label, SourceLocation]()
        for locations, rows, texts in self._batches():
            if self.table.has_names and self.table.headings in rows:
                locations, rows, texts = self._without_headers(locations, rows, texts)
            batch = DocumentBatch(locations, rows, texts, self._read_labels(locations, rows))
            if not all(texts if self.table.strips_text else map(str.strip, texts)):
                batch = batch.select_rows(list(map(self._has_text, *batch)))
            if self.table.hash_index is not None:
                self._unchanged_labels.update(compress(batch.labels, map(self.is_label_unchanged, batch.rows)))
            counts.update(batch.labels)
            counts.pop(None, None)
            if len(counts) > len(label_locations):
                label_locations = dict(zip(batch.labels[::-1], batch.locations[::-1], strict=True)) | label_locations
                label_locations.pop(None, None)
                if len(counts) > MAX_CLASS_COUNT and not self.is_multilabel:
                    self._check_labels(label_locations)
            yield batch
        self._check_labels(label_locations)
        self._report_repairs()
        if self.label_indices and self.table.added_column_count:
            message = (
                f"{self.table.name}: {self.table.added_column_count:,} column(s) were added to this review file. "
                f"Labels are read only from {first_of(list(map(repr, self.label_columns)))}."
            )
            warnings.warn(message, stacklevel=3)
        if self.label_indices:
            warn_of_label_mistakes(self.table, counts, label_locations, self._options, self._known_classes)

    def describe(self) -> str:
        if self.table.source_label is not None:
            return f"{super().describe()}; class {self.table.source_label!r}"
        if not self.label_indices:
            return super().describe()
        labels, target_type = first_of(list(map(repr, self.label_columns))), ", multi-label" * self.is_multilabel
        return f"{super().describe()}; label {labels}; {len(self.classes):,} classes{target_type}"

    def _without_headers(self, locations: Sequence[SourceLocation], *parts: list[Any]) -> list[Any]:
        kept = [row != self.table.headings for row in parts[0]]
        self.skipped.setdefault("a repeated header", []).extend(compress(locations, map(not_, kept)))
        return [list(compress(part, kept)) for part in (locations, *parts)]

    def _read_labels(self, locations: Sequence[SourceLocation], rows: list[list[Any]]) -> list[Label]:
        if not self.label_indices:
            return [self.table.source_label and clean_label(self.table.source_label)] * len(rows)
        columns = list(map(partial(self._read_label_cells, locations, rows), self.label_indices))
        cells: list[Any] = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        try:
            return list(map(self._reader.__getitem__, cells))
        except ValueError as error:
            location = next(
                location for location, cell in zip(locations, cells, strict=True) if cell not in self._reader
            )
            raise ValueError(f"{self.table.locate(location)} {error}") from None

    def _read_label_cells(self, locations: Sequence[SourceLocation], rows: list[list[Any]], index: int) -> list[str]:
        if convert := self.table.label_converters.get(index):
            located_rows = zip(locations, rows, strict=True)
            return [cell_text(convert(location, row)) if _has_content(row) else "" for location, row in located_rows]
        return self._column(locations, rows, index)

    def _has_text(self, location: SourceLocation, row: list[Any], text: str, label: Label) -> bool:
        if text.strip():
            return True
        if _has_content(row):
            is_outside = self.table.unit == "file" and label is None
            self.skipped.setdefault("no class directory" if is_outside else "no text", []).append(location)
        else:
            self.n_rows -= 1
        return False

    def _check_labels(self, label_locations: dict[Label, SourceLocation]) -> None:
        if not self.label_indices:
            return
        class_counts = count_classes(self.label_counts)
        if self._is_label_inferred and not self.has_flags:
            check_inferred_column(self.table, self.label_columns, class_counts)
        check_class_count(self.table, self.label_columns, len(class_counts))
        # A file that has collections of labels needs no separator, unless a person typed into it.
        may_have_joined_cells = self.table.hash_index is not None or not (
            self.is_multilabel or self._reader.is_fasttext
        )
        if self._options.label_separator is None and may_have_joined_cells:
            # The classes of earlier files are accepted, and so are the labels that `audit` filled in.
            accepted = {*self._known_classes, *self._unchanged_labels}
            labels = (label for label in self.label_counts if isinstance(label, str) and label not in accepted)
            single_locations = {label: label_locations[label] for label in labels}
            check_joined_labels(self.table, single_locations, [*self._known_classes, *class_counts])


def _has_content(row: list[Any]) -> bool:
    return row.count("") < len(row) and any(cell_text(cell).strip() for cell in row)
