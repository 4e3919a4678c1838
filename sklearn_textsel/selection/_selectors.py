"""The classic selectors that need only the table. docs/reference/formulas.md defines their scores."""

from ._scores import SCORES, Score
from ._table_selector import CombiningSelector, SmoothedSelector, TableSelector


class DFSelector(TableSelector):
    """Keep the terms that occur in the most documents. Labels are ignored.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    """

    _method = "df"


class IGSelector(CombiningSelector):
    """Keep the terms whose presence or absence says most about the class: information gain, in nats.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the labels' scores become one, for a multi-label target. "round_robin" also serves single labels.
    """

    _method = "ig"


class EntropySelector(CombiningSelector):
    """Keep the terms whose documents fall into the fewest classes. `scores_` holds -H(C | t).

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the labels' scores become one, for a multi-label target. "round_robin" also serves single labels.
    """

    _method = "entropy"


class RelativeEntropySelector(CombiningSelector):
    """Keep the terms whose presence moves the class distribution furthest from the prior.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the labels' scores become one, for a multi-label target. "round_robin" also serves single labels.
    """

    _method = "relative_entropy"


class ChiSquareSelector(CombiningSelector):
    """Keep the terms that depend most on a class, by the χ² test of a 2x2 table of documents.

    scikit-learn's ``chi2`` is another statistic: it sums occurrences and ignores a term's absence.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one.

    Examples
    --------
    >>> counts = [[1, 1], [3, 0], [0, 1], [0, 0]]
    >>> ChiSquareSelector(k=1).fit(counts, ["a", "a", "b", "b"]).scores_
    array([4., 0.])
    """

    _method = "chi_square"


class MISelector(SmoothedSelector):
    """Keep the terms with the highest pointwise mutual information with a class.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one.
    alpha : float, default=0.5
        Added to each cell of the 2x2 table.
    """

    _method = "mi"


class OddsRatioSelector(SmoothedSelector):
    """Keep the terms with the largest absolute log odds ratio. `class_scores_` keeps the sign.

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one.
    alpha : float, default=0.5
        Added to each cell of the 2x2 table.
    """

    _method = "odds_ratio"


class RSJSelector(SmoothedSelector):
    """Keep the terms with the highest log(P(t | c) / P(t | not c)).

    :class:`TermSelector` lists the fitted attributes.

    Parameters
    ----------
    k : int, float or "all", default=2000
        How many terms to keep, or what share.
    min_df : int, float or "auto", default="auto"
        Never keep a term in fewer documents than this number or share. See :class:`TermSelector` for "auto".
    max_df : int or float, default=None
        Never keep a term in more documents than this number or share.
    threshold : float, default=None
        Keep the terms that score at least this, in place of `k`.
    combine : {"max", "mean", "round_robin"}, default="max"
        How the classes' scores become one.
    alpha : float, default=0.5
        Added to each cell of the 2x2 table.
    weighted : bool, default=False
        Multiply by the class's documents that hold the term, which gives Robertson's selection value.
    """

    def __init__(
        self,
        k: float | str = 2000,
        *,
        min_df: float | str = "auto",
        max_df: float | None = None,
        threshold: float | None = None,
        combine: str = "max",
        alpha: float = 0.5,
        weighted: bool = False,
    ) -> None:
        super().__init__(k, min_df=min_df, max_df=max_df, threshold=threshold, combine=combine, alpha=alpha)
        self.weighted = weighted

    def _definition(self) -> Score:
        return SCORES["weighted_rsj" if self.weighted else "rsj"]
