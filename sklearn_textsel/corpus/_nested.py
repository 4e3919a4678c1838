"""Nested JSON and Parquet fields as columns with dotted names, such as ``data.text``."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from ._names import LABEL_NAMES, TEXT_NAMES
from ._table import ReadOptions, Table, get_cell, key_of

# These bound the fields that are offered for inference. A field that is named is found beyond them.
_MAX_DEPTH, _MAX_FIELD_COUNT = 5, 60
_Path = tuple[Any, ...]


def add_nested_columns(table: Table, options: ReadOptions) -> None:
    """Add the fields that `options` names, and those with strings if the top level lacks the text or the label."""
    top_level = {key_of(name) for index, name in enumerate(table.columns) if index not in table.ignored_indices}
    has_text = table.default_text or top_level & TEXT_NAMES
    has_label = table.default_label or top_level & LABEL_NAMES or not options.labelled
    missing_names = options.wanted_names() - set(map(key_of, table.columns))
    if has_text and has_label and not any("." in name for name in missing_names):
        return
    named: dict[str, _Path] = {}
    offered: dict[str, _Path] = {}
    for row in table.sample:
        for index, (heading, cell) in enumerate(zip(table.headings, row, strict=False)):
            for path, value in _iter_fields(cell, ()):
                name = ".".join(map(str, [heading, *path]))
                if key_of(name) in missing_names:
                    named[name] = (index, *path)
                elif isinstance(value, str) and len(path) <= _MAX_DEPTH and index not in table.ignored_indices:
                    offered[name] = (index, *path)
    for name, path in (
        dict(islice(offered.items(), 0 if has_text and has_label else _MAX_FIELD_COUNT)) | named
    ).items():
        if name not in table.headings:
            table.ignored_indices.add(path[0])
            table.add_derived_column(name, partial(_get_field, path))


def _iter_fields(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    for key, item in value.items() if isinstance(value, dict) else ():
        yield (*path, key), item
        yield from _iter_fields(item, (*path, key))


def _get_field(path: _Path, row: list[Any]) -> Any:
    value = get_cell(row, path[0])
    for key in path[1:]:
        value = value.get(key) if isinstance(value, dict) else None
    return value
