"""Count and select terms in one pass over a corpus of any size."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..preprocessing import TermCounter, minimum_df, stateless_steps
from ..selection import TermClassTable
from ._batches import Batches, add_counted, count_batches
from ._dask import DaskCollection, count_partitions, is_dask


def _ready(tokenizer: Any) -> list[tuple[str, Any]]:
    """Return fitted copies of the steps, which have read their files here and so need none on a worker."""
    return [(name, clone(step).fit([])) for name, step in stateless_steps(tokenizer)]


def _count(data: Any, steps: list[tuple[str, Any]], counter: Any, text: str, label: str | None) -> TermClassTable:
    if not isinstance(counter, TermCounter) or counter.vocabulary is not None or counter.count_unknown:
        raise ValueError("counter must be a TermCounter with no fixed vocabulary and no count_unknown.")
    tokenizer, counter = Pipeline(steps) if steps else "passthrough", clone(counter)
    minimum_df(counter, 0)  # A bad min_df should not wait for the end of the pass.
    if is_dask(data):
        table = add_counted(count_partitions(data, text, label, tokenizer, counter))
    else:
        table = count_batches(data, tokenizer, counter)
    if table is None or not table.n_terms:
        raise ValueError("The corpus holds no terms: it is empty, or only stop words.")
    if table.classes.dtype == object:
        table.classes = np.array(table.classes.tolist())
    return table.take(np.flatnonzero(table.df >= minimum_df(counter, table.n_rows)))


def count_terms(
    data: Batches | DaskCollection,
    *,
    tokenizer: BaseEstimator | str | None = None,
    counter: TermCounter | None = None,
    text: str = "text",
    label: str | None = "label",
) -> TermClassTable:
    """Count a corpus in one pass, in memory that grows with its terms and classes but not its documents.

    Parameters
    ----------
    data : iterable of (texts, labels), or a Dask bag or DataFrame
        A bag holds (text, label) pairs or dicts. A document's label may be a list of labels.
    tokenizer : step, Pipeline or "passthrough", default=None
        Steps that learn nothing. ``ChineseTokenizer()`` by default.
    counter : TermCounter, default=None
        It sets the n-gram ranges and `min_df`.
    text : str, default="text"
        The column of a DataFrame, or the key of dicts, that holds the text.
    label : str or None, default="label"
        The column or key that holds the label, or None for no labels.

    Returns
    -------
    table : TermClassTable
        Equal to the table of the whole corpus in memory. Pass it to any number of selectors' ``fit_table``.
    """
    return _count(data, _ready(tokenizer), TermCounter() if counter is None else counter, text, label)


def select_terms(
    data: Batches | DaskCollection,
    selector: BaseEstimator,
    *,
    tokenizer: BaseEstimator | str | None = None,
    counter: TermCounter | None = None,
    text: str = "text",
    label: str | None = "label",
) -> Pipeline:
    """Select terms from a corpus of any size, and give the fitted pipeline from texts to their counts.

    Parameters
    ----------
    data : iterable of (texts, labels), or a Dask bag or DataFrame
        As for :func:`count_terms`.
    selector : selector with ``fit_table``
        Any but :class:`ComplementarySelector` and term strength by cosine.
    tokenizer : step, Pipeline or "passthrough", default=None
        Steps that learn nothing. ``ChineseTokenizer()`` by default.
    counter : TermCounter, default=None
        It sets the n-gram ranges and `min_df`.
    text : str, default="text"
        The column of a DataFrame, or the key of dicts, that holds the text.
    label : str, default="label"
        The column or key that holds the label.

    Returns
    -------
    pipeline : Pipeline
        The fitted steps from texts to the counts of the kept terms.

    Examples
    --------
    >>> from sklearn_textsel import ChiSquareSelector
    >>> batches = [(["房间很好", "房间很大"], ["酒店", "酒店"]), (["很甜"], ["水果"])]
    >>> select_terms(batches, ChiSquareSelector(k=1)).get_feature_names_out().tolist()
    ['房间']
    """
    if not hasattr(selector, "fit_table"):
        raise ValueError(f"{selector!r} needs the documents themselves, so it cannot learn from a stream.")
    steps, counter = _ready(tokenizer), TermCounter() if counter is None else counter
    table = _count(data, steps, counter, text, label if get_tags(selector).target_tags.required else None)
    assert table.terms is not None
    terms = table.terms.take(clone(selector).fit_table(table).get_support(indices=True))
    return Pipeline([*steps, ("count", clone(counter).set_params(vocabulary=terms).fit([]))])
