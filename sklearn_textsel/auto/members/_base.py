"""What a member of the blend must do."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...numerics import Lanes, MergedColumns, ProblemGroup, TermTotals, product, term_totals
from ...targets import Labels

# These blocks are weighted float32 CSR matrices with the same columns. In training, the second has more rows: the
# unlabelled documents, with the labels that were guessed for them.
TERMS, GUESSES = "terms", "guessed"


class Block:
    """The features of some training documents, and their labels. Members work in the `merged` columns."""

    def __init__(self, X: Any, labels: Labels) -> None:
        self.merged, self.labels = MergedColumns(X), labels
        self._totals: TermTotals | None = None

    @property
    def totals(self) -> TermTotals:
        """The sums of the merged columns."""
        # Before Python 3.12, a cached_property makes the threads of all instances wait for each other.
        self._totals = self._totals or term_totals(self.merged.X, self.labels.document_weights)
        return self._totals


TrainingBlocks = Mapping[str, Block]
# The features of documents to score, by the name of the block.
Blocks = Mapping[str, Any]


class LinearWeights(NamedTuple):
    """A member's solution for one group of problems: a row for each merged column, and one row of intercepts."""

    coef: Lanes
    intercepts: Lanes


class Member:
    """A linear model of the feature block named `block`. An instance belongs to one set of training documents."""

    name: ClassVar[str]
    block: ClassVar[str] = TERMS

    def __init__(self, blocks: TrainingBlocks, C: float) -> None:
        self.data, self.C = blocks[self.block], C
        self.X, self.labels = self.data.merged.X, self.data.labels

    def fit(self, problems: ProblemGroup) -> LinearWeights:
        """Solve up to sixteen problems."""
        raise NotImplementedError

    def score(self, blocks: Blocks, problems: ProblemGroup, weights: LinearWeights) -> NDArray[np.float32]:
        """Score other documents, which are in the merged columns, with a column for each of the problems."""
        return (product(blocks[self.block], weights.coef) + weights.intercepts)[:, : len(problems.columns)]

    @staticmethod
    def score_scale(scores: NDArray[np.float32]) -> float:
        """Return the usual size of this member's held-out scores. Dividing by it makes the members comparable."""
        raise NotImplementedError
