"""The components of a TextClassifier's logits, computed with dense NumPy from its fitted attributes."""

import numpy as np

from sklearn_textsel.auto._vector_space import VectorSpace


def compute_factors(scores, evidence, low_top_score, power):
    top = np.maximum(scores.max(axis=1, keepdims=True) / low_top_score, 1e-3) if low_top_score else 1.0
    return evidence * np.minimum(top**2, top**-power)


def compute_term_components(model, X):
    """Return the evidence, the sum of the terms' contributions, and the intercepts."""
    classifier, weighted = model.pipeline_[-1], model.pipeline_[:-1].transform(X).toarray()
    lengths = np.linalg.norm(weighted, axis=1, keepdims=True)
    evidence = np.minimum(lengths / classifier.full_coverage_, 1)
    products = weighted @ classifier.coef_.T / np.maximum(lengths, 1e-30)
    scores = products + classifier.intercept_
    factors = compute_factors(scores, evidence, classifier.low_top_score_, classifier.top_score_power_)
    priors = (1 - evidence) ** 3 * classifier.prior_logits_
    return evidence, factors * products, factors * classifier.intercept_ + priors


def compute_term_intercepts(model, X):
    return compute_term_components(model, X)[2]


def compute_encoder_contributions(model, X):
    """Return the sum of the terms' contributions, and the encoder's contribution, for texts that are encoded."""
    stack, (term_evidence, term_sums, term_intercepts) = model.vector_blend_, compute_term_components(model, X)
    texts = X if isinstance(X, list) else X.iloc[:, 0].tolist()
    space, vectors = VectorSpace(*stack.space), model.encoder_.transform(texts).astype(np.float32)
    products = space.features(vectors) @ stack.coef
    scores = stack.term_weights * (term_sums + term_intercepts) + products + stack.offsets
    scores -= scores.mean(axis=1, keepdims=True) * stack.is_softmax
    vector_evidence = np.minimum(space.familiarity(vectors)[:, np.newaxis] / stack.full_familiarity, 1) ** 2
    _, full_coverage, low_top_score, power = stack.confidence
    evidence = np.minimum(np.maximum(term_evidence, vector_evidence) / full_coverage, 1)
    factors = compute_factors(scores, evidence, low_top_score, power)
    return factors * stack.term_weights * term_sums, factors * products
