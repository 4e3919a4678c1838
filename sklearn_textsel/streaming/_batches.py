"""Count labelled batches into one table."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias, cast

from scipy import sparse

from ..corpus import parse_label_list
from ..preprocessing import TermCounter, count_unsorted
from ..selection import TermClassTable, add_tables, count_table
from ..targets import (
    Labels,
    check_blank_labels,
    convert_row_label,
    encode_labels,
    encode_target,
    find_indicator_names,
    split_indicator_rows,
)
from ..text import as_rows, as_texts
from ..utils import Target, TextsOrWords, in_batches

Batch = tuple[Any, Any]
Batches: TypeAlias = Iterable[tuple[TextsOrWords, Target | None]]
# Enough text that the work on its distinct words is a small part of the whole.
_BATCH_CHARACTERS = 16_000_000
_BATCH_DOCUMENTS = 200_000
# A serialized list without quotation marks or fractions holds integers or booleans.
_NON_INTEGER = re.compile(r"""["']|\.0*[1-9]|null|NaN|Infinity""")
# The sets and tuples that `parse_label_list` does not read: empty ones, and those of integers.
_INTEGER = r"(?:0|-?[1-9][0-9]{0,18})"
_SERIALIZED_COLLECTION = re.compile(
    rf"set\(\)|\(\)|\{{{_INTEGER}(?:, {_INTEGER})*\}}|\({_INTEGER}(?:,|(?:, {_INTEGER})+)\)"
)


def labelled_batches(pairs: Iterable[tuple[str, Any]]) -> Iterator[Batch]:
    """Gather (text, label) pairs into (texts, labels) batches that are large enough to count quickly."""
    for batch in in_batches(pairs, _BATCH_DOCUMENTS, _BATCH_CHARACTERS):
        yield [text for text, _ in batch], [label for _, label in batch]


def _check_pair(batch: Any, number: int) -> None:
    if not (isinstance(batch, tuple | list) and len(batch) == 2) or isinstance(batch[0], str):
        raise TypeError(f"Batch {number} is not a pair of (texts, labels). Use None for no labels.")


def pairs_of_batches(batches: Iterable[Batch]) -> Iterator[tuple[str, Any]]:
    """Undo :func:`labelled_batches`."""
    for number, batch in enumerate(batches):
        _check_pair(batch, number)
        try:
            texts, y = as_texts(batch[0]), batch[1]
            is_matrix = sparse.issparse(y) or getattr(y, "shape", ())[1:] not in ((), (1,))
            y = split_indicator_rows(y) if is_matrix else as_rows(y)
            if len(texts) != len(y):
                raise ValueError(f"It has {len(texts)} texts and {len(y)} labels.")
        except (TypeError, ValueError) as error:
            raise type(error)(f"Batch {number}: {error}") from error
        yield from zip(texts, y, strict=True)


def parse_serialized_labels(y: list[Any]) -> list[Any]:
    """Parse the strings that are lists of labels. A Dask DataFrame converts such lists to strings."""
    parsed: dict[str, Any] = {}
    for label in {label for label in y if isinstance(label, str)}:
        items = parse_label_list(label)
        is_numeric = items is not None and not _NON_INTEGER.search(label)
        parsed[label] = [_parse_integer(item) for item in items or ()] if is_numeric else items
        if _SERIALIZED_COLLECTION.fullmatch(label):
            parsed[label] = set() if label == "set()" else ast.literal_eval(label)
    return [parsed[label] if isinstance(label, str) and parsed[label] is not None else label for label in y]


def _parse_integer(item: str) -> int:
    return int(item == "True") if item.isalpha() else int(item)


def _encode_batch_labels(y: Any, row_count: int) -> Labels:
    """Encode one batch as :meth:`TextClassifier.fit` does. Among lists of labels, a string is a list of one."""
    if len(getattr(y, "shape", (0,))) != 1:
        return encode_labels(y, row_count)
    rows = list(map(convert_row_label, parse_serialized_labels(as_rows(y))))
    if not any(isinstance(row, tuple) for row in rows) or find_indicator_names(rows):
        return encode_target(rows, row_count)
    for row_index, row in enumerate(rows):
        if not isinstance(row, str | tuple):
            raise ValueError(f"Row {row_index} has {row!r} among lists of labels. Drop it, or use [] for no class.")
    labels = encode_target([(row,) if isinstance(row, str) else row for row in rows], row_count)
    # Tables add by position if their classes are an integer array, so integers that name classes are objects for now.
    return labels if labels.classes.dtype.kind == "U" else replace(labels, classes=labels.classes.astype(object))


def _count_batch(texts: Any, y: Any, tokenizer: Any, counter: TermCounter) -> TermClassTable | None:
    tokens = texts if tokenizer == "passthrough" else tokenizer.transform(texts)
    counts, terms = count_unsorted(counter, tokens)
    n_documents = counts.shape[0]
    if not n_documents:
        return None
    labels = None if y is None else _encode_batch_labels(y, n_documents)
    if labels is not None:
        check_blank_labels(labels.classes.tolist())
    table = count_table(counts, labels)
    table.terms = terms
    return table


def add_counted(*tables: TermClassTable | None) -> TermClassTable | None:
    """Add tables, where None stands for no documents."""
    present = [table for table in tables if table is not None]
    if len({table.classes.dtype.kind for table in present if table.multilabel and len(table.classes)}) > 1:
        raise ValueError(
            "The batches mix lists of string labels, lists of integer labels or rows of a 0/1 matrix. Use one form. "
            "If lists such as [0, 1] hold labels, pass them as sets."
        )
    return add_tables(present) if present else None


def count_batches(
    batches: Iterable[Batch], tokenizer: Any, counter: TermCounter, error_prefix: str = "Batch"
) -> TermClassTable | None:
    """Count (texts, labels) batches. Memory holds one batch and a few times the final table."""
    tables: list[TermClassTable] = []
    n_waiting = 0
    for number, batch in enumerate(batches):
        _check_pair(batch, number)
        try:
            table = _count_batch(*batch, tokenizer, counter)
        except (TypeError, ValueError) as error:
            raise (TypeError if isinstance(error, TypeError) else ValueError)(
                f"{error_prefix} {number}: {error}"
            ) from error
        if table is not None:
            tables.append(table)
            n_waiting += table.n_terms
            # An addition takes as long as the total is large, so small tables wait until they are worth one.
            if n_waiting > 3 * tables[0].n_terms:
                tables, n_waiting = [cast(TermClassTable, add_counted(*tables))], 0
    return add_counted(*tables)
