"""The lowest probability at which a precision can be expected."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.utils import check_scalar

from ..utils import Floats, Indices
from ._task import Answers

# The chance that the true precision is at least the assured one. Chosen on six training sets.
_CONFIDENCE = 0.8
# A label of several is not given at a lower probability than this.
_MIN_LABEL_PROBABILITY = 0.05
_USUAL_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)


def threshold_table(answers: Answers, copies: Indices, is_multilabel: bool) -> pd.DataFrame:
    """List rising values of ``min_probability``, each with a higher assured precision than those before it."""
    is_given = answers.scores >= _MIN_LABEL_PROBABILITY if is_multilabel else answers.chosen
    places, columns = np.nonzero(is_given & answers.has_known_term[:, np.newaxis])
    # The copies of a text are one piece of evidence.
    weights = 1 / np.bincount(copies[answers.rows])[copies[answers.rows]]
    probabilities = np.floor(answers.scores[places, columns] * 1e6) / 1e6
    levels, level_of = np.unique(probabilities, return_inverse=True)

    def from_level_up(values: Floats) -> Floats:
        return np.bincount(level_of, values, len(levels))[::-1].cumsum()[::-1]

    is_right = answers.truth[places, columns]
    n_right, n_wrong = from_level_up(weights[places] * is_right), from_level_up(weights[places] * ~is_right)
    # This is the Clopper-Pearson lower bound.
    assured = np.floor(1000 * betaincinv(np.maximum(n_right, 1e-3), n_wrong + 1, 1 - _CONFIDENCE)) / 1000
    tops = np.full(len(answers.rows), -1.0)
    np.maximum.at(tops, places, probabilities)
    table = {
        "min_probability": levels,
        "coverage": 1 - np.sort(tops).searchsorted(levels) / len(tops),
        "precision": n_right / (n_right + n_wrong),
        "assured_precision": assured,
    }
    return pd.DataFrame(table)[np.diff(np.maximum.accumulate(assured), prepend=-1) > 0].reset_index(drop=True)


def find_threshold(table: pd.DataFrame, precision: float) -> pd.Series:
    """Return the first row of a :func:`threshold_table` that assures `precision`, or say why there is none."""
    check_scalar(precision, "precision", (int, float, np.floating), min_val=0, max_val=1, include_boundaries="right")
    rows = table[table["assured_precision"] >= precision]
    if len(rows):
        return rows.iloc[0]
    problem = f"The labelled texts cannot support a precision of {100 * precision:g}%"
    if not len(table):
        raise ValueError(f"{problem}, because the model gave none of them a label.")
    best = table.iloc[-1]
    raise ValueError(
        f"{problem}. The most that they support is {best.assured_precision:.1%}, with a label for {best.coverage:.0%} "
        "of the texts. Ask for less, label more texts, or correct wrong labels."
    )


def usual_thresholds(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows for some usual precisions, which are empty for those that the data cannot support."""
    rows = table.reindex(table["assured_precision"].searchsorted(_USUAL_PRECISIONS))
    return rows.drop(columns="assured_precision").set_axis(pd.Index(_USUAL_PRECISIONS, name="wanted_precision"))
