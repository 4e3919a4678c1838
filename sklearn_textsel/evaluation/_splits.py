"""Splitters that keep groups whole and cope with multi-label targets and tiny classes."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state, check_scalar

from ..numerics import kernel
from ..similarity import encode_groups
from ..targets import Labels, encode_labels
from ..utils import Indices, RowsLike, Seed, Split, Storable, Target, n_documents_in, take_documents

_MAX_DRAWS = 100


def _group_strata(y: Any, groups: Indices, stratify: bool) -> NDArray[np.intp]:
    """Return each group the rarest class among its documents."""
    strata = np.zeros(groups.max(initial=-1) + 1, np.intp)
    if stratify and y is not None:
        classes = encode_labels(y, len(groups)).strata()
        commonest_first = np.argsort(-np.bincount(classes)[classes], kind="stable")
        strata[groups[commonest_first]] = classes[commonest_first]
    return strata


@kernel
def _deal(order: Indices, strata: Indices, sizes: Indices, shares: NDArray, protected: bool, parts: Indices) -> None:
    """Return each group, stratum by stratum, to the part that is furthest behind its share."""
    behind, local = np.zeros(len(shares)), np.zeros(len(shares))
    for place in range(len(order)):
        group = order[place]
        opens = place == 0 or strata[group] != strata[order[place - 1]]
        best = 0
        for part in range(len(shares)):
            # Each stratum is balanced on its own. What the earlier ones left over only settles the rounding.
            if opens:
                local[part] = min(max(behind[part], -0.99), 0.99)
            local[part] += shares[part] * sizes[group]
            behind[part] += shares[part] * sizes[group]
            if local[part] > local[best] + 1e-9 and not (opens and protected):
                best = part
        parts[group] = best
        local[best] -= sizes[group]
        behind[best] -= sizes[group]


def _partition(groups: Indices, strata: Indices, shares: NDArray, protected: bool, generator: Any) -> Indices:
    """Return each document a part. If `protected`, each stratum has a group in the first part."""
    sizes = np.bincount(groups)
    if len(sizes) < len(shares):
        raise ValueError(
            f"Cannot make {len(shares)} parts of {len(groups)} documents in {len(sizes)} groups, "
            "since a group, such as the copies of one text, stays whole."
        )
    # Small strata and very large groups go first, while there is most left to make up for them.
    is_large = sizes > np.maximum(1, 0.25 * shares.min() * np.bincount(strata, sizes)[strata])
    order = generator.permutation(len(sizes))
    order = order[np.lexsort((~is_large[order], strata[order], np.bincount(strata)[strata[order]]))]
    parts = np.empty(len(sizes), np.intp)
    _deal(order, strata, sizes, shares, protected, parts)
    for part in np.setdiff1d(np.arange(len(shares)), parts):
        donors = order[parts[order] == np.bincount(parts).argmax()]
        parts[donors[-1]] = part
    return parts[groups]


def _share(name: str, size: Any, n_documents: int) -> float:
    share = size / max(n_documents, 1) if isinstance(size, Integral) else size
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise ValueError(f"{name} must be a share between 0 and 1 or a number under {n_documents}, got {size!r}.")
    return float(share)


class Splitter(BaseCrossValidator, Storable):
    """A splitter that works on whole groups, each in the stratum of its rarest class."""

    __metadata_request__split: ClassVar = {"groups": True}
    n_splits: int
    stratify: bool
    random_state: Any

    def _splits(self, groups: Indices, strata: Indices, generator: Any) -> Iterator[Split]:
        raise NotImplementedError

    def split(self, X: RowsLike, y: Target | None = None, groups: ArrayLike | None = None) -> Iterator[Split]:
        """Yield the training rows and the test rows of each split. No group is on both sides.

        Parameters
        ----------
        X : array-like of length n_documents
            The documents, in any form. Only their number matters.
        y : array-like of shape (n_documents,) or (n_documents, n_classes), default=None
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        groups : array-like of shape (n_documents,), default=None
            Documents of one group, such as the messages of one customer, stay on the same side of every split.

        Returns
        -------
        splits : iterator of (train, test)
            The row numbers of each side.
        """
        numbers = encode_groups(groups, n_documents_in(X))
        self.get_n_splits()
        return self._splits(numbers, _group_strata(y, numbers, self.stratify), check_random_state(self.random_state))

    def split_apart(self, y: Target, copies: Indices, groups: ArrayLike | None) -> Iterator[Split]:
        """Split so that neither a user's group nor the copies of a text are on both sides.

        Parameters
        ----------
        y : array-like of shape (n_documents,) or (n_documents, n_classes)
            A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
        copies : ndarray of shape (n_documents,)
            The groups of duplicates, from :func:`duplicate_groups`.
        groups : array-like of shape (n_documents,), or None
            Documents of one group, such as the messages of one customer, stay on the same side of every split.

        Yields
        ------
        train, test : ndarray
            The row numbers of each side.
        """
        # Merging the two could chain everything into one group, so a test document's copies just sit out.
        for train, test in self.split(copies, y, copies if groups is None else groups):
            yield train[~np.isin(copies[train], copies[test])], test

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """Return the number of splits.

        Parameters
        ----------
        X : object, default=None
            Not used.
        y : object, default=None
            Not used.
        groups : object, default=None
            Not used.

        Returns
        -------
        n_splits : int
            The parameter of that name.
        """
        return int(check_scalar(self.n_splits, "n_splits", (int, np.integer), min_val=1))


def train_on_lone_documents(splits: Iterable[Split], labels: Labels, copies: Indices, groups: Any) -> list[Split]:
    """Never test a class that has only one text, since no model could get it right. It stays in training."""
    if labels.codes is None:
        return list(splits)
    n_texts = np.bincount(np.unique(np.column_stack([labels.codes, copies]), axis=0)[:, 0])
    # A text's duplicates go with it, whatever their labels are.
    is_lone = np.isin(copies, copies[n_texts[labels.codes] == 1])
    moved = []
    for train, test in splits:
        lone, test = test[is_lone[test]], test[~is_lone[test]]
        if groups is not None:
            lone = lone[~np.isin(np.asarray(groups)[lone], np.asarray(groups)[test])]
        if len(test):
            moved.append((np.sort(np.concatenate([train, lone])), test))
    if not moved:
        raise ValueError("No document can be tested, because each class has only one text. Add more.")
    return moved


class HoldOut(Splitter):
    """Set aside a shuffled, stratified share of the documents for testing.

    Every class is in the training part, so a class of one document is never tested. A multi-label document is
    stratified by its rarest label.

    Parameters
    ----------
    test_size : float or int, default=0.25
        A share or a number of documents.
    n_splits : int, default=1
        How many times to repeat the draw.
    stratify : bool, default=True
        Keep the shares of the classes in each part.
    random_state : int, RandomState or None, default=0
        Seeds the random draws.

    Examples
    --------
    >>> [(len(train), len(test)) for train, test in HoldOut().split(range(8), list("aaaabbbb"))]
    [(6, 2)]
    """

    def __init__(
        self, test_size: float = 0.25, *, n_splits: int = 1, stratify: bool = True, random_state: Seed = 0
    ) -> None:
        self.test_size = test_size
        self.n_splits = n_splits
        self.stratify = stratify
        self.random_state = random_state

    def _splits(self, groups: Indices, strata: Indices, generator: Any) -> Iterator[Split]:
        share = _share("test_size", self.test_size, len(groups))
        for _ in range(self.n_splits):
            parts = _partition(groups, strata, np.array([1 - share, share]), True, generator)
            yield np.flatnonzero(parts == 0), np.flatnonzero(parts)


class Folds(Splitter):
    """Shuffled, stratified k-fold over groups.

    scikit-learn's ``StratifiedGroupKFold`` takes no multi-label target, refuses some tiny classes, and spends
    seconds on tens of thousands of groups.
    """

    stratify = True

    def __init__(self, n_splits: int = 5, *, random_state: Any = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def _splits(self, groups: Indices, strata: Indices, generator: Any) -> Iterator[Split]:
        check_scalar(self.n_splits, "The number of folds", (int, np.integer), min_val=2)
        parts = _partition(groups, strata, np.full(self.n_splits, 1 / self.n_splits), False, generator)
        for fold in range(self.n_splits):
            yield np.flatnonzero(parts != fold), np.flatnonzero(parts == fold)


class Bootstrap(Splitter):
    """Train on a draw with replacement, and test on the documents left out of it, about 36.8%.

    With ``groups``, whole groups are drawn.

    Parameters
    ----------
    n_splits : int, default=100
        The number of draws.
    stratify : bool, default=False
        Draw within each class, so that every training set has all the classes at their sizes.
    random_state : int, RandomState or None, default=0
        Seeds the random draws.
    """

    def __init__(self, n_splits: int = 100, *, stratify: bool = False, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.stratify = stratify
        self.random_state = random_state

    def _splits(self, groups: Indices, strata: Indices, generator: Any) -> Iterator[Split]:
        order = np.argsort(strata, kind="stable")
        starts, ends = (strata[order].searchsorted(strata[order], side) for side in ("left", "right"))
        for _ in range(self.n_splits):
            for _ in range(_MAX_DRAWS):
                times = np.bincount(order[generator.randint(starts, ends)], minlength=len(order))[groups]
                if not times.all():
                    break
            else:
                raise ValueError("No document can be left out of the draw: each class or the whole is one group.")
            yield np.arange(len(groups)).repeat(times), np.flatnonzero(times == 0)


def train_validation_test_split(
    *arrays: RowsLike,
    validation_size: float = 0.15,
    test_size: float = 0.15,
    stratify: Target | str | None = "auto",
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
) -> list[RowsLike]:
    """Split each array three ways, shuffled.

    Parameters
    ----------
    *arrays : lists, arrays, sparse matrices, pandas objects or Tokens
        The documents, their labels, and anything else of the same length.
    validation_size : float or int, default=0.15
        A share of all the documents, or a number.
    test_size : float or int, default=0.15
        The same for the test part.
    stratify : labels, "auto" or None, default="auto"
        "auto" takes the second array as the labels, if there is one.
    groups : array-like, default=None
        Documents of one group stay together. :func:`duplicate_groups` makes groups of copies.
    random_state : int, RandomState or None, default=0
        Seeds the random draws.

    Returns
    -------
    parts : list
        The training, validation and test parts of the first array, then of the second, and so on.

    Examples
    --------
    >>> list(map(len, train_validation_test_split(list(range(20)), [0, 1] * 10)))
    [14, 3, 3, 14, 3, 3]
    """
    lengths = list(map(n_documents_in, arrays))
    if len(set(lengths)) != 1:
        raise ValueError(f"Pass one or more arrays of the same length, got lengths {lengths}.")
    held = [
        _share("validation_size", validation_size, lengths[0]),
        _share("test_size", test_size, lengths[0]),
    ]
    if sum(held) >= 1:
        raise ValueError("validation_size and test_size together leave nothing to train on.")
    if isinstance(stratify, str) and stratify == "auto":
        stratify = arrays[1] if len(arrays) > 1 else None
    numbers, shares = encode_groups(groups, lengths[0]), np.array([1 - sum(held), *held])
    generator = check_random_state(random_state)
    parts = _partition(numbers, _group_strata(stratify, numbers, True), shares, True, generator)
    rows = [generator.permutation(np.flatnonzero(parts == part)) for part in range(3)]
    return [take_documents(array, chosen) for array in arrays for chosen in rows]
