"""The models that are blended. A new one needs a file here and a place in `MEMBERS` or `vector_members`."""

from collections.abc import Collection

from ._base import GUESSES, TERMS, Block, Blocks, LinearWeights, Member, TrainingBlocks
from ._guessed import GuessedNaiveBayesMember, GuessedNBSVMMember
from ._naive_bayes import NaiveBayesMember, naive_bayes_weights
from ._nbsvm import NBSVMMember, squared_ratios
from ._svm import SVMMember, get_solver_options
from ._vectors import Examples, Matrix, vector_members, whitened_centroids

# The first always has some weight in the blend. An SVM starts from the solution of the one before it on its block.
MEMBERS: tuple[type[Member], ...] = (
    SVMMember,
    NBSVMMember,
    NaiveBayesMember,
    GuessedNBSVMMember,
    GuessedNaiveBayesMember,
)


def members_of(blocks: Collection[str]) -> list[type[Member]]:
    """Return the members that read one of these blocks."""
    return [member for member in MEMBERS if member.block in blocks]


__all__ = [
    "GUESSES",
    "TERMS",
    "Block",
    "Blocks",
    "Examples",
    "LinearWeights",
    "Matrix",
    "Member",
    "SVMMember",
    "TrainingBlocks",
    "get_solver_options",
    "members_of",
    "naive_bayes_weights",
    "squared_ratios",
    "vector_members",
    "whitened_centroids",
]
