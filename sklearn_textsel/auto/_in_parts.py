"""The first and the last stage of a fit whose documents are never in memory together. `streaming` runs the rest."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..targets import Labels
from ..utils import Floats, Progress, Threads
from ._blend import BlendedLinearClassifier
from ._classifier import TextClassifier
from ._method import Method, Vocabulary, Weights
from ._recipe import fitted_steps, term_factors
from ._refitting import Solution
from ._training import Trained, Training
from .members import LinearWeights, get_solver_options


class FitInParts:
    """Chooses the `method` and calibrates the blend on a sample, and at the end makes `model` a fitted classifier."""

    def __init__(
        self,
        model: TextClassifier,
        texts: list[str],
        labels: Labels,
        class_sizes: Floats,
        n_documents: int,
        growth: float,
    ) -> None:
        """`growth` is the corpus's characters divided by the sample's."""
        reader = model._reader_for(texts)
        with Threads(model.n_jobs) as threads:
            training = Training(
                reader, model.max_terms, model.random_state, Progress("", None, False), False, None, threads
            )
            recipe, C, self._blend = training.choose(texts, labels, growth)
        selected = None
        if model.max_terms is not None:
            selected = recipe.counter.terms_.take(np.flatnonzero(recipe.learn(recipe.counts, labels).columns >= 0))
        _, intercept_scaling = get_solver_options(labels)
        self.method = Method(
            reader.steps,
            clone(recipe.counter),
            recipe.weighter,
            recipe.min_df,
            selected,
            C,
            labels.take(np.zeros(0, np.intp)),
            class_sizes,
            n_documents,
            intercept_scaling,
        )
        # An estimate of the values that the whole corpus's matrix will store.
        self._model, self.n_cells = model, int(recipe.counts.nnz * growth)

    def finish(
        self,
        vocabulary: Vocabulary,
        weights: Iterable[tuple[Weights, Weights]],
        always_labelled: bool,
        fingerprints: NDArray,
        text_column: str | None,
    ) -> None:
        """`weights` has those of the two SVMs and those of naive Bayes, for each of the method's `column_ranges`."""
        method, (terms, weighter) = self.method, vocabulary

        def solutions() -> Iterator[Solution]:
            for columns, (svms, bayes) in zip(method.column_ranges, weights, strict=True):
                members = [(own[:-1], own[-1:]) for own in svms] + [(bayes, np.zeros_like(bayes[:1]))]
                yield from (Solution(place, columns, LinearWeights(*own), None) for place, own in enumerate(members))

        last = BlendedLinearClassifier(method.C, self._model.random_state)._take(
            self._blend, solutions(), method.target
        )
        last.always_labelled_ = always_labelled
        counter = clone(method.counter).set_params(min_df=1, vocabulary=terms).fit([])
        steps = fitted_steps(counter, method.weighter, term_factors(terms), weighter)
        pipeline = Pipeline([*method.steps.steps, *steps, ("classify", last)])
        self._model._keep(Trained(pipeline, self._blend, 0, 0.0), None, fingerprints, text_column)
