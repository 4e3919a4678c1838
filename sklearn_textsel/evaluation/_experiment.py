"""The parts of a comparison, and how one split of it runs."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.pipeline import Pipeline

from ..numerics import as_csr, column_map, take_columns
from ..sampling import TextSampler
from ..selection import BaseSelector, TermClassTable, count_table, fit_counted, floor_at, kept_terms
from ..targets import Labels, encode_labels
from ..utils import Indices, check_sparse_structure, take_documents

BASELINE = "all terms"


class Counted(NamedTuple):
    """One split, counted. Nothing in `train` or `table` has seen a test document."""

    train: Any
    train_y: Any
    test: Any
    test_y: Any
    labels: Labels
    table: TermClassTable


@dataclass
class Outcome:
    """What one selector did on one split, by k, and by k and classifier, with a score for each metric."""

    kept: dict[Any, NDArray] = field(default_factory=dict)
    floors: dict[Any, int | None] = field(default_factory=dict)
    empty_share: dict[Any, float] = field(default_factory=dict)
    scores: dict[tuple[Any, str], list[float]] = field(default_factory=dict)
    errors: dict[tuple[Any, str], str] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    """Unfitted steps. The baseline's selector is None."""

    text_steps: Sequence[tuple[str, Any]]
    counter: Any
    selectors: Mapping[str, Any]
    ks: Sequence[Any]
    weighter: Any
    sampler: Any
    classifiers: Mapping[str, Any]
    scorers: Mapping[str, Any]

    def ks_of(self, name: str) -> Sequence[Any]:
        return ["all"] if self.selectors[name] is None else self.ks

    def pipeline(self, name: str, k: Any, classifier: str) -> Pipeline:
        """Return the unfitted pipeline that one combination stands for."""
        selector = self.selectors[name]
        steps = [
            *self.text_steps,
            ("count", self.counter),
            ("select", "passthrough" if selector is None else clone(selector).set_params(k=k)),
            ("weight", self.weighter),
            ("classify", self.classifiers[classifier]),
        ]
        if self.sampler is None:
            return clone(Pipeline(steps))
        from imblearn.pipeline import Pipeline as SamplingPipeline

        steps.insert(0 if isinstance(self.sampler, TextSampler) else -1, ("sample", self.sampler))
        return clone(SamplingPipeline(steps))

    def count(self, texts: Any, tokens: Any, y: Any, train: Indices, test: Indices) -> Counted:
        """Do what all the combinations on a split have in common."""
        if isinstance(self.sampler, TextSampler):
            train = train[clone(self.sampler).fit(take_documents(texts, train), y[train]).sample_indices_]
        counter, labels = clone(self.counter), encode_labels(y[train])
        counts = counter.fit_transform(take_documents(tokens, train), y[train])
        test_counts = counter.transform(take_documents(tokens, test))
        for matrix in (counts, test_counts):
            check_sparse_structure(matrix)
        counts, test_counts = as_csr(counts), as_csr(test_counts)
        return Counted(counts, y[train], test_counts, y[test], labels, count_table(counts, labels))

    def run(self, name: str, split: Counted) -> Outcome:
        """Score one selector at every k with every classifier. A failure costs only what depends on it."""
        outcome, selector = Outcome(), self.selectors[name]
        fitted = None
        for k in self.ks_of(name):
            try:
                if selector is None:
                    train, test = split.train, split.test
                else:
                    if isinstance(selector, BaseSelector):
                        fitted = fitted or fit_counted(
                            clone(selector).set_params(k=k), split.table, split.train, split.labels
                        )
                        kept, outcome.floors[k] = np.sort(kept_terms(fitted, k)), floor_at(fitted, k)
                    else:
                        kept = clone(selector).set_params(k=k).fit(split.train, split.train_y).get_support(True)
                    columns = column_map(kept, split.train.shape[1])
                    train, test = (take_columns(counts, columns, len(kept)) for counts in (split.train, split.test))
                    outcome.kept[k] = kept
                outcome.empty_share[k] = float(np.mean(np.diff(test.indptr) == 0))
                train, train_y, test = self._weigh(train, split.train_y, test)
            except Exception as error:
                outcome.errors |= {(k, classifier): describe(error) for classifier in self.classifiers}
                continue
            for classifier, model in self.classifiers.items():
                try:
                    with without_rare_label_warnings():
                        model = clone(model).fit(train, train_y)
                        with config_context(skip_parameter_validation=True):
                            outcome.scores[k, classifier] = self._score(model, test, split.test_y)
                except Exception as error:
                    outcome.errors[k, classifier] = describe(error)
        return outcome

    def _score(self, model: Any, X: Any, y: Any) -> list[float]:
        return [float(scorer(model, X, y)) for scorer in self.scorers.values()]

    def _weigh(self, train: Any, y: Any, test: Any) -> tuple[Any, Any, Any]:
        if self.weighter != "passthrough":
            weighter = clone(self.weighter)
            train, test = weighter.fit_transform(train, y), weighter.transform(test)
        if self.sampler is not None and not isinstance(self.sampler, TextSampler):
            _check_class_sizes(self.sampler, y)
            train, y = clone(self.sampler).fit_resample(train, y)
        return train, y, test


@contextmanager
def without_rare_label_warnings() -> Iterator[None]:
    """Silence what scikit-learn says about each label that is too rare to be in every split."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "Label not .* is present in all training examples")
        yield


def _check_class_sizes(sampler: Any, y: Any) -> None:
    """SMOTE and its relatives need more documents in a class than the neighbours that they look for."""
    parameter = "k_neighbors" if hasattr(sampler, "k_neighbors") else "n_neighbors"
    needed, labels = getattr(sampler, parameter, None), encode_labels(y)
    if isinstance(needed, int) and "over_sampling" in type(sampler).__module__ and sampler.sampling_strategy == "auto":
        sizes = labels.sizes
        if not labels.multilabel and (size := sizes.min()) <= needed and size < sizes.max():
            lower = f"Pass {parameter}={size - 1}, or use" if size > 1 else "Use"
            raise ValueError(
                f"{type(sampler).__name__} needs {needed + 1} training documents in each class, and the class "
                f"{labels.classes[sizes.argmin()].item()!r} has {size}. {lower} TextOverSampler."
            )


def describe(error: Exception) -> str:
    """Return an error as the text that a comparison keeps."""
    return f"{type(error).__name__}: {error}"
