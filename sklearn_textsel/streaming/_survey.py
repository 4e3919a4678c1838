"""The first pass over a labelled corpus: its size, its classes and a random sample."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..similarity import text_fingerprints
from ..targets import (
    Labels,
    check_classes,
    convert_row_label,
    encode_label_lists,
    encode_labels,
    find_indicator_names,
    get_row_classes,
    labels_from_codes,
)
from ..text import describe_non_text
from ..utils import Floats
from ._batches import labelled_batches

# The sample is large enough to choose and calibrate on, and takes seconds to fit.
SAMPLE_DOCUMENTS, SAMPLE_CHARACTERS = 20_000, 16_000_000
# It also holds this many documents of each class, however rare that is.
_MIN_PER_CLASS = 10


def checked_batches(pairs: Iterable[tuple[Any, Any]], number: int) -> Iterator[tuple[list[str], list[Any]]]:
    """Yield batches of one partition. A list of labels becomes a tuple, and a row without a label is left out."""
    import pandas as pd

    def checked() -> Iterator[tuple[str, Any]]:
        for row, (text, label) in enumerate(pairs):
            label = convert_row_label(label)
            if not isinstance(label, str | tuple) and pd.isna(label):
                continue
            if not isinstance(text, str):
                raise TypeError(f"In partition {number}, row {row} is {describe_non_text(text)}")
            yield text, label

    return labelled_batches(checked())


@dataclass(frozen=True)
class Survey:
    """What is known of some documents. The sample is those with the lowest random `ranks`, in that order."""

    n_documents: int
    n_characters: int
    class_sizes: Counter[Any]
    is_multilabel: bool
    always_labelled: bool
    fingerprints: NDArray[np.uint32]
    texts: list[str]
    y: list[Any]
    ranks: Floats
    # Rows whose label is missing. They count in none of the fields above.
    unlabelled_count: int = 0
    # While all rows could be those of a 0/1 matrix: its column names, the number of ones in each column, and
    # whether a row has none.
    indicator_names: tuple[Any, ...] | None = None
    indicator_counts: Counter[Any] = field(default_factory=Counter)
    has_zero_row: bool = False

    @property
    def classes(self) -> NDArray:
        """The sorted classes, or the columns of a 0/1 matrix."""
        if self.indicator_names:
            return np.array(self.indicator_names)
        return encode_labels(np.fromiter(self.class_sizes, object)).classes

    @property
    def is_always_labelled(self) -> bool:
        """Whether every document has at least one class."""
        return not self.has_zero_row if self.indicator_names else self.always_labelled

    def sizes(self) -> Floats:
        """Return the number of documents in each of `classes`."""
        counts = self.indicator_counts if self.indicator_names else self.class_sizes
        return np.array([counts[name] for name in self.classes.tolist()], float)

    def sample_labels(self) -> Labels:
        """Return the sample's labels. If rare classes were topped up, weights give each class its true share."""
        labels = encode_rows(self.y, self.classes, self.is_multilabel, self.indicator_names)
        if labels.codes is None or _n_within_limits(self.texts) == len(self.texts):
            return labels
        weights = (self.sizes() / labels.sizes)[labels.codes]
        return replace(labels, weights=weights / weights.mean())


def encode_rows(y: list[Any], classes: NDArray, is_multilabel: bool, indicator_names: tuple[Any, ...] | None) -> Labels:
    """Encode some rows with all the `classes` of their corpus. Raises KeyError for another class."""
    if is_multilabel:
        return encode_label_lists([get_row_classes(label, indicator_names) for label in y], classes)
    positions = {name: position for position, name in enumerate(classes.tolist())}
    return labels_from_codes(classes, np.fromiter(map(positions.__getitem__, y), np.intp, len(y)))


def _n_within_limits(texts: list[str]) -> int:
    return int(np.cumsum(list(map(len, texts[:SAMPLE_DOCUMENTS]))).searchsorted(SAMPLE_CHARACTERS, "right"))


def add_surveys(*surveys: Survey) -> Survey:
    """Return the survey of all their documents."""
    class_counts = sum((own.class_sizes for own in surveys), Counter())
    # The sample keeps documents of every class, so their number is checked first.
    check_classes(class_counts)
    indicator_names = _merge_indicator_names(surveys)
    check_classes(indicator_names or ())
    ranks = np.concatenate([np.zeros(0), *(own.ranks for own in surveys)])
    order = ranks.argsort().tolist()
    texts, y = list(chain(*(own.texts for own in surveys))), list(chain(*(own.y for own in surveys)))
    n_first, seen, kept = _n_within_limits([texts[row] for row in order]), Counter[Any](), []
    for place, row in enumerate(order):
        carried = get_row_classes(y[row], indicator_names)
        if place < n_first or any(seen[name] < _MIN_PER_CLASS for name in carried):
            seen.update(carried)
            kept.append(row)
    return Survey(
        sum(own.n_documents for own in surveys),
        sum(own.n_characters for own in surveys),
        class_counts,
        any(own.is_multilabel for own in surveys),
        all(own.always_labelled for own in surveys),
        np.unique(np.concatenate([np.zeros(0, np.uint32), *(own.fingerprints for own in surveys)])),
        [texts[row] for row in kept],
        [y[row] for row in kept],
        ranks[kept],
        sum(survey.unlabelled_count for survey in surveys),
        indicator_names,
        sum((survey.indicator_counts for survey in surveys), Counter()),
        any(survey.has_zero_row for survey in surveys),
    )


def _merge_indicator_names(surveys: Sequence[Survey]) -> tuple[Any, ...] | None:
    """Return the column names if the rows of all surveys form one 0/1 matrix, and otherwise None."""
    surveys = [survey for survey in surveys if survey.n_documents]
    names = find_indicator_names([row for survey in surveys for row in survey.y[:1]])
    return names if all(survey.indicator_names for survey in surveys) else None


def _summarize_batch(texts: list[str], y: list[Any], ranks: Floats) -> Survey:
    """Only the whole corpus shows whether lists of 0 and 1 are labels or flags, so both readings are counted."""
    label_lists, indicator_names = [get_row_classes(label) for label in y], find_indicator_names(y)
    flagged_lists = [get_row_classes(label, indicator_names) for label in y] if indicator_names else []
    return Survey(
        n_documents=len(y),
        n_characters=sum(map(len, texts)),
        class_sizes=Counter(chain(*label_lists)),
        is_multilabel=any(isinstance(label, tuple) for label in y),
        always_labelled=all(label_lists),
        fingerprints=text_fingerprints(texts),
        texts=texts,
        y=y,
        ranks=ranks,
        indicator_names=indicator_names,
        indicator_counts=Counter(chain(*flagged_lists)),
        has_zero_row=not all(flagged_lists),
    )


def survey_of(pairs: Iterable[tuple[Any, Any]], number: int, seed: int) -> Survey:
    """Survey the (text, label) pairs of one partition."""
    whole, random = add_surveys(), np.random.default_rng([seed, number])
    row_counter = count()
    counted_pairs = (pair for pair, _ in zip(pairs, row_counter, strict=False))
    for texts, y in checked_batches(counted_pairs, number):
        whole = add_surveys(whole, _summarize_batch(texts, y, random.random(len(y))))
    return replace(whole, unlabelled_count=next(row_counter) - whole.n_documents)
