"""The scores by name, and how each becomes one number per term."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..utils import Floats
from . import _formulas as f
from ._combine import Formula, class_rankings, max_over_classes, round_robin, sum_over_classes
from ._formulas import Cells
from ._table import TermClassTable

COMBINES = ("max", "mean", "round_robin")


@dataclass(frozen=True)
class Score:
    """A formula and the way to use it.

    Attributes
    ----------
    formula : for one class, or None if the score is `of_table`.
    sums : the formula is one class's part of a score over all classes.
    favours_rare : left alone, it picks words seen once, so ``min_df="auto"`` sets a floor.
    smoothed : "max" skips classes that lack the term, where smoothing would let a tiny class win.
    two_sided : terms are ranked by the formula's absolute value.
    for_best_label : takes the place of `merit` when a multi-label target is combined by "max" or by round robin.
    """

    formula: Formula | None = None
    of_table: Callable[[TermClassTable], Any] | None = None
    sums: bool = False
    favours_rare: bool = False
    smoothed: bool = False
    two_sided: bool = False
    needs_labels: bool = True
    for_best_label: Formula | None = None

    def per_class(self, cells: Cells) -> Floats:
        """Score one class against the rest."""
        assert self.formula is not None
        return self.formula(cells) + self.formula(cells.of_the_rest()) if self.sums else self.formula(cells)

    def merit(self, cells: Cells) -> Floats:
        """Return :meth:`per_class` in the form in which higher is better."""
        return np.abs(self.per_class(cells)) if self.two_sided else self.per_class(cells)

    def of(self, table: TermClassTable, combine: str = "max", alpha: float = 0.5) -> tuple[Floats, tuple | None]:
        """Score each term. For round robin, also give the classes' rankings, to take turns on again."""
        if combine not in COMBINES:
            raise ValueError(f"combine must be one of {', '.join(map(repr, COMBINES))}, got {combine!r}.")
        if not (isinstance(alpha, Real) and 0 < alpha < np.inf):
            raise ValueError(f"alpha must be a number above 0, got {alpha!r}.")
        rankings, best = None, (table.multilabel and self.for_best_label) or self.merit
        if self.formula is None:
            scores = self._from_function(table, combine)
        elif combine == "round_robin":
            rankings = class_rankings(table, best, alpha)[:2]
            named = round_robin(*rankings, np.ones(table.n_terms, bool))
            scores = np.zeros(table.n_terms)
            scores[named] = np.arange(len(named), 0, -1)
        elif self.sums and not table.multilabel:
            scores = sum_over_classes(table, self.formula, alpha)
        elif combine == "mean":
            scores = sum_over_classes(table, self.merit, alpha, weighted=True)
        else:
            scores = max_over_classes(table, best, alpha, self.smoothed)
        return lowest_for(scores, (table.df == 0) | ~np.isfinite(scores)), rankings

    def _from_function(self, table: TermClassTable, combine: str) -> Floats:
        assert self.of_table is not None
        scores = np.array(self.of_table(table), np.float64)
        if scores.shape == table.counts.shape and combine != "round_robin":
            scores = scores.max(axis=0) if combine == "max" else table.class_sizes / table.n_documents @ scores
        if scores.shape != (table.n_terms,) or (combine == "round_robin" and self not in SCORES.values()):
            raise ValueError(
                f"A score function must give shape ({table.n_terms},), or {table.counts.shape} to be combined "
                f"by 'max' or 'mean'. Got shape {scores.shape} with combine={combine!r}."
            )
        return np.minimum(scores, np.finfo(np.float64).max)


def lowest_for(scores: Floats, undefined: NDArray[np.bool_]) -> Floats:
    """Return the terms that have no score 0, or the lowest score if that is lower."""
    if undefined.any():
        scores[undefined] = scores[~undefined].min(initial=0)
    return scores


def _term_strength(table: TermClassTable) -> Floats:
    return f.ratio(sum_over_classes(table, f.pairs_sharing), sum_over_classes(table, f.pairs_starting))


SCORES = {
    "df": Score(of_table=lambda table: table.df, needs_labels=False),
    "ig": Score(f.information_gain, sums=True),
    # Nearly every term is absent from some label, and would have an entropy of 0 there.
    "entropy": Score(f.negative_entropy, sums=True, favours_rare=True, for_best_label=f.negative_entropy_of_presence),
    "relative_entropy": Score(f.relative_entropy, sums=True, favours_rare=True),
    "chi_square": Score(f.chi_square),
    "mi": Score(f.mutual_information, favours_rare=True, smoothed=True),
    "rsj": Score(f.rsj, favours_rare=True, smoothed=True),
    "weighted_rsj": Score(f.weighted_rsj, smoothed=True),
    "odds_ratio": Score(f.log_odds_ratio, favours_rare=True, smoothed=True, two_sided=True),
    "term_strength": Score(of_table=_term_strength),
    "bns": Score(f.bns),
    "gss": Score(f.gss),
    "ngl": Score(f.ngl),
    "g_test": Score(f.g_test),
    "gini": Score(f.gini, sums=True),
    "dfs": Score(f.dfs, sums=True),
    "expected_cross_entropy": Score(f.expected_cross_entropy, sums=True),
}


def find_score(method: Any) -> Score:
    """Return the score with this name, or wrap a function of the table."""
    if callable(method):
        return Score(of_table=method)
    if not isinstance(method, str) or method not in SCORES:
        raise ValueError(f"There is no score {method!r}. Pass a function of the table, or one of: {', '.join(SCORES)}.")
    return SCORES[method]
