"""How far to trust the blend's scores for one text.

A text's logits are ``evidence * sharpness * scores + (1 - evidence)³ * prior``. The prior gives the class shares.

- The evidence is 1 if the model knows as much of the text as of most held-out texts, and falls to 0 with the coverage.
- The sharpness depends on the top score, among three or more classes. A high top score means less than a linear model
  says, because its errors have long tails. A very low one means that no class fits, which the softmax cannot see.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..numerics import formula
from ..targets import Labels
from ..utils import Floats
from ._problems import is_softmax, predicted_codes
from ._scoring import HeldOutScores
from ._shares import prior_logits

# A coverage or a top score is low if this share of the held-out texts have a lower one.
_LOW_COVERAGE_QUANTILE, _LOW_SCORE_QUANTILE = 0.1, 0.07
_MIN_FULL_COVERAGE = 0.1
# With few documents, the scores are scaled to about this standard deviation. Chosen on six training sets.
_PRIOR_SPREAD, _MIN_SPREAD = 0.9, 0.5
# The penalties on the log of the scale and on the power, in the same unit as one document's log loss.
_SCALE_PENALTY, _POWER_PENALTY = 10.0, 10.0
# At 1, the top score would not matter at all.
_MAX_POWER = 0.8
# More held-out scores than this add time and nothing else to a fit of two parameters.
_MAX_SCORES = 300_000


@formula
def evidence_of(coverage: Any, full_coverage: float) -> Any:
    """Return the evidence, from 0 to 1."""
    return np.minimum(coverage / full_coverage, 1.0)


@formula
def sharpness_of(top_score: Any, low_top_score: float, power: float) -> Any:
    """Return the factor for the scores of a text with this top score."""
    top = np.maximum(top_score / low_top_score, 1e-3)
    return np.minimum(top * top, top**-power)


@formula
def logit_of(score: Any, factor: Any, evidence: Any, prior: Any) -> Any:
    """Return the logit. `factor` is the evidence times the sharpness."""
    # The texts of a small class are always a little unfamiliar. The cube keeps them from going to a large class.
    return score * factor + (1 - evidence) ** 3 * prior


class Confidence(NamedTuple):
    """The fitted rule. A `full_coverage` or a `low_top_score` of 0 turns that part off."""

    prior: Floats
    full_coverage: float
    low_top_score: float
    power: float

    def evidence(self, coverage: Floats) -> Floats:
        """Return each text's evidence, from 0 to 1."""
        return evidence_of(coverage, self.full_coverage) if self.full_coverage else np.ones(len(coverage))

    def factors(self, scores: Floats, evidence: Floats) -> Floats:
        """Return what each text's scores are multiplied by."""
        if not self.low_top_score:
            return evidence
        return evidence * sharpness_of(scores.max(axis=1), self.low_top_score, self.power)

    def logits(self, scores: Floats, evidence: Floats) -> Floats:
        """Turn scores of shape (n_texts, n_problems) into logits."""
        columns = logit_of(scores.T, self.factors(scores, evidence), evidence, self.prior[:, np.newaxis])
        return columns.T


def fit_confidence(scores: Floats, held_out: HeldOutScores, labels: Labels) -> tuple[float, Confidence]:
    """Return a factor for the blend's held-out `scores`, and the rule that applies after it."""
    low_coverage = np.quantile(held_out.coverage, _LOW_COVERAGE_QUANTILE) if len(scores) else 0
    rule = Confidence(prior_logits(labels), max(float(low_coverage), _MIN_FULL_COVERAGE), 0.0, 0.0)
    if labels.codes is None or not len(scores):
        return 1.0, rule

    step = slice(None, None, 1 + scores.size // _MAX_SCORES)
    # NumPy reduces over the classes much faster in Fortran order.
    scores, rows, is_learnable = np.asfortranarray(scores[step]), held_out.rows[step], held_out.is_learnable[step]
    evidence, weights = rule.evidence(held_out.coverage[step]), labels.document_weights[rows]
    # A document of a class that its fold never saw counts as wrong. It stands for the classes that have no label yet.
    is_right = (predicted_codes(scores) == labels.codes[rows]) & is_learnable
    low_top_score = float(np.quantile(scores.max(axis=1), _LOW_SCORE_QUANTILE)) if is_softmax(labels) else 0.0
    # One column of scores is the difference between two classes, so it has twice their spread.
    spread = max(scores.std() / (1 if is_softmax(labels) else 2), _MIN_SPREAD)
    prior_scale = _PRIOR_SPREAD / spread * np.sqrt((is_learnable.sum() + 1) / (len(rows) + 1))
    # The power turns the scores about the usual top score, so that it does not also change their scale.
    usual_top = max(float(np.median(scores.max(axis=1))) / low_top_score, 1) if low_top_score > 0 else 1.0

    def candidate(parameters: Floats) -> tuple[float, Confidence]:
        scale = prior_scale * np.exp(parameters[0]) * usual_top ** parameters[1]
        return float(scale), rule._replace(low_top_score=float(scale * low_top_score), power=float(parameters[1]))

    def loss(parameters: Floats) -> float:
        """The log loss of the top probability, as a forecast of whether the answer is right."""
        scale, confidence = candidate(parameters)
        logits = confidence.logits(scale * scores, evidence)
        if is_softmax(labels):
            logits -= logits.max(axis=1, keepdims=True)
        top = 1 / np.exp(logits).sum(axis=1) if is_softmax(labels) else expit(np.abs(logits[:, 0]))
        losses = -np.log(np.maximum(np.where(is_right, top, 1 - top), 1e-9))
        penalty = _SCALE_PENALTY * parameters[0] ** 2 + _POWER_PENALTY * parameters[1] ** 2
        return (weights @ losses + penalty / 2) / len(rows)

    return candidate(minimize(loss, [0, 0], method="L-BFGS-B", bounds=[(-4, 4), (0, _MAX_POWER)], tol=1e-5).x)
