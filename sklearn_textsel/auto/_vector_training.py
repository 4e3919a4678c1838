"""Blend an encoder's vectors with the terms, and keep only what helps on held-out labels."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..embedding import TextEmbedder
from ..targets import Labels
from ..utils import Floats, Indices, Split
from ._calibration import calibrate
from ._encoder import encode
from ._guessing import guess_once
from ._held_out import Blend, is_better
from ._problems import is_softmax, n_problems
from ._settling import settling_margin
from ._vector_blend import VectorBlend, joint_evidence
from ._vector_space import VectorSpace, unit_rows
from .members import Examples, Matrix, vector_members, whitened_centroids

# A class's name counts as this many texts. With many texts in each class, it is not tried.
_NAME_WEIGHT, _MAX_TEXTS_PER_NAME = 2.0, 100
# At least so many unlabelled texts are encoded, and so many for each class. They double for as long as that helps.
_FIRST_POOL, _FIRST_POOL_PER_CLASS, _MAX_POOL = 500, 10, 4000
# Fewer held-out labels than this cannot show that a pretrained encoder helps, so it stays unless chance does better.
_FEW_HELD_OUT = 100
# The terms' prior weight, as a multiple of each other member's. It is cautious while the encoder's help is unproven.
_TERMS_FACTOR, _CAUTIOUS_TERMS_FACTOR = 0.6, 3.0
# A vector is fully familiar unless this share of the held-out ones are less so.
_LOW_FAMILIARITY_QUANTILE = 0.1


@dataclass(frozen=True)
class _Material:
    """The vectors of the labelled texts, of the names of the `named` classes, and of unlabelled texts."""

    vectors: Matrix
    labels: Labels
    names: Matrix | None = None
    named: Indices | None = None
    pool: Matrix | None = None

    def fit(self, rows: Indices, space: VectorSpace) -> list[tuple[Matrix, Matrix]]:
        """Return each member's weights and intercepts for each problem. Only the labels of `rows` are read."""
        labels, features = self.labels.take(rows), space.features(self.vectors[rows])
        examples = self._examples(features, labels)
        if self.pool is not None:
            pool = space.features(self.pool)
            guessed = guess_once(pool @ whitened_centroids(examples)[0], labels)
            examples = self._examples(np.vstack([features, pool]), guessed)
        fitted = [member(examples) for member in vector_members(self.labels)]
        return [(self._by_problem(coef), self._by_problem(intercepts)) for coef, intercepts in fitted]

    def _examples(self, features: Matrix, labels: Labels) -> Examples:
        truth, weights = labels.indicator.astype(np.float32).toarray(), labels.document_weights
        if self.names is not None:
            features = np.vstack([features, self.names])
            truth = np.vstack([truth, np.eye(truth.shape[1], dtype=np.float32)[self.named]])
            weights = np.append(weights, np.full(len(self.names), _NAME_WEIGHT))
        return Examples(features, truth, weights.astype(np.float32), labels.multilabel)

    def _by_problem(self, by_class: Matrix) -> Matrix:
        if self.labels.multilabel:
            return by_class
        return by_class - by_class.mean(axis=-1, keepdims=True) if is_softmax(self.labels) else np.diff(by_class)


class EncoderFit(NamedTuple):
    """The fitted blend, its held-out scores, the encoder's share of them, and what unlabelled texts added."""

    model: VectorBlend
    blend: Blend
    share: float
    n_unlabelled: int
    unlabelled_gain: float


class _Folds:
    """The splits that the blend of terms was scored on, and what every candidate on those splits shares."""

    def __init__(self, terms: Blend, splits: list[Split], vectors: Matrix) -> None:
        self.terms, self.splits, self.term_logits = terms, splits, terms.logits()
        self.terms_factor = _TERMS_FACTOR
        self.term_evidence = terms.confidence.evidence(terms.held_out.coverage)
        self.spaces = [VectorSpace.of(vectors[train]) for train, _ in splits]
        tests = [vectors[test] for _, test in splits]
        self.tests = list(map(VectorSpace.features, self.spaces, tests))
        familiarity = np.concatenate(list(map(VectorSpace.familiarity, self.spaces, tests)))
        self.full_familiarity = max(float(np.quantile(familiarity, _LOW_FAMILIARITY_QUANTILE)), 1e-6)
        self.evidence = joint_evidence(self.term_evidence, familiarity, self.full_familiarity)

    def cross_validate(self, material: _Material) -> Blend:
        """Blend the terms' logits with the held-out scores of the members that read vectors."""
        parts = [
            [features @ coef + intercepts for coef, intercepts in material.fit(train, space)]
            for (train, _), space, features in zip(self.splits, self.spaces, self.tests, strict=True)
        ]
        scores: Matrix = np.concatenate(parts, axis=1)
        # One column of scores is the difference between two classes, so it has twice their spread.
        spreads = scores.std(axis=(1, 2)) / (2 if n_problems(material.labels) == 1 else 1)
        return self._calibrated(scores, np.maximum(spreads, 1e-3), material.labels)

    def by_chance(self, blend: Blend, labels: Labels) -> Blend:
        """Give each text the vectors' scores of another. What this gains comes only from calibrating once more."""
        scores, scales = blend.held_out.scores[1:], blend.held_out.scales[1:]
        order = np.random.default_rng(0).permutation(scores.shape[1])
        return self._calibrated(scores[:, order] * scales[:, np.newaxis, np.newaxis], scales, labels)

    def _calibrated(self, scores: Matrix, scales: Matrix, labels: Labels) -> Blend:
        held_out = self.terms.held_out._replace(
            scores=np.concatenate([[self.term_logits], scores / scales[:, np.newaxis, np.newaxis]], dtype=np.float32),
            scales=np.append(np.float32(1), scales),
            coverage=self.evidence,
        )
        # The terms' logits are calibrated already, so small classes need no higher weight.
        prior = {"first_member_factor": self.terms_factor, "weight_slope": 0.0}
        return Blend([], held_out, *calibrate(held_out, labels, **prior))


def blend_encoder(
    encoder: Any, texts: list[str], labels: Labels, terms: Blend, splits: list[Split], pool: Callable[[], list[str]]
) -> EncoderFit | None:
    """Add a fitted encoder to `terms`, which was scored on `splits`. Returns None if the encoder does not help."""
    if not len(terms.held_out.rows):
        return None
    material = _Material(encode(encoder, texts), labels)
    folds = _Folds(terms, splits, material.vectors)
    blend = folds.cross_validate(material)
    if named := _with_names(material, encoder):
        rival = folds.cross_validate(named)
        if rival.losses(labels).sum() <= blend.losses(labels).sum():
            material, blend = named, rival

    by_chance = folds.by_chance(blend, labels)
    if not _is_worth_keeping(blend, by_chance, terms, labels, isinstance(encoder, TextEmbedder)):
        return None
    if not is_better(blend, by_chance, labels):
        folds.terms_factor = _CAUTIOUS_TERMS_FACTOR
        blend = folds.cross_validate(material)

    before, size = blend, max(_FIRST_POOL, _FIRST_POOL_PER_CLASS * len(labels.classes), len(texts))
    unlabelled = pool() if size <= _MAX_POOL / 2 else []
    while len(unlabelled[:size]) > (0 if material.pool is None else len(material.pool)) and size <= _MAX_POOL:
        larger = replace(material, pool=encode(encoder, unlabelled[:size], material.vectors.shape[1]))
        if not is_better(rival := folds.cross_validate(larger), blend, labels):
            break
        material, blend, size = larger, rival, 2 * size
    n_unlabelled, gain = 0 if material.pool is None else len(material.pool), blend.macro_f1(labels)
    return EncoderFit(
        _refit(material, blend, folds), blend, _share(blend), n_unlabelled, gain - before.macro_f1(labels)
    )


def _is_worth_keeping(blend: Blend, by_chance: Blend, terms: Blend, labels: Labels, is_pretrained: bool) -> bool:
    """A pretrained encoder nearly always helps, so it needs less proof than a transformer of which nothing is known."""
    if not is_pretrained:
        return is_better(blend, terms, labels) and is_better(blend, by_chance, labels)
    if blend.held_out.is_learnable.sum() < _FEW_HELD_OUT:
        return not is_better(by_chance, blend, labels)
    return blend.losses(labels).sum() < by_chance.losses(labels).sum() and not is_better(terms, blend, labels)


def _with_names(material: _Material, encoder: Any) -> _Material | None:
    """Add the classes' names as examples. Names without letters, such as 0 and 1, say nothing."""
    classes = material.labels.classes.tolist()
    named = [place for place, name in enumerate(classes) if isinstance(name, str) and any(map(str.isalpha, name))]
    if len(named) < 2 or len(material.labels) > _MAX_TEXTS_PER_NAME * len(classes):
        return None
    vectors = encode(encoder, [re.sub("[_.]+", " ", classes[place]) for place in named], material.vectors.shape[1])
    # Names differ from texts in much the same way, which their own mean takes out.
    return replace(material, names=unit_rows(vectors - vectors.mean(axis=0)), named=np.array(named))


def _share(blend: Blend) -> float:
    """Return the encoder's part of the spread of the held-out scores."""
    parts: Floats = blend.mixture.weights[:, np.newaxis] * blend.held_out.scores
    of_terms, of_vectors = parts[0].std(axis=0).mean(), parts[1:].sum(axis=0).std(axis=0).mean()
    return float(of_vectors / max(of_terms + of_vectors, 1e-9))


def _refit(material: _Material, blend: Blend, folds: _Folds) -> VectorBlend:
    labels, space = material.labels, VectorSpace.of(material.vectors)
    coefs, intercepts = map(np.array, zip(*material.fit(np.arange(len(labels)), space), strict=True))
    factors = (blend.mixture.weights / blend.held_out.scales[:, np.newaxis])[1:]
    return VectorBlend(
        tuple(space),
        (factors[:, np.newaxis] * coefs).sum(axis=0).astype(np.float32),
        blend.mixture.weights[0],
        blend.mixture.offsets + (factors * intercepts).sum(axis=0),
        tuple(blend.confidence),
        folds.full_familiarity,
        settling_margin(folds.term_logits, folds.term_evidence, blend.logits(), labels),
        is_softmax(labels),
    )
