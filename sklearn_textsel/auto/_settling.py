"""Find the texts that the terms settle, so that they need no encoder."""

import numpy as np
from scipy.special import expit, softmax

from ..targets import Labels
from ..utils import Floats
from ._problems import is_softmax

# Skipping the encoder may be expected to spoil this share of the answers.
_ALLOWED_LOSS = 0.002
# A small sample misses the rare cases. With this many held-out texts the margin is doubled, and with more, raised less.
_SMALL_SAMPLE = 100
# Whatever the held-out texts show, odds under about 3 to 1 never settle a text, and odds over 400 to 1 always do.
_MIN_MARGIN, _MAX_MARGIN = 1.0, 6.0


def margins(logits: Floats, evidence: Floats, has_rivals: bool) -> Floats:
    """Return how far each text's logits are from giving another answer. Little evidence shortens that distance."""
    if not has_rivals:
        return np.abs(logits).min(axis=1) * evidence
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    return (first - second) * evidence


def settling_margin(term_logits: Floats, evidence: Floats, blended_logits: Floats, labels: Labels) -> float:
    """Return the lowest margin above which the terms answer held-out texts nearly as well as the blend.

    The loss is measured by the blend's own probabilities, which are far less noisy than a count of errors.
    """
    if is_softmax(labels):
        probabilities = softmax(blended_logits, axis=1)
        losses = probabilities.max(axis=1) - probabilities[np.arange(len(evidence)), term_logits.argmax(axis=1)]
    else:
        losses = (np.abs(2 * expit(blended_logits) - 1) * ((blended_logits > 0) != (term_logits > 0))).sum(axis=1)
    own = margins(term_logits, evidence, is_softmax(labels))
    order = np.argsort(-own, kind="stable")
    is_allowed = losses[order].cumsum() <= _ALLOWED_LOSS * len(losses)
    lowest = own[order][is_allowed].min(initial=np.inf)
    return float(np.clip(lowest * (1 + _SMALL_SAMPLE / len(losses)), _MIN_MARGIN, _MAX_MARGIN))
