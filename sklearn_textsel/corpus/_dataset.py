"""The labelled and unlabelled rows of one or several files, read by the same columns and merged."""

import os
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from ._columns import are_real_names
from ._documents import DocumentBatch, LabelledDocuments
from ._formats import WORKBOOK_SUFFIXES, get_suffix, open_tables
from ._label_cells import Label
from ._labels import check_class_count, count_classes, first_of
from ._merging import MergeState, merge_tables
from ._table import ReadOptions, SourceLocation, Table

PathLike = str | os.PathLike[str]
UNLABELLED_REASON, MERGED_REASON = "no label", "the same text in another file"


@dataclass
class DatasetPart:
    """One table of a dataset. `merge_state` is None if no merge is needed, and `batches` empty unless retained."""

    documents: LabelledDocuments
    options: ReadOptions
    known_classes: list[str]
    merge_state: MergeState | None
    batches: list[DocumentBatch] = field(default_factory=list)
    unlabelled_locations: list[SourceLocation] = field(default_factory=list)

    @property
    def skipped(self) -> dict[str, list[SourceLocation]]:
        """The rows that are not labelled documents of the dataset, by reason."""
        if not self.options.labelled:
            return self.documents.skipped
        unlabelled_locations, merged_locations = self.unlabelled_locations, []
        if state := self.merge_state:
            merged_locations = [state.locations[index] for index in sorted(state.absorbed_indices)]
            unlabelled_locations = [
                location
                for index, (location, label) in enumerate(zip(state.locations, state.labels, strict=True))
                if state.new_labels.get(index, label) is None and index not in state.absorbed_indices
            ]
        reasons = {UNLABELLED_REASON: unlabelled_locations, MERGED_REASON: merged_locations}
        return self.documents.skipped | {reason: locations for reason, locations in reasons.items() if locations}

    def apply_merge(self, batches: Iterator[DocumentBatch]) -> Iterator[DocumentBatch]:
        """Drop the absorbed rows of `batches`, and give the others their final labels."""
        state, stop = self.merge_state, 0
        for batch in batches:
            if state and (state.new_labels or state.absorbed_indices):
                indices = range(stop, stop := stop + len(batch.texts))
                batch = batch._replace(labels=list(map(state.new_labels.get, indices, batch.labels)))
                batch = batch.select_rows([index not in state.absorbed_indices for index in indices])
            yield batch


class Dataset:
    """The files `paths`, and the further texts in `unlabelled_paths`.

    `options` describe the first file. `check_batch` sees each batch of the first pass, and may raise.
    If the caller `uses_unlabelled` texts, the warning about rows that are left out does not list them.
    """

    def __init__(
        self,
        paths: Sequence[PathLike],
        options: ReadOptions,
        unlabelled_paths: Sequence[PathLike] = (),
        *,
        uses_unlabelled: bool = False,
        check_batch: Callable[[LabelledDocuments, DocumentBatch], None] | None = None,
    ) -> None:
        if not paths:
            raise ValueError("The list of paths is empty.")
        self._options, self._uses_unlabelled, self._check_batch = options, uses_unlabelled, check_batch
        self._inputs = [*((path, True) for path in paths), *((path, False) for path in unlabelled_paths)]
        self._parts_by_input: list[list[DatasetPart]] = []
        self.classes: list[str] = []
        self.is_multilabel = False

    @property
    def parts(self) -> list[DatasetPart]:
        """The tables that have been read."""
        return [part for parts in self._parts_by_input for part in parts]

    @property
    def skipped(self) -> dict[str, list[SourceLocation]]:
        """The rows of all tables that are not labelled documents, by reason."""
        return self._join_locations(lambda part: part.skipped)

    @property
    def repaired(self) -> dict[str, list[SourceLocation]]:
        """The rows of all tables that were repaired, by repair."""
        return self._join_locations(lambda part: part.documents.table.repaired)

    def _join_locations(
        self, get_locations: Callable[[DatasetPart], dict[str, list[SourceLocation]]]
    ) -> dict[str, list[SourceLocation]]:
        """With several tables, each row is named after its table."""
        parts = [part for part in self.parts if part.options.labelled]
        joined: dict[str, list[SourceLocation]] = {}
        for part in parts:
            for reason, locations in get_locations(part).items():
                named_locations = (f"{part.documents.table.name} {location}" for location in locations)
                joined.setdefault(reason, []).extend(locations if len(parts) == 1 else named_locations)
        return joined

    def scan_files(self, *, retains_texts: bool = False, retains_rows: bool = False) -> None:
        """Read, check and merge all the files. Without `retains_texts`, :meth:`iter_batches` reads them again."""
        deque(self._iter_first_pass(retains_texts, retains_rows), 0)

    def iter_batches(self) -> Iterator[tuple[DatasetPart, DocumentBatch]]:
        """Yield the rows after the merge. One file needs no :meth:`scan_files`, so it may be a pipe."""
        if not self._parts_by_input and len(self._inputs) == 1:
            yield from self._iter_first_pass(False, False)
            return
        if not self._parts_by_input:
            self.scan_files()
        for (path, _), parts in zip(self._inputs, self._parts_by_input, strict=True):
            tables = open_tables(path, parts[0].options)
            for part in parts:
                batches = iter(part.batches) if part.batches else _read_again(part, tables)
                yield from ((part, batch) for batch in part.apply_merge(batches))

    def describe_merge(self) -> list[str]:
        """Return a sentence for each file that changed or filled in labels of earlier files."""
        sentences = []
        for part in self.parts:
            if (state := part.merge_state) and (state.changed_count or state.filled_count):
                effects = [f"changes the label of {state.changed_count:,} rows"] * bool(state.changed_count)
                effects += [f"labels {state.filled_count:,} unlabelled rows"] * bool(state.filled_count)
                sentences.append(f"{part.documents.table.name} {' and '.join(effects)} of earlier files.")
        return sentences

    def _iter_first_pass(self, retains_texts: bool, retains_rows: bool) -> Iterator[tuple[DatasetPart, DocumentBatch]]:
        self._parts_by_input = []
        for rank, (path, is_labelled) in enumerate(self._inputs):
            candidates = self._list_option_candidates(path, is_labelled)
            for options in candidates:
                parts: list[DatasetPart] = []
                try:
                    for part, batch in self._iter_input(rank, path, options, parts):
                        if retains_texts:
                            part.batches.append(batch if retains_rows else batch._replace(rows=[]))
                        yield part, batch
                    break
                except ValueError:
                    if options is candidates[-1]:
                        raise
            self._parts_by_input.append(parts)
        if states := [part.merge_state for part in self.parts if part.merge_state]:
            merge_tables(states)
        self._collect_classes()
        self._report_rows()

    def _list_option_candidates(self, path: PathLike, is_labelled: bool) -> list[ReadOptions]:
        """A later file may have another form than the first, so it gets the options for the form only if it must."""
        options = self._options
        if not _may_have_sheets(path) and any(_may_have_sheets(other) for other, _ in self._inputs):
            options = replace(options, sheet=None)
        if not self._parts_by_input:
            return [options]
        options = _bind_columns(options, self.parts[0].documents, is_labelled)
        if not is_labelled:
            options = replace(options, labelled=False, label_source=None)
        detected = replace(options, separator=None, header=None, sheet=None, encoding=None, quoting=None)
        if detected == options or not (os.path.isfile(path) or os.path.isdir(path)):
            return [options]
        # Files with one class each have one form. The options go first, and a review file among them needs none.
        return [options, detected] if options.label_source else [detected, options]

    def _iter_input(
        self, rank: int, path: PathLike, options: ReadOptions, parts: list[DatasetPart]
    ) -> Iterator[tuple[DatasetPart, DocumentBatch]]:
        for table in open_tables(path, options):
            earlier = [part.documents for part in (*self.parts, *parts)]
            known_classes = list(dict.fromkeys(name for documents in earlier for name in documents.classes))
            is_further_table = parts and not self._parts_by_input
            table_options = _bind_columns(options, earlier[0], True) if is_further_table else options
            documents = LabelledDocuments(table, table_options, known_classes)
            is_review = table.hash_index is not None
            # A text in the files of two classes is a conflict within one corpus, and not a correction.
            state = MergeState(0 if table.source_label is not None else rank + 1, is_review)
            needs_merge = is_review or len(self._inputs) > 1
            parts.append(part := DatasetPart(documents, table_options, known_classes, state if needs_merge else None))
            for batch in documents.iter_batches():
                if self._check_batch:
                    self._check_batch(documents, batch)
                if needs_merge:
                    state.add_batch(documents, batch)
                elif None in batch.labels:
                    part.unlabelled_locations += compress(batch.locations, (label is None for label in batch.labels))
                yield part, batch

    def _collect_classes(self) -> None:
        counts: Counter[Label] = Counter()
        for part in self.parts:
            counts.update(part.documents.label_counts)
            if state := part.merge_state:
                counts.subtract(state.labels[index] for index in (*state.new_labels, *state.absorbed_indices))
                counts.update(state.new_labels.values())
        counts.pop(None, None)
        first = self.parts[0].documents
        if not +counts:
            names = first_of([part.documents.table.name for part in self.parts if part.options.labelled])
            raise ValueError(f"{names} has no row with both a text and a label; {_describe_skipped(self.skipped)}")
        flag_names = [name for part in self.parts if part.documents.has_flags for name in part.documents.classes]
        self.classes = list(dict.fromkeys([*flag_names, *sorted(count_classes(+counts))]))
        self.is_multilabel = any(part.documents.is_multilabel for part in self.parts)
        check_class_count(first.table, first.label_columns, len(self.classes))

    def _report_rows(self) -> None:
        unreported = {MERGED_REASON, *[UNLABELLED_REASON] * self._uses_unlabelled}
        for part in self.parts:
            table, messages = part.documents.table, []
            if skipped := {reason: locations for reason, locations in part.skipped.items() if reason not in unreported}:
                messages.append(_describe_skipped(skipped))
            if (state := part.merge_state) and state.edited_indices:
                locations = first_of([state.locations[index] for index in state.edited_indices])
                messages.append(f"these {table.unit}s differ from their input rows, whose texts are used: {locations}.")
            if state and state.shortened_indices:
                locations = first_of([state.locations[index] for index in state.shortened_indices])
                messages.append(
                    f"these {table.unit}s have a shortened text: {locations}. "
                    "To use the complete texts, also give the file that they came from."
                )
            for message in messages:
                warnings.warn(f"{table.name}: {message}", stacklevel=3)


def _may_have_sheets(path: PathLike) -> bool:
    return get_suffix(os.fspath(path)) in (*WORKBOOK_SUFFIXES, ".zip")


def _bind_columns(options: ReadOptions, first: LabelledDocuments, is_labelled: bool) -> ReadOptions:
    """Return the options by which another table is read with the columns of the `first`."""
    has_names = first.table.has_names
    # A column that the user names must exist also in a file without a header. Plain texts need no column.
    text = first.text_columns if options.text is not None and has_names and is_labelled else None
    label = first.label_columns if options.label is not None and has_names and is_labelled else None
    has_numbers = not are_real_names(first.text_columns)
    return replace(
        options,
        text=text,
        label=label,
        model_text=first.text_columns if has_names or has_numbers else (),
        model_label=first.label_columns if has_names or has_numbers else (),
        binds_numbers=is_labelled and (options.text is not None or options.label is not None),
        first_file=first.table.name,
    )


def _read_again(part: DatasetPart, tables: Iterator[Table]) -> Iterator[DocumentBatch]:
    """Yield the batches of the next of `tables`, without repeating the warnings of the first pass."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        batches = LabelledDocuments(next(tables), part.options, part.known_classes).iter_batches()
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            batch = next(batches, None)
        if batch is None:
            return
        yield batch


def _describe_skipped(skipped: dict[str, list[SourceLocation]]) -> str:
    reasons = (f"{len(locations):,} with {reason} ({first_of(locations)})" for reason, locations in skipped.items())
    return f"left out rows: {'; '.join(reasons)}."
