"""Check and encode targets and sample weights."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..utils import Floats, check_sparse_structure

# A linear model stores a weight for each class and term, so its memory grows with their product.
MAX_CLASS_COUNT = 10_000


@dataclass(frozen=True)
class Labels:
    """Which documents carry which classes.

    `codes` gives each document's position in `classes`, and is None for a multi-label target.
    `indicator` is a CSC matrix of shape (n_documents, n_classes), so each class lists its documents.
    `weights` says how much each document counts, where they do not all count alike.
    """

    classes: NDArray
    codes: NDArray[np.intp] | None
    indicator: Any
    weights: Floats | None = None

    @property
    def multilabel(self) -> bool:
        return self.codes is None

    @property
    def sizes(self) -> NDArray[np.integer]:
        return np.diff(self.indicator.indptr)

    @property
    def document_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def weighted_sizes(self) -> Floats:
        return self.indicator.T @ self.document_weights

    def __len__(self) -> int:
        return int(self.indicator.shape[0])

    def take(self, rows: NDArray) -> "Labels":
        """Return the labels of some documents, with all the classes."""
        weights = None if self.weights is None else self.weights[rows]
        if self.codes is None:
            return Labels(self.classes, None, self.indicator.tocsr()[rows].tocsc(), weights)
        return replace(labels_from_codes(self.classes, self.codes[rows]), weights=weights)

    def as_target(self) -> NDArray:
        """Return the class codes, or the 0/1 matrix, for scikit-learn's estimators and metrics."""
        return self.indicator.astype(np.int8).toarray() if self.codes is None else self.codes

    def as_given(self) -> NDArray:
        """Return each document's class, or the 0/1 matrix."""
        return self.as_target() if self.codes is None else self.classes[self.codes]

    def strata(self) -> NDArray[np.intp]:
        """Return each document one class to stratify by: its rarest, or one past the last if it has none."""
        if self.codes is not None:
            return self.codes
        strata = np.full(len(self), len(self.classes))
        for label in np.argsort(-self.sizes, kind="stable"):
            strata[self.indicator.indices[slice(*self.indicator.indptr[label : label + 2])]] = label
        return strata


def labels_from_codes(classes: NDArray, codes: NDArray[np.intp]) -> Labels:
    """Hold single labels that are already positions in `classes`."""
    indptr = np.concatenate([[0], np.bincount(codes, minlength=len(classes)).cumsum()])
    # NumPy radix-sorts 16-bit integers.
    members = np.argsort(codes.astype(np.min_scalar_type(len(classes))), kind="stable")
    shape = (len(codes), len(classes))
    return Labels(classes, codes, sparse.csc_matrix((np.ones(len(codes)), members, indptr), shape=shape))


def encode_labels(y: Any, n_documents: int | None = None) -> Labels:
    """Read one label per document, or a dense or sparse 0/1 matrix with a column per label."""
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None. Pass the labels.")
    labels = y if isinstance(y, Labels) else _encode(y)
    if n_documents is not None and len(labels) != n_documents:
        raise ValueError(f"Found inconsistent numbers of samples: {n_documents} documents, {len(labels)} labels.")
    return labels


def _encode(y: Any) -> Labels:
    if sparse.issparse(y):
        return _encode_indicator(y)
    if not (isinstance(y, list) and y and isinstance(y[0], str)):
        try:
            y = np.asarray(y, object if isinstance(y, list) and any(isinstance(v, str) for v in y) else None)
        except ValueError:
            raise ValueError(_LISTS_OF_LABELS) from None
        if y.ndim == 2 and y.shape[1] > 1:
            return _encode_indicator(y)
        if y.ndim not in (1, 2):
            raise ValueError(f"y must hold one label per document, got shape {y.shape}.")
        y = y.ravel()
        if y.dtype.kind in "iub" or (y.dtype.kind == "f" and np.isfinite(y).all() and (y == np.rint(y)).all()):
            return labels_from_codes(*np.unique(y, return_inverse=True))
        if y.dtype.kind == "U" and (labels := _encode_fixed_width(y)):
            return labels
    values = y if isinstance(y, list) else y.tolist()
    try:
        distinct = dict.fromkeys(values)
    except TypeError:
        raise ValueError(_LISTS_OF_LABELS) from None
    for label in distinct:
        if isinstance(label, str | bytes | np.bool_) or (isinstance(label, Real) and float(label).is_integer()):
            continue
        row = next(row for row, value in enumerate(values) if value is label)
        if isinstance(label, Real) and np.isfinite(float(label)):
            raise ValueError(f"Unknown label type: continuous. Row {row} has {label}, and classes are needed.")
        if isinstance(label, tuple | frozenset):
            raise ValueError(_LISTS_OF_LABELS)
        raise ValueError(f"Input y contains NaN, infinity or no label: row {row} has {label}. Drop or label it.")
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("Unknown label type: y mixes strings and numbers. Convert them all to one type.")
    positions = {label: position for position, label in enumerate(sorted(distinct))}
    classes = np.array(list(positions))
    return labels_from_codes(classes, np.fromiter(map(positions.__getitem__, values), np.intp, len(values)))


def _encode_fixed_width(y: NDArray[np.str_]) -> Labels | None:
    """Encode by hash, without a Python string per row. Returns None if two labels share a hash."""
    codes = np.ascontiguousarray(y).view(np.uint32).reshape(len(y), y.itemsize // 4)
    keys = codes @ np.random.default_rng(0).integers(2**32, size=codes.shape[1], dtype=np.uint32)
    ordered = np.sort(keys)
    distinct = ordered[np.flatnonzero(np.diff(ordered, prepend=-1))]
    places, examples = distinct.searchsorted(keys), np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(y))
    if not np.array_equal(codes[examples].take(places, axis=0), codes):
        return None
    classes, order = np.unique(y[examples], return_inverse=True)
    return labels_from_codes(classes, order[places])


_LISTS_OF_LABELS = (
    "Unknown label type: a multi-label target must be a 0/1 matrix with a column per label. "
    "sklearn.preprocessing.MultiLabelBinarizer makes one from lists of labels."
)


def _encode_indicator(y: Any) -> Labels:
    check_sparse_structure(y)
    try:
        indicator = sparse.csc_matrix(y if sparse.issparse(y) or y.dtype.kind in "iub" else y.astype(float), copy=True)
    except (TypeError, ValueError):
        raise ValueError(_LISTS_OF_LABELS) from None
    indicator.sum_duplicates()
    indicator.eliminate_zeros()
    if (indicator.data != 1).any():
        raise ValueError(_LISTS_OF_LABELS)
    return Labels(np.arange(indicator.shape[1]), None, indicator.astype(np.float64))


def check_blank_labels(labels: Iterable[Any]) -> None:
    """Raise ValueError for an empty or white-space label, which marks an unlabelled row and is not a class."""
    for label in labels:
        if isinstance(label, str | bytes) and not label.strip():
            raise ValueError(
                f"The labels include the blank label {label!r}, which cannot be a class. Remove those rows, or pass "
                "their texts as unlabelled= to TextClassifier.fit or assess. Among lists of labels, [] means no class."
            )


def check_classes(classes: Collection[Any]) -> None:
    """Raise ValueError if a class is blank, or if there are more than `MAX_CLASS_COUNT`."""
    if len(classes) > MAX_CLASS_COUNT:
        raise ValueError(
            f"The labels have at least {len(classes):,} classes, and the limit is {MAX_CLASS_COUNT:,}. "
            "Check that they are classes, not ids or texts, or merge the rare classes."
        )
    check_blank_labels(classes)


def stack_label_probabilities(probabilities: Sequence[Floats], classes: Sequence[NDArray]) -> Floats:
    """Return each label's probability, from the `predict_proba` and `classes_` of a multi-output classifier.

    A label that was constant in training has only one column, which is for the value 0 or for the value 1.
    """
    return np.column_stack([columns @ (values == 1) for columns, values in zip(probabilities, classes, strict=True)])


def require_two_classes(n_classes: int, who: Any) -> None:
    """Refuse a target that has nothing to tell apart."""
    if n_classes < 2:
        name = who if isinstance(who, str) else type(who).__name__
        raise ValueError(f"{name} needs at least two classes, but y has {n_classes} class.")
