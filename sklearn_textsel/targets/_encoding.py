"""Parse a whole target `y`: single labels, collections of labels, a 0/1 matrix or a 0/1 DataFrame."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._labels import Labels, encode_labels
from ._rows import LABEL_COLLECTIONS, convert_row_label, find_indicator_names


def _has_collections(y: Any) -> bool:
    is_flat = isinstance(y, Collection) and len(getattr(y, "shape", (0,))) == 1
    return is_flat and isinstance(next(iter(y), None), LABEL_COLLECTIONS)


def get_label_lists(y: Any) -> list[tuple[Any, ...]] | None:
    """Return the rows of `y` if each is a collection of labels, and None for single labels or 0/1 flags."""
    if not _has_collections(y):
        return None
    rows = list(map(convert_row_label, y))
    for row_index, row in enumerate(rows):
        if not isinstance(row, tuple):
            raise ValueError(f"Row {row_index} of y has {row!r} among lists of labels. Use [] for no label.")
    return None if find_indicator_names(rows) else rows


def encode_label_lists(lists: Sequence[Collection[Any]], classes: Sequence[Any] | NDArray | None = None) -> Labels:
    """Encode a collection of labels for each row. With `classes`, any other label raises KeyError."""
    if classes is None:
        flat = encode_labels(np.fromiter(chain(*lists), object))
        classes, columns = flat.classes, flat.codes
    else:
        classes = np.asarray(classes)
        column_by_class = {name: column for column, name in enumerate(classes.tolist())}
        columns = np.fromiter(map(column_by_class.__getitem__, chain(*lists)), np.intp)
    rows = np.arange(len(lists)).repeat(list(map(len, lists)))
    indicator = sparse.csc_matrix((np.ones(len(rows)), (rows, columns)), shape=(len(lists), len(classes)))
    return Labels(classes, None, indicator.sign())


def encode_target(y: Any, row_count: int, label_names: Any = None) -> Labels:
    """Encode any form of `y`. `label_names`, or a DataFrame's columns, name the classes of a 0/1 matrix."""
    if (lists := get_label_lists(y)) is not None:
        y = encode_label_lists(lists)
    elif _has_collections(y):
        y = np.array(list(y))
    labels = encode_labels(y, row_count)
    if label_names is None and labels.multilabel:
        label_names = getattr(y, "columns", None)
    if label_names is None:
        return labels
    if not labels.multilabel or len(set(label_names)) != len(labels.classes):
        raise ValueError("label_names must give each column of a 0/1 matrix y a name of its own.")
    return replace(labels, classes=np.array(list(label_names)))
