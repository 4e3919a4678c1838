"""From texts to logits with few calls and no matrix. It gives the numbers that the pipeline's steps give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from ..numerics import kernel, prefetch, unsigned
from ..preprocessing import (
    ChineseTokenizer,
    HTMLStripper,
    TermCounter,
    TextCleaner,
    count_known_terms,
    term_index,
    tokens_of,
)
from ..text import Tokens, batch_bounds
from ..utils import Floats
from ..weighting import BaseWeighter, kernel_arguments, weigh_cells
from ._blend import BlendedLinearClassifier
from ._confidence import evidence_of, logit_of, sharpness_of
from ._coverage import CoverageWeighter, coverage

_STEP_TYPES = [HTMLStripper, TextCleaner, ChineseTokenizer, TermCounter, CoverageWeighter, BlendedLinearClassifier]
# The scratch arrays for this many tokens stay in the processor's cache.
_BATCH_TOKENS = 1024
# How many terms ahead to ask for the weights.
_LOOK_AHEAD = 24


@kernel
def _score(
    tokens: tuple[Any, ...],
    index: tuple[Any, ...],
    weighting: tuple[Any, ...],
    coef: NDArray,
    intercepts: Floats,
    confidence: tuple[Floats, float, float, float],
    logits: Floats,
) -> bool:
    """Add the logits to zeros. `coef` has a row for each term. Returns False if the steps must do this work."""
    (counts, columns, indptr, totals), is_right = count_known_terms(tokens, index)
    (term_weights, tf, saturation, norm), (prior, full_coverage, low_top_score, power) = weighting, confidence
    values = np.empty(len(counts))
    weigh_cells(counts, columns, indptr, term_weights, tf, saturation, norm, values)
    for row in range(len(logits)):
        n_known = squares = 0.0
        for cell in range(indptr[row], indptr[row + 1]):
            prefetch(coef, columns[min(cell + _LOOK_AHEAD, len(columns) - 1)])
            value, column = values[unsigned(cell)], unsigned(columns[unsigned(cell)])
            n_known, squares = n_known + counts[unsigned(cell)], squares + value * value
            for problem in range(logits.shape[1]):
                logits[row, problem] += value * coef[column, problem]
        length, top = np.sqrt(squares), -np.inf
        for problem in range(logits.shape[1]):
            logits[row, problem] = logits[row, problem] / max(length, 1e-30) + intercepts[problem]
            top = max(top, logits[row, problem])
        evidence = evidence_of(length * coverage(n_known, totals[row]), full_coverage) if full_coverage else 1.0
        factor = evidence * sharpness_of(top, low_top_score, power) if low_top_score else evidence
        for problem in range(logits.shape[1]):
            logits[row, problem] = logit_of(logits[row, problem], factor, evidence, prior[problem])
    return is_right


def can_serve(pipeline: Pipeline) -> bool:
    """Say whether these are the steps that TextClassifier fits on plain texts."""
    return [type(own[1]) for own in pipeline.steps] == _STEP_TYPES


def serve(pipeline: Pipeline, texts: list[str]) -> Floats:
    """Return the logits, with a column for each problem."""
    (_, stripper), (_, cleaner), (_, tokenizer), (_, counter), (_, weighter), (_, model) = pipeline.steps
    is_one = len(texts) == 1
    # Without these two characters, there is no tag and no entity.
    texts = cleaner.transform(stripper.transform(texts) if not is_one or "<" in texts[0] or "&" in texts[0] else texts)
    tokens = tokens_of(tokenizer, texts[0]) if is_one else tokenizer.transform(texts)
    logits = _logits(tokens, counter, weighter.weighter_, model)
    if logits is None:
        logits = model.decision_function(weighter.transform(counter.transform(tokens))).reshape(-1, len(model.coef_))
    return logits


def _logits(
    tokens: Tokens, counter: TermCounter, weighter: BaseWeighter, model: BlendedLinearClassifier
) -> Floats | None:
    coef, intercepts, prior, weighting = (
        model.coef_.T,
        model.intercept_,
        model.prior_logits_,
        kernel_arguments(weighter),
    )
    n_terms, n_problems = coef.shape
    # The attributes are public, and kernels check no bounds.
    if not (
        counter.count_unknown
        and (len(counter.terms_),) == weighting[0].shape == (n_terms,)
        and intercepts.shape == prior.shape == (n_problems,)
    ):
        return None
    confidence = prior, float(model.full_coverage_), float(model.low_top_score_), float(model.top_score_power_)
    index, offsets, logits = term_index(counter), tokens.offsets, np.zeros((len(tokens.offsets) - 1, n_problems))
    words, breaks = (tokens.types.codes, tokens.types.offsets), tokens.breaks
    assert breaks is not None
    if len(logits) == 1:
        is_right = _score((*words, tokens.ids, breaks, offsets), index, weighting, coef, intercepts, confidence, logits)
        return logits if is_right else None
    for first, stop in batch_bounds(offsets, _BATCH_TOKENS):
        inside = slice(offsets[first], offsets[stop])
        batch = *words, tokens.ids[inside], breaks[inside], offsets[first : stop + 1] - inside.start
        if not _score(batch, index, weighting, coef, intercepts, confidence, logits[first:stop]):
            return None
    return logits
