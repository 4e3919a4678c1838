"""Naive Bayes in which a document's own terms do not count, so that it cannot confirm its own class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._jit import kernel, unsigned
from ._lanes import LANES, Lanes, add_log_of_rest, lanes
from ._sparse import row_sums
from ._svm import transposed_product


@kernel
def _log_likelihoods(
    data: NDArray, indices: NDArray, indptr: NDArray, totals: Lanes, memberships: Lanes, floor: np.float32, out: Lanes
) -> None:
    for row in range(len(out)):
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            add_log_of_rest(out, row, totals, indices[cell], memberships, row, data[cell], floor)


def leave_one_out_scores(X: Any, memberships: NDArray[np.float32], smoothing: float) -> NDArray[np.float32]:
    """Return each row's log likelihood in each class, estimated from all the other rows.

    `memberships` says how much each row counts in each class. `smoothing` is added to each term's total in a class of
    the mean size, and in proportion in the others, or it would flatten the small classes.
    """
    lengths = row_sums(X).astype(np.float32)
    masses = lengths @ memberships
    sizes = np.maximum(masses / max(masses.mean(), 1e-9), 1e-6)
    scores = np.empty_like(memberships)
    for first in range(0, len(masses), LANES):
        columns, width = slice(first, first + LANES), min(LANES, len(masses) - first)
        own, out = lanes(X.shape[0]), lanes(X.shape[0])
        own[:, :width] = memberships[:, columns] / sizes[columns]
        totals = transposed_product(X, own)
        totals += np.float32(smoothing)
        _log_likelihoods(X.data, X.indices, X.indptr, totals, own, np.float32(smoothing), out)
        # The classes now have equal masses, apart from the row that is left out.
        rest = 1 - own[:, :width] * (lengths / (masses.mean() + smoothing * X.shape[1]))[:, np.newaxis]
        scores[:, columns] = out[:, :width] - lengths[:, np.newaxis] * np.log(np.maximum(rest, 1e-6))
    return scores
