"""Fit the members on all the training documents, and add them up into one matrix."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..numerics import Lanes, MergedColumns, kernel, unsigned
from ..targets import Labels
from ..utils import Floats
from ._held_out import Blend
from ._problems import is_softmax, n_problems
from ._scoring import problems_to_solve
from .members import LinearWeights, Member, TrainingBlocks


class Solution(NamedTuple):
    """The weights of the member at `place` for some columns of scores. Without `merged`, each term has a row."""

    place: int
    columns: slice
    weights: LinearWeights
    merged: MergedColumns | None


def solve_members(members: Sequence[type[Member]], blocks: TrainingBlocks, C: float) -> Iterator[Solution]:
    """Fit each member on its block."""
    models = [member(blocks, C) for member in members]
    for place, columns, problems in problems_to_solve(models):
        yield Solution(place, columns, models[place].fit(problems), models[place].data.merged)


def add_up(solutions: Iterable[Solution], blend: Blend, labels: Labels) -> tuple[NDArray[np.float32], Floats]:
    """Return the blend's weights, of shape (n_problems, n_terms) and in Fortran order, and its intercepts."""
    factors, n_columns = (
        (blend.mixture.weights / blend.held_out.scales[:, np.newaxis]).astype(np.float32),
        n_problems(labels),
    )
    # The members of one block are added in its merged columns. The intercepts are one more row.
    sums: dict[MergedColumns | None, tuple[NDArray[np.float32], NDArray[np.float32]]] = {}
    for place, columns, weights, merged in solutions:
        if merged not in sums:
            sums[merged] = tuple(np.zeros((len(weights.coef) + 1, n), np.float32) for n in (n_columns, len(factors)))  # type: ignore[assignment]
        (blended, member_means), own = sums[merged], factors[place, columns]
        for rows, part in zip((slice(-1), slice(-1, None)), weights, strict=True):
            _add_weights(part, own, columns.start, place, blended[rows], member_means[rows])
    intercepts, parts = blend.mixture.offsets, []
    for merged, (blended, member_means) in sums.items():
        if is_softmax(labels):
            # Each member is centred as its held-out scores were. Centring the blend changes no probability,
            # and makes a positive weight mean "for this class".
            _centre(blended, member_means, factors)
        intercepts = intercepts + blended[-1]
        parts.append(merged.expand(blended[:-1]) if merged else blended[:-1])
    return reduce(iadd, parts).T, intercepts


@kernel
def _add_weights(weights: Lanes, factors: NDArray, first: int, member: int, blended: NDArray, means: NDArray) -> None:
    for row in range(len(weights)):
        total = np.float32(0)
        for lane in range(len(factors)):
            blended[row, unsigned(first + lane)] += factors[lane] * weights[row, lane]
            total += weights[row, lane]
        means[row, member] += total / np.float32(blended.shape[1])


@kernel
def _centre(blended: NDArray, means: NDArray, factors: NDArray) -> None:
    for row in range(len(blended)):
        for member in range(len(factors)):
            for column in range(blended.shape[1]):
                blended[row, column] -= means[row, member] * factors[member, column]
        total = 0.0
        for column in range(blended.shape[1]):
            total += blended[row, column]
        for column in range(blended.shape[1]):
            blended[row, column] -= np.float32(total / blended.shape[1])
