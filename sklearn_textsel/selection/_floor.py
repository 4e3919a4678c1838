"""The floor on df for the scores that favour rare terms."""

import numpy as np

from ..utils import Floats, Indices
from ._table import TermClassTable

# The kept terms must occur at least this share as often as the k commonest terms. In trials, 0.3 was not enough.
FLOOR_SHARE = 0.4


def automatic_floor(table: TermClassTable, terms: Indices, scores: Floats, k: int, share: float) -> int:
    """Return the lowest floor at which the best `k` of `terms` are common enough.

    It is at least 2, and at least the df of the (3k)-th most frequent term.
    """
    df = table.unweighted_df[terms]
    place = len(df) - 3 * k
    lowest = max(2, int(np.partition(df, place)[place])) if place >= 0 else 2
    terms = terms[df >= lowest]
    if len(terms) <= k:
        return lowest
    best_first = table.unweighted_df[terms[np.lexsort((-table.df[terms], -scores[terms]))]]
    ascending = np.sort(best_first)
    # The loop ends at the latest where only the commonest are left. Each floor is one above a df that occurs.
    floor, wanted = lowest, share * ascending[-k:].sum()
    while best_first[:k].sum() < wanted and floor < ascending[-k]:
        floor = int(best_first[:k].min()) + 1
        best_first = best_first[best_first >= floor]
    return min(floor, max(int(ascending[-k]), lowest))
