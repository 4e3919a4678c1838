"""The label of one row, for targets that are read in batches. A collection of labels or flags is a tuple."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._labels import encode_labels

LABEL_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class _LabelSet(tuple):
    """Labels from a set. They are never flags, also if they are 0 and 1."""


class _IndicatorRow(tuple):
    """A row of a two-dimensional 0/1 target, with the `names` of its columns. Its values are never labels."""

    names: tuple[Any, ...]


def _convert_item(value: Any) -> Any:
    """A missing value becomes a blank label, which is rejected as one."""
    value = value.item() if isinstance(value, np.generic) else value
    is_missing = value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and math.isnan(value))
    return "" if is_missing else value


def convert_row_label(label: Any) -> Any:
    """Return a collection as a tuple of Python values, and any other `label` unchanged."""
    if not isinstance(label, LABEL_COLLECTIONS) or type(label) in (_LabelSet, _IndicatorRow):
        return label
    values = map(_convert_item, label)
    return _LabelSet(values) if isinstance(label, set | frozenset) else tuple(values)


def split_indicator_rows(y: Any) -> list[Any]:
    """Return one item for each row of a dense or sparse 0/1 matrix, or of a 0/1 DataFrame."""
    names = tuple(getattr(y, "columns", range(y.shape[1])))
    rows = list(map(_IndicatorRow, encode_labels(y).as_target().tolist()))
    for row in rows:
        row.names = names
    return rows


def find_indicator_names(rows: Sequence[Any]) -> tuple[Any, ...] | None:
    """Return the column names if the converted `rows` are those of one 0/1 matrix, and otherwise None.

    Lists are flags if they all have one length above 1, and hold only 0 and 1. Their columns are named by index.
    """
    names = set()
    for row in rows:
        is_flags = type(row) is tuple and len(row) > 1 and set(row) <= {0, 1}
        names.add(row.names if type(row) is _IndicatorRow else tuple(range(len(row))) if is_flags else None)
    if len(names) > 1 and _IndicatorRow in map(type, rows):
        raise ValueError("Every batch of a 0/1 target must have the same columns, in the same order.")
    return names.pop() if len(names) == 1 else None


def get_row_classes(label: Any, indicator_names: Sequence[Any] | None = None) -> tuple[Any, ...]:
    """Return the distinct classes of a converted `label`, which holds flags if there are `indicator_names`."""
    if indicator_names:
        return tuple(name for name, flag in zip(indicator_names, label, strict=True) if flag)
    return tuple(dict.fromkeys(label)) if isinstance(label, tuple) else (label,)
