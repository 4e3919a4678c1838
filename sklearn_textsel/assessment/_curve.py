"""Answers from models that had only a part of the labels."""

import numpy as np
import pandas as pd

from ..utils import Indices, Split
from ._task import Answers, Task

# The shares of each split's training documents that the learning curve is fitted on, and the fewest worth fitting.
_CURVE_SHARES, _MIN_CURVE_SIZE = (0.125, 0.25, 0.5), 10


def answers_by_size(task: Task, splits: list[Split], from_all: Answers) -> dict[int, Answers]:
    """Return the answers by the mean number of training documents, ending with those `from_all` of them."""
    strata, curve = task.labels.strata(), {}
    ordered = [(_in_stratified_order(train, strata), test) for train, test in splits]
    for share in _CURVE_SHARES:
        smaller = [(np.sort(train[: int(share * len(train))]), test) for train, test in ordered]
        if (size := _mean_size(smaller)) >= _MIN_CURVE_SIZE and all(task.can_fit(train) for train, _ in smaller):
            curve[size] = task.cross_validate(smaller, f"Learning curve, {size:,} labels")._replace(models=[])
    return curve | {_mean_size(splits): from_all}


def _mean_size(splits: list[Split]) -> int:
    return round(sum(len(train) for train, _ in splits) / len(splits))


def _in_stratified_order(rows: Indices, strata: Indices) -> Indices:
    """Shuffle `rows` so that any first part of them has about the class shares of the whole."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(rows)
    by_class = pd.Series(strata[rows]).groupby(strata[rows])
    return rows[np.argsort((by_class.cumcount() + generator.random(len(rows))) / by_class.transform("size"))]
