"""Estimate how common each class is."""

import numpy as np
from scipy.special import gammaln, logit, softmax

from ..targets import Labels
from ..utils import Floats
from ._problems import is_softmax, n_problems

# The numbers of documents that might be added to every class.
_PSEUDO_COUNTS = 2.0 ** np.arange(-2, 9)


def class_shares(labels: Labels) -> Floats:
    """Return each class's share of the documents, moved towards equal shares as far as chance could explain.

    Thirty labels from ten equal classes have sizes from 1 to 6, and following those would only add noise.
    """
    sizes, n_documents = labels.weighted_sizes, labels.document_weights.sum()
    if labels.multilabel:
        return (sizes + 0.5) / (n_documents + 1)
    totals = len(sizes) * _PSEUDO_COUNTS
    padded = sizes[:, np.newaxis] + _PSEUDO_COUNTS
    # Each pseudo-count is weighted by the Dirichlet-multinomial likelihood of the sizes.
    likelihoods = (
        gammaln(totals) - gammaln(n_documents + totals) + (gammaln(padded) - gammaln(_PSEUDO_COUNTS)).sum(axis=0)
    )
    return padded / (n_documents + totals) @ softmax(likelihoods)


def prior_logits(labels: Labels) -> Floats:
    """Return, for each problem, the logit that gives the class shares."""
    shares = class_shares(labels)
    return np.log(shares) - np.log(shares).mean() if is_softmax(labels) else logit(shares[-n_problems(labels) :])
