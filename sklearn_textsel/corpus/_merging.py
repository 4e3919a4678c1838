"""Match the rows of several files by their texts: a later label overrides an earlier one, and a blank erases none."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..targets import get_row_classes
from ._documents import DocumentBatch, LabelledDocuments
from ._label_cells import Label
from ._review import hash_text, is_shortened, parse_token
from ._table import SourceLocation


class _ReviewRow(NamedTuple):
    stored_hash: int
    is_shortened: bool
    is_label_unchanged: bool


@dataclass
class MergeState:
    """One table's side of a merge. Rows are identified by their index among those that have a text.

    Tables of equal `rank` are not matched with each other, as the rows of one table are not.
    """

    rank: int
    is_review: bool
    hashes: array = field(default_factory=lambda: array("Q"))
    labels: list[Label] = field(default_factory=list)
    review_rows: dict[int, _ReviewRow] = field(default_factory=dict)
    # The result: the rows that take another label, and those that a row of another table represents.
    new_labels: dict[int, Label] = field(default_factory=dict)
    absorbed_indices: set[int] = field(default_factory=set)
    # For messages: how many earlier rows this table labelled and relabelled, and its rows with an incomplete text.
    filled_count: int = 0
    changed_count: int = 0
    edited_indices: list[int] = field(default_factory=list)
    shortened_indices: list[int] = field(default_factory=list)
    locations: list[SourceLocation] = field(default_factory=list)

    def add_batch(self, documents: LabelledDocuments, batch: DocumentBatch) -> None:
        """Record the hashes and labels of `batch`."""
        if (hash_index := documents.table.hash_index) is not None:
            for index, (row, text) in enumerate(zip(batch.rows, batch.texts, strict=True), len(self.labels)):
                if token := parse_token(row[hash_index]):
                    is_unchanged = documents.is_label_unchanged(row)
                    self.review_rows[index] = _ReviewRow(token.text_hash, is_shortened(text), is_unchanged)
        self.hashes.extend(map(hash_text, batch.texts))
        self.labels += batch.labels
        self.locations += batch.locations


# A table and the index of one of its rows.
_Row = tuple[MergeState, int]


def merge_tables(states: Sequence[MergeState]) -> None:
    """Fill in the result of each of `states`, which are in the order of their ranks."""
    _resolve_review_hashes(states)
    hashes = np.concatenate([np.array(state.hashes, np.uint64) for state in states])
    sizes = [len(state.hashes) for state in states]
    state_indices, starts = np.repeat(np.arange(len(states)), sizes), np.cumsum([0, *sizes])
    order = np.argsort(hashes, kind="stable")
    hashes, ranks = hashes[order], np.array([state.rank for state in states])[state_indices[order]]
    shared_hashes = hashes[1:][(hashes[1:] == hashes[:-1]) & (ranks[1:] != ranks[:-1])]
    is_shared = np.isin(hashes, shared_hashes)
    indices = order[is_shared]
    owners = state_indices[indices]
    shared_rows = zip(hashes[is_shared].tolist(), owners.tolist(), (indices - starts[owners]).tolist(), strict=True)
    for _, group in groupby(shared_rows, key=lambda item: item[0]):
        rows = ((states[owner], index) for _, owner, index in group)
        _merge_rows([list(rank_rows) for _, rank_rows in groupby(rows, key=lambda row: row[0].rank)])
    for state in states:
        state.shortened_indices = [
            index
            for index in state.shortened_indices
            if index not in state.absorbed_indices and state.new_labels.get(index, state.labels[index]) is not None
        ]


def _resolve_review_hashes(states: Sequence[MergeState]) -> None:
    """Give a review row its stored hash if its text is shortened, or was edited and matches no input row."""
    mismatches = [
        (state, index, row)
        for state in states
        for index, row in state.review_rows.items()
        if row.stored_hash != state.hashes[index]
    ]
    if not mismatches:
        return
    candidates = {value for state, index, row in mismatches for value in (row.stored_hash, state.hashes[index])}
    input_hashes = set().union(*(candidates.intersection(state.hashes) for state in states if not state.is_review))
    for state, index, row in mismatches:
        if state.hashes[index] not in input_hashes and (row.is_shortened or row.stored_hash in input_hashes):
            state.hashes[index] = row.stored_hash
            if row.is_shortened:
                state.shortened_indices.append(index)
            elif state.labels[index] is not None:
                state.edited_indices.append(index)


def _merge_rows(rows_by_rank: list[list[_Row]]) -> None:
    """Merge the rows of one text. It keeps as many rows as the file with the most has, paired in order."""
    retained: list[_Row] = []
    # An input file has the complete text and the user's own columns, so its rows are preferred.
    for rows in sorted(rows_by_rank, key=lambda rows: rows[0][0].is_review):
        retained += sorted(rows, key=lambda row: row[0].labels[row[1]] is None)[len(retained) :]
    labels: list[Label] = []
    row_count = 0
    for rows in rows_by_rank:
        # A label that `audit` wrote and nobody changed is no newer than the labels that it came from.
        typed_rows = [row for row in rows if not (labels and _is_label_unchanged(*row))]
        new_labels: list[Label] = [label for state, index in typed_rows if (label := state.labels[index]) is not None]
        if new_labels:
            new_labels += new_labels[-1:] * (len(labels) - len(new_labels))
            if labels and labels != new_labels:
                rows[0][0].changed_count += (_count_label_sets(labels) - _count_label_sets(new_labels)).total()
            rows[0][0].filled_count += max(0, min(row_count, len(new_labels)) - len(labels))
            labels = new_labels
        row_count = max(row_count, len(rows))
    for state, index in (row for rows in rows_by_rank for row in rows):
        state.absorbed_indices.add(index)
    for position, (state, index) in enumerate(retained):
        state.absorbed_indices.remove(index)
        state.new_labels[index] = labels[position] if position < len(labels) else None


def _is_label_unchanged(state: MergeState, index: int) -> bool:
    return index in state.review_rows and state.review_rows[index].is_label_unchanged


def _count_label_sets(labels: list[Label]) -> Counter[frozenset[str | None]]:
    return Counter(frozenset(get_row_classes(label)) for label in labels)
