"""A selector's best terms, as a table for people."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from ..utils import Floats
from ._combine import class_rankings
from ._formulas import Cells
from ._scores import Score
from ._table import TermClassTable

if TYPE_CHECKING:
    import pandas as pd


def top_terms(
    table: TermClassTable,
    kept: NDArray[np.intp],
    scores: Floats,
    score: Score,
    alpha: float,
    n: int,
    feature_names: Iterable[str] | None,
) -> "pd.DataFrame":
    """List each class's best `n` among the `kept` terms."""
    import pandas as pd

    check_scalar(n, "n", (int, np.integer), min_val=1)
    names = None if feature_names is None else np.fromiter(feature_names, object)
    if names is None:
        names = np.array([f"x{column}" for column in kept], object)
    elif len(names) == table.n_terms:
        names = names[kept]
    elif len(names) != len(kept):
        raise ValueError(
            f"feature_names must name the {table.n_terms} input columns or the {len(kept)} kept ones, not {len(names)}."
        )
    table, scores = table.take(kept), scores[kept]
    if not len(table.classes):
        best = np.lexsort((-table.df, -scores))[:n]
        return pd.DataFrame({"term": names[best], "score": scores[best], "df": table.df[best]})

    # A score with no form for one class leaves the classes to choose by their share of a term's documents.
    merit = score.merit if score.formula else lambda cells: cells.cross
    offsets, terms, values = class_rankings(table, merit, alpha)
    labels = np.arange(len(table.classes)).repeat(np.diff(offsets))
    if score.formula is None:
        values = scores[terms]
        order = np.lexsort((-values, labels))
        terms, values = terms[order], values[order]
    shown = np.arange(len(terms)) - offsets[labels] < n
    labels, terms = labels[shown], terms[shown]
    inside = np.asarray(table.counts[labels, terms]).ravel() if len(terms) else np.zeros(0)
    cells = Cells(inside, table.df[terms], table.class_sizes[labels], table.n_documents)
    counts = {
        "inside_with": cells.A,
        "outside_with": cells.B,
        "inside_without": cells.C,
        "outside_without": cells.D,
    }
    if all((column == np.rint(column)).all() for column in counts.values()):
        counts = {name: column.astype(np.int64) for name, column in counts.items()}
    return pd.DataFrame({"class": table.classes[labels], "term": names[terms], "score": values[shown], **counts})
