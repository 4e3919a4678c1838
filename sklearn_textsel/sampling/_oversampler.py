"""Repeat the documents of small classes."""

from collections.abc import Callable, Hashable, Mapping

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from ..targets import Labels, require_two_classes
from ..text import Tokens
from ..utils import Seed
from ._base import TextSampler


class TextOverSampler(TextSampler):
    """Repeat raw texts or `Tokens` of the smaller classes at random, so that selection sees them too.

    Parameters
    ----------
    sampling_strategy : str, float, dict or callable, default="auto"
        As for imbalanced-learn's ``RandomOverSampler``: "auto" brings each class up to the largest. For a
        multi-label target it must be "auto", which brings each label up to the mean label size.
    random_state : int, RandomState or None, default=0
        Seeds the random draws.

    Attributes
    ----------
    sample_indices_ : ndarray
        The rows given back: all the originals, then the repeats.

    Examples
    --------
    >>> TextOverSampler().fit_resample(["好", "很好", "差"], [1, 1, 0])
    (['好', '很好', '差', '差'], [1, 1, 0, 0])
    """

    def __init__(
        self,
        sampling_strategy: str | float | Mapping[Hashable, int] | Callable[..., Mapping[Hashable, int]] = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state

    def _choose(self, documents: Tokens | list[str], labels: Labels) -> NDArray[np.intp]:
        require_two_classes(len(labels.classes), self)
        rows, generator, members = np.arange(len(labels)), check_random_state(self.random_state), labels.indicator
        if labels.codes is not None:
            by_class = np.split(members.indices, members.indptr[1:-1])
            return np.concatenate([rows, *map(generator.choice, by_class, self._n_repeats(labels))])
        if self.sampling_strategy != "auto":
            raise ValueError("For a multi-label target, sampling_strategy must be 'auto'.")
        sizes, goal, parts = labels.sizes.astype(float), int(labels.sizes.mean()), [rows]
        # Rarest first, since a repeat also adds to the document's other labels.
        for label in np.argsort(sizes, kind="stable"):
            if 0 < sizes[label] < goal:
                parts.append(generator.choice(members[:, label].indices, int(goal - sizes[label])))
                sizes += members.T @ np.bincount(parts[-1], minlength=len(rows))
        return np.concatenate(parts)

    def _n_repeats(self, labels: Labels) -> list[int]:
        if self.sampling_strategy == "auto":
            return (labels.sizes.max() - labels.sizes).tolist()
        from imblearn.utils import check_sampling_strategy

        wanted = check_sampling_strategy(self.sampling_strategy, labels.as_given(), "over-sampling")
        return [wanted.get(name, 0) for name in labels.classes]
