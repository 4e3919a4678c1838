"""One-against-the-rest linear SVMs, sixteen classes at a time.

This is LinearSVC's problem (squared hinge, a penalised intercept) and its method (dual coordinate descent).
The difference is layout: a term's weights for sixteen classes fill one cache line, so one pass over a
document serves them all, and a fit can start from the last one's dual variables.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..targets import Labels
from ..utils import Floats
from ._jit import kernel, unsigned
from ._lanes import LANES, Lanes, add_product, add_rows, lanes, prefetch
from ._sparse import row_sums

# Epochs after which a fit that has not converged starts to favour its support vectors.
_SETTLED = 6


@kernel
def _product(data: NDArray, indices: NDArray, indptr: NDArray, power: int, right: Lanes, out: Lanes) -> None:
    for row in range(len(out)):
        add_rows(out, row, right, data, indices, indptr[row], indptr[row + 1], power)


@kernel
def _add_members(
    data: NDArray, indices: NDArray, indptr: NDArray, rows: NDArray, places: NDArray, weights: Floats, out: Lanes
) -> None:
    """Add each of `rows` to one lane. Without `data`, every stored value counts as 1."""
    for member, row in enumerate(rows):
        lane, weight = unsigned(places[member]), np.float32(weights[row])
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            out[unsigned(indices[cell]), lane] += weight * data[cell] if len(data) else weight


@kernel
def _transposed_product(
    data: NDArray, indices: NDArray, indptr: NDArray, power: int, right: Lanes, ones: Lanes, out: Lanes
) -> None:
    for row in range(len(right)):
        for cell in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            value = data[cell] if power == 1 else data[cell] * data[cell]
            add_product(out, indices[cell], right, row, ones, 0, value)


@kernel
def _descend(
    data: NDArray,
    indices: NDArray,
    indptr: NDArray,
    order: NDArray,
    signs: Lanes,
    slack: Lanes,
    curvature: Lanes,
    scales: Lanes,
    duals: Lanes,
    weights: Lanes,
    intercepts: Lanes,
    work: Lanes,
    intercept_square: float,
) -> float:
    """Visit each document once. Returns the sum of the squared projected gradients. ``work[0]`` holds ones."""
    total, scaled = 0.0, len(scales) > 1
    for place, row in enumerate(order):
        # Documents come in random order, so in a large corpus each would otherwise be a wait for memory.
        if place + 4 < len(order):
            prefetch(indptr, order[place + 4])
            coming = order[place + 2]
            for state in (signs, slack, curvature, duals):
                prefetch(state, coming)
            for cell in range(indptr[coming], indptr[coming + 1] + LANES, LANES):
                prefetch(data, cell)
                prefetch(indices, cell)
        start, end = unsigned(indptr[row]), unsigned(indptr[row + 1])
        for lane in range(LANES):
            work[1, lane] = intercepts[0, lane]
        add_rows(work, 1, weights, data, indices, indptr[row], indptr[row + 1], 1)
        violation = np.float32(0)
        for lane in range(LANES):
            old, sign = duals[row, lane], signs[row, lane]
            gradient = sign * (work[1, lane] - sign) + slack[row, lane] * old
            new = max(old - gradient / curvature[row, lane], np.float32(0))
            duals[row, lane], work[2, lane] = new, (new - old) * sign
            violation += ((new - old) * curvature[row, lane]) ** 2
        if violation > 1e-12:
            total += float(violation)
            add_product(intercepts, 0, work, 2, work, 0, intercept_square)
            for cell in range(start, end):
                add_product(weights, indices[cell], work, 2, scales, indices[cell] * scaled, data[cell])
    return total


def product(X: Any, right: Lanes, power: int = 1) -> Lanes:
    """Return ``X**power @ right``, the power, 1 or 2, taken of each cell."""
    out = lanes(X.shape[0])
    _product(X.data, X.indices, X.indptr, power, right, out)
    return out


def transposed_product(X: Any, right: Lanes, power: int = 1) -> Lanes:
    """Return ``(X**power).T @ right``."""
    out = lanes(X.shape[1])
    _transposed_product(X.data, X.indices, X.indptr, power, right, lanes(1, 1), out)
    return out


class ProblemGroup:
    """Up to sixteen two-class problems over the same documents, and their dual variables."""

    def __init__(self, labels: Labels, columns: NDArray, costs: NDArray, class_costs: NDArray) -> None:
        """`columns` are adjacent classes. Errors cost `costs`, times `class_costs` for a problem's positives."""
        self.columns, self.converged = columns, False
        bounds = labels.indicator.indptr[columns[0] : columns[-1] + 2]
        rows, places = labels.indicator.indices[bounds[0] : bounds[-1]], np.arange(len(columns)).repeat(np.diff(bounds))
        self._members = rows, places
        # A lane whose signs are 0 never moves.
        self.signs, self.costs, self.duals = lanes(len(labels)), lanes(len(labels)), lanes(len(labels))
        self.signs[:, : len(columns)] = -1
        self.signs[rows, places] = 1
        self.costs[:] = costs[:, np.newaxis]
        self.costs[rows, places] *= class_costs[columns][places]
        self.signs[self.costs == 0] = 0

    def totals(self, X: Any, weights: Floats, *, of_presence: bool = False) -> Lanes:
        """Sum each column of `X`, or count its stored values, over each problem's weighted positives."""
        out = lanes(X.shape[1])
        _add_members(X.data[:0] if of_presence else X.data, X.indices, X.indptr, *self._members, weights, out)
        return out

    def solve(
        self,
        X: Any,
        C: float,
        scales: Lanes | None = None,
        tol: float = 1e-3,
        max_epochs: int = 1000,
        intercept_scaling: float = 1.0,
        start: tuple[Lanes, Lanes] | None = None,
    ) -> tuple[Lanes, Lanes]:
        """Return the weights and intercepts for CSR `X`.

        `scales` holds the square of a factor for each term in each problem. The weights have the factor
        folded in, so they apply to `X` as it is. `tol` bounds the root mean square of the documents' gradients,
        and `converged` says afterwards whether it was reached. `intercept_scaling` is LinearSVC's.
        If `X` is one part of the documents, `start` is the solution so far for all of them, and is overwritten.
        """
        slack, square = 0.5 / np.maximum(np.float32(C) * self.costs, np.float32(1e-30)), intercept_scaling**2
        lengths = row_sums(X, squared=True)[:, np.newaxis] if scales is None else product(X, scales, 2)
        curvature = np.add(lengths, slack + np.float32(square), dtype=np.float32)
        weights, intercepts = start or self._solution_of_duals(X, scales, square)
        problem: tuple[Any, ...] = (self.signs, slack, curvature, lanes(1, 1) if scales is None else scales)
        state: tuple[Any, ...] = (self.duals, weights, intercepts, lanes(3, 1), square)
        order, shuffler = np.flatnonzero(self.signs[:, 0]), np.random.default_rng(0)
        for epoch in range(max_epochs):
            shuffler.shuffle(order)
            self.converged = _descend(X.data, X.indices, X.indptr, order, *problem, *state) <= tol**2 * len(order)
            if self.converged:
                break
            if epoch >= _SETTLED:
                # By now the documents outside every margin mostly stay there, so the rest get extra turns.
                active = np.flatnonzero(self.duals @ np.ones(LANES, np.float32))
                for _ in range(2):
                    shuffler.shuffle(active)
                    _descend(X.data, X.indices, X.indptr, active, *problem, *state)
        # Values so large that their squares overflow stop every step, which only looks like convergence.
        self.converged &= bool(np.isfinite(curvature.max(initial=0)))
        return weights, intercepts

    def _solution_of_duals(self, X: Any, scales: Lanes | None, intercept_square: float) -> tuple[Lanes, Lanes]:
        signed = self.duals * self.signs
        if not signed.any():
            return lanes(X.shape[1]), lanes(1)
        weights = transposed_product(X, signed)
        if scales is not None:
            weights *= scales
        return weights, (intercept_square * signed.sum(axis=0, keepdims=True, dtype=np.float64)).astype(np.float32)


def problem_groups(
    labels: Labels, weights: NDArray[np.float64], balance: float = 0.0, sizes: Any = None
) -> Iterator[ProblemGroup]:
    """Divide the classes into groups of sixteen. Two single-label classes make one problem, that of the second.

    `balance` is the power of the inverse class size that weights each class: 1 is scikit-learn's "balanced".
    If these documents are one part of a corpus, `sizes` gives its classes' sizes.
    """
    sizes = labels.indicator.T @ weights if sizes is None else sizes
    costs, class_costs = weights, np.ones(len(sizes))
    if balance:
        class_costs = (sizes[sizes > 0].mean() / np.where(sizes > 0, sizes, np.inf)) ** balance
        if labels.codes is None:
            class_costs = np.maximum(class_costs, 1)
    columns = np.arange(len(sizes))
    if labels.codes is not None and len(sizes) == 2:
        columns, costs, class_costs = columns[1:], weights * class_costs[labels.codes], np.ones(2)
    for first in range(0, len(columns), LANES):
        yield ProblemGroup(labels, columns[first : first + LANES], costs, class_costs)
