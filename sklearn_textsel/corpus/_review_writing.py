"""Write a review file: input rows with all their columns, label columns to type in, and tokens."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..targets import get_row_classes
from ._columns import are_real_names
from ._documents import Documents
from ._escaping import to_json
from ._label_cells import Label
from ._names import HASH_COLUMN
from ._review import (
    REVIEW_LABEL_SEPARATOR,
    build_token,
    escape_label,
    hash_text,
    is_shortened,
    parse_token,
    shorten_text,
)
from ._table import cell_text, distinct_names, get_cell, key_of
from ._workbook_writing import MAX_CELL_LENGTH, LabelForm
from ._writing import write_rows

# The columns that the commands add. Those of a review file that is an input again are not carried over.
_ADDED_COLUMNS = ("file", "row", "suggested", "probability", "label_probability", "terms", "conflicts_with")
_CLASH_PREFIX = "textsel_"


class ReviewLayout(NamedTuple):
    """The columns that ``textsel train`` reads. Several `label_columns` are 0/1 columns, named after the classes.

    A text that is not divided into `text_columns` goes to the one at `main_column_index`.
    """

    text_columns: Sequence[str]
    label_columns: Sequence[str]
    classes: Sequence[str]
    main_column_index: int = 0
    label_separator: str | None = None

    @classmethod
    def from_columns(
        cls, text_columns: Sequence[str], label_columns: Sequence[str], classes: Sequence[str]
    ) -> "ReviewLayout":
        """Use the names of the training file's columns. A single column without a name is "text" or "label"."""
        text_columns, label_columns = (
            distinct_names(list(names)) if len(names) > 1 or are_real_names(names) else [default_name]
            for names, default_name in ((text_columns, "text"), (label_columns, "label"))
        )
        return cls(text_columns, label_columns, classes)


class ReviewRow(NamedTuple):
    """An input row. `location` has the cells that precede its text, and `details` those that follow its label."""

    documents: Documents
    label_indices: Sequence[int]
    cells: list[Any]
    text: str
    label: Label
    location: Mapping[str, Any]
    details: Mapping[str, Any]


def write_review_file(
    path: Path | None, file_format: str, layout: ReviewLayout, rows: Sequence[ReviewRow], *, shortens_texts: bool
) -> None:
    """Write `rows` to `path` or to standard output. Without `shortens_texts`, only a workbook's limit shortens one."""
    reviewed_names = [*layout.text_columns, *layout.label_columns]
    input_names: dict[str, str] = {}
    input_indices: dict[Documents, dict[str, int]] = {}
    for row in rows:
        if row.documents not in input_indices:
            columns = _find_other_columns(row, reviewed_names)
            input_indices[row.documents] = {key_of(name): index for name, index in columns.items()}
            input_names |= {key_of(name): name for name in columns if key_of(name) not in input_names}
    taken_keys = {*input_names, *map(key_of, reviewed_names)}
    location_names, detail_names = (
        [_avoid_clash(name, taken_keys) for name in names]
        for names in ((rows[0].location, rows[0].details) if rows else (["row"], []))
    )

    def build_cells(row: ReviewRow) -> list[Any]:
        texts = getattr(row.text, "cells", ())
        if len(texts) != len(layout.text_columns):
            texts = [str(row.text) * (index == layout.main_column_index) for index in range(len(layout.text_columns))]
        label_cells = _format_label(row.label, layout)
        token = build_token(_get_text_hash(row), layout.text_columns, layout.label_columns, label_cells, len(headings))
        if file_format in ("csv", "tsv"):
            label_cells = list(map(escape_label, label_cells))
        other_cells = [get_cell(row.cells, input_indices[row.documents].get(key)) for key in input_names]
        texts = list(map(shorten_text, texts)) if shortens_texts else texts
        cells = [*row.location.values(), *texts, *label_cells, token, *row.details.values(), *other_cells]
        return list(map(_fit_workbook_cell, cells)) if file_format == "xlsx" else cells

    headings = [*location_names, *reviewed_names, HASH_COLUMN, *detail_names, *input_names.values()]
    label_start = len(location_names) + len(layout.text_columns)
    form = LabelForm(
        text_indices=range(len(location_names), label_start),
        label_indices=range(label_start, label_start + len(layout.label_columns)),
        classes=layout.classes,
        row_count=len(rows),
        column_count=len(headings),
    )
    with write_rows(path, file_format, label_form=form) as write:
        write(headings, list(map(build_cells, rows)))


def _find_other_columns(row: ReviewRow, reviewed_names: Sequence[str]) -> dict[str, int]:
    """Return the indices, by output name, of the input's columns that are neither text nor label."""
    table = row.documents.table
    omitted = {*row.documents.text_positions, *row.label_indices, *table.derived_indices, table.hash_index}
    if table.hash_index is not None:
        for name in _ADDED_COLUMNS:
            index = table.find_index(_CLASH_PREFIX + name)
            omitted.add(table.find_index(name) if index is None else index)
    columns: dict[str, int] = {}
    taken_keys = set(map(key_of, reviewed_names))
    for index, name in enumerate(distinct_names(table.columns)):
        if index not in omitted:
            while key_of(name) in taken_keys:
                name = f"input_{name}"
            columns[name] = index
            taken_keys.add(key_of(name))
    return columns


def _avoid_clash(name: str, taken_keys: set[str]) -> str:
    return _avoid_clash(_CLASH_PREFIX + name, taken_keys) if key_of(name) in taken_keys else name


def _get_text_hash(row: ReviewRow) -> int:
    """A text that an earlier review file shortened keeps the hash of its complete text."""
    token = parse_token(get_cell(row.cells, row.documents.table.hash_index))
    return token.text_hash if token and is_shortened(row.text) else hash_text(row.text)


def _format_label(label: Label, layout: ReviewLayout) -> list[Any]:
    if label is None:
        return [None] * len(layout.label_columns)
    labels = get_row_classes(label)
    if len(layout.label_columns) > 1:
        return [int(name in labels) for name in layout.label_columns]
    is_unambiguous = layout.label_separator != "" and not any(REVIEW_LABEL_SEPARATOR in name for name in labels)
    if len(labels) == 1 or (labels and is_unambiguous):
        return [(layout.label_separator or REVIEW_LABEL_SEPARATOR).join(labels)]
    return [to_json(labels)]


def _fit_workbook_cell(value: Any) -> Any:
    text = cell_text(value) if isinstance(value, str | list | dict) else ""
    # Excel counts UTF-16 units, and a lone surrogate is written as six characters.
    length = len(text.encode("utf-16-le", "backslashreplace")) // 2
    return shorten_text(text) if length > MAX_CELL_LENGTH else value
