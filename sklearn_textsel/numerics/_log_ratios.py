"""The terms' totals, and their naive Bayes log-count ratios for sixteen classes at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..utils import Floats
from ._jit import kernel, unsigned
from ._lanes import LANES, Lanes

Values = NDArray[np.float32]
NONE_MERGED = np.zeros(0, np.float32)


class TermTotals(NamedTuple):
    """For each column, the weighted sums of its presence and of its values, and the plain sum of its squares."""

    df: NDArray[np.float32]
    values: NDArray[np.float32]
    squares: NDArray[np.float32]


@kernel
def _add_totals(data: NDArray, indices: NDArray, indptr: NDArray, weights: Floats, totals: NDArray) -> None:
    for row in range(len(weights)):
        weight = np.float32(weights[row])
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            column, value = unsigned(indices[cell]), data[cell]
            totals[column, 0] += weight
            totals[column, 1] += weight * value
            totals[column, 2] += value * value


def term_totals(X: Any, weights: Floats) -> TermTotals:
    """Sum the columns of `X`, whose stored values are all positive."""
    _add_totals(X.data, X.indices, X.indptr, weights, totals := np.zeros((X.shape[1], 3), np.float32))
    return TermTotals(*np.ascontiguousarray(totals.T))


@kernel
def _sum_rows(rows: Lanes, factors: Values, squared: bool, sums: Floats) -> None:
    for row in range(len(rows)):
        for lane in range(LANES):
            if squared:
                rows[row, lane] *= rows[row, lane]
            sums[lane] += rows[row, lane] * factors[row]


def weighted_sums(rows: Lanes, factors: Values, *, square_first: bool = False) -> Floats:
    """Return ``factors @ rows`` in double precision. `square_first` squares `rows` in place."""
    _sum_rows(rows, factors, square_first, sums := np.zeros(LANES))
    return sums


@kernel
def _divide(inside: Lanes, totals: Values, own_share: float, alphas: Lanes, factors: Values) -> None:
    for row in range(len(inside)):
        for lane in range(LANES):
            count = inside[row, lane]
            outside = max(totals[row] - np.float32(own_share) * count, np.float32(0))
            inside[row, lane] = (count + alphas[0, lane]) / (outside + alphas[1, lane]) * factors[lane]


def log_count_ratios(
    inside: Lanes,
    totals: Values,
    alpha: float,
    sizes: Values = NONE_MERGED,
    *,
    n_equal_classes: int | None = None,
    is_against_all: bool = False,
) -> Lanes:
    """Overwrite `inside` with the log of each term's smoothed share of a class's counts over its share outside it.

    `totals` counts each term in all documents. With `is_against_all`, they all count as outside. With
    `n_equal_classes`, each side is first scaled to the mean mass of that many classes. The last rows each hold the
    counts of one of `sizes` equal terms.
    """
    n_terms = np.append(np.ones(len(totals) - len(sizes), np.float32), sizes)
    own_share, mass = float(not is_against_all), (totals * n_terms).sum(dtype=np.float64)
    sums = weighted_sums(inside, n_terms)
    sums = np.stack([sums, np.maximum(mass - own_share * sums, 0)])
    # Scaling the counts up is the same as scaling the smoothing down.
    relative = np.maximum(sums * n_equal_classes / (mass or 1), 1e-9) if n_equal_classes else np.ones((2, LANES))
    smoothed = sums + alpha * relative * n_terms.sum(dtype=np.float64)
    factors = (smoothed[1] / smoothed[0]).astype(np.float32)
    _divide(inside, totals, own_share, (alpha * relative).astype(np.float32), factors)
    return np.log(inside, out=inside)
