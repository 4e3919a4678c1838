"""From the partitions' texts to shuffled blocks of weighted documents."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..auto import Method, Vocabulary
from ..numerics import make_csr, take_columns, term_totals
from ..preprocessing import count_unsorted
from ..text import RefusedTextError, Terms, merge_terms
from ..utils import Floats
from ._survey import checked_batches


class Counted(NamedTuple):
    """A batch's counts, with columns for its own terms, and its labels as they were given."""

    counts: Any
    terms: Terms
    y: list[Any]


class Frequencies(NamedTuple):
    """Each term's documents, and its occurrences, in two rows."""

    terms: Terms
    totals: Floats
    n_documents: int


class Rows(NamedTuple):
    """Weighted documents, and their labels as they were given."""

    X: Any
    y: list[Any]


def count_partition(pairs: Iterable[tuple[Any, Any]], number: int, method: Method) -> list[Counted]:
    """Cut and count one partition. No text is read again after this."""
    batches, n_before = [], 0
    for texts, y in checked_batches(pairs, number):
        try:
            counts, terms = count_unsorted(method.counter, method.steps.transform(texts))
        except RefusedTextError as error:
            raise ValueError(f"In partition {number}, labelled row {n_before + error.row} {error.reason}") from None
        counts.data = counts.data.astype(np.float32)
        batches.append(Counted(counts, terms, y))
        n_before += len(y)
    return batches


def frequencies_of(batches: list[Counted]) -> Frequencies:
    """Sum the columns of a partition."""
    parts = [Frequencies(Terms(np.zeros(0, np.uint32), np.zeros(1, np.int64)), np.zeros((2, 0)), 0)]
    for counts, terms, y in batches:
        parts.append(Frequencies(terms, np.array(term_totals(counts, np.ones(len(y)))[:2], float), len(y)))
    return add_frequencies(*parts)


def add_frequencies(*parts: Frequencies) -> Frequencies:
    """Add frequencies by the names of their terms."""
    terms, places = merge_terms(*(part.terms for part in parts))
    totals = np.zeros((2, len(terms)))
    for part, own in zip(parts, places, strict=True):
        totals[:, own] += part.totals
    return Frequencies(terms, totals, sum(part.n_documents for part in parts))


def choose_vocabulary(frequencies: Frequencies, method: Method) -> Vocabulary:
    """Keep and weight the terms of the whole corpus."""
    if frequencies.n_documents != method.n_documents:
        raise ValueError(
            f"The data had {method.n_documents:,} labelled rows when it was first read, and "
            f"{frequencies.n_documents:,} the second time. It must give the same rows each time."
        )
    return method.vocabulary(frequencies.terms, *frequencies.totals)


def deal_rows(batches: list[Counted], vocabulary: Vocabulary, n_shares: int, seed: tuple[int, int]) -> list[Rows]:
    """Weight a partition, and deal its documents at random into shares."""
    n_terms, random = len(vocabulary.terms), np.random.default_rng(seed)
    empty = Rows(make_csr(np.zeros(0, np.float32), np.zeros(0), np.zeros(1), n_terms), [])
    shares = [[empty] for _ in range(n_shares)]
    for counts, terms, y in batches:
        known = take_columns(counts, vocabulary.terms.find(terms), n_terms)
        # No column occurs twice in a row, and the solver needs no order among them.
        known.has_canonical_format = True
        weighted, targets = vocabulary.weighter.transform(known), random.integers(n_shares, size=len(y))
        for target, share in enumerate(shares):
            rows: NDArray = np.flatnonzero(targets == target)
            share.append(Rows(weighted[rows], [y[row] for row in rows.tolist()]))
    return [stack_rows(*share) for share in shares]


def stack_rows(*parts: Rows) -> Rows:
    """Put documents one under the other."""
    return Rows(sparse.vstack([part.X for part in parts], "csr"), [label for part in parts for label in part.y])
