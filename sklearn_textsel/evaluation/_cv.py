"""Turn a user's `cv` argument into splits."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

from ..targets import Labels
from ..utils import Indices, Split
from ._splits import Folds, Splitter, train_on_lone_documents

_MAX_LISTED_CLASSES = 10


class SingletonClassWarning(UserWarning):
    """A class has only one distinct text, so no split can both train on it and test it."""


def warn_singleton_classes(labels: Labels, duplicate_group_ids: Indices, stacklevel: int) -> None:
    """Warn with the names of the classes whose texts are all in one group of duplicates."""
    group_ids_by_class = np.split(duplicate_group_ids[labels.indicator.indices], labels.indicator.indptr[1:-1])
    names = labels.classes[[len(ids) > 0 and ids.min() == ids.max() for ids in group_ids_by_class]].tolist()
    if names:
        message = (
            f"y has {len(names):,} class{'es' * (len(names) > 1)} with only one distinct text: "
            f"{names[:_MAX_LISTED_CLASSES]}. No split can both train on such a class and test it. "
            "Add texts, correct the label, or remove the class."
        )
        warnings.warn(message, SingletonClassWarning, stacklevel=stacklevel)


def make_splits(
    cv: Any, documents: Any, labels: Labels, copies: Indices, groups: Any, seed: Any, *, tests_lone: bool
) -> list[Split]:
    """List the splits. Unless `tests_lone` is set, our own splitters never test a class that has only one text."""
    if cv is None or isinstance(cv, Integral):
        cv = Folds(5 if cv is None else int(cv), random_state=seed)
    if isinstance(cv, Splitter):
        apart = cv.split_apart(labels, copies, groups)
        return list(apart) if tests_lone else train_on_lone_documents(apart, labels, copies, groups)
    if hasattr(cv, "split"):
        takes_groups = get_routing_for_object(cv).consumes("split", ["groups"])
        cv = cv.split(documents, labels.as_given(), copies if groups is None and takes_groups else groups)
    rows = np.arange(len(labels))
    splits = [(rows[train], rows[test]) for train, test in cv]
    if not splits:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    if leaked := max(np.isin(copies[test], copies[train]).sum() for train, test in splits):
        message = f"These splits put copies of up to {leaked} test documents into training. Pass cv a number instead."
        warnings.warn(message, stacklevel=4)
    return splits
