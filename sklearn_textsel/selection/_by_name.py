"""Any score by its name, as a selector or as a function for ``SelectKBest``."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from ..utils import Floats
from ._scores import Score, find_score
from ._table import TermClassTable
from ._table_selector import SmoothedSelector

Method = str | Callable[[TermClassTable], ArrayLike]


class TermSelector(SmoothedSelector):
    """Keep the best terms by any score.

    Like every selector here, it takes a non-negative matrix, sparse or dense, from any vectorizer, and counts
    documents, not occurrences. Ties go to the higher df, then the lower column.

    Parameters
    ----------
    method : str or callable, default="chi_square"
        One of "df", "ig", "entropy", "relative_entropy", "chi_square", "mi", "rsj", "weighted_rsj",
        "odds_ratio", "term_strength", "bns", "gss", "ngl", "g_test", "gini", "dfs" and
        "expected_cross_entropy"; or a function from a :class:`TermClassTable` to scores of shape (n_terms,)
        or (n_classes, n_terms).
    k : int, float or "all", default=2000
        How many terms to keep, or what share. If there are fewer, all within the df bounds are kept.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. "auto" sets no bound, but for scores
        that favour rare terms it sets a floor, and ranks the terms under it last. 1 gives the textbook selector.
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k` and the automatic floor.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one. Under "round_robin", a term that is chosen earlier scores higher.
    alpha : float, default=0.5
        Added to each cell of the 2x2 table for MI, RSJ and the odds ratio.

    Attributes
    ----------
    scores_ : ndarray of shape (n_terms,)
        Higher is better. Never NaN.
    ranking_ : ndarray of shape (n_terms,)
        Each term's rank, from 1.
    class_scores_ : ndarray of shape (n_classes, n_terms)
    pvalues_ : ndarray of shape (n_terms,)
        For χ² and G.
    min_df_ : int
    classes_ : ndarray of shape (n_classes,)
    table_ : TermClassTable

    Examples
    --------
    >>> selector = TermSelector("gss", k=1).fit([[1, 1], [3, 0], [0, 1], [0, 0]], ["a", "a", "b", "b"])
    >>> selector.top_terms(feature_names=["好", "书"])[["class", "term", "score", "inside_with", "outside_with"]]
      class term  score  inside_with  outside_with
    0     a    好   0.25            2             0
    """

    def __init__(
        self,
        method: Method = "chi_square",
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
        combine: str = "max",
        alpha: float = 0.5,
    ) -> None:
        super().__init__(k, min_df=min_df, max_df=max_df, threshold=threshold, combine=combine, alpha=alpha)
        self.method = method

    def _definition(self) -> Score:
        return find_score(self.method)


def score_terms(X: Any, y: Any = None, **parameters: Any) -> Floats | tuple[Floats, Floats]:
    """Return the scores of a :class:`TermSelector` with these parameters, and its p-values if it has any."""
    selector = TermSelector(**parameters).fit(X, y)
    pvalues = getattr(selector, "pvalues_", None)
    return selector.scores_ if pvalues is None else (selector.scores_, pvalues)


def score_func(
    method: Method, *, combine: str = "max", alpha: float = 0.5
) -> Callable[..., Floats | tuple[Floats, Floats]]:
    """Return a picklable ``function(X, y)`` for scikit-learn's ``SelectKBest`` and its relatives.

    It returns the scores, and for χ² and G the p-values too. ``SelectKBest`` has no floor on df, so the scores
    that favour rare terms do better in :class:`TermSelector`.

    Parameters
    ----------
    method : str or callable
        A score, as for :class:`TermSelector`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one.
    alpha : float, default=0.5
        Added to each cell of the 2x2 table for MI, RSJ and the odds ratio.

    Returns
    -------
    function : callable
        It takes a matrix and its labels.

    Examples
    --------
    >>> score_func("df")([[1, 1], [3, 0]])
    array([2., 1.])
    """
    find_score(method)
    return partial(score_terms, method=method, combine=combine, alpha=alpha)
