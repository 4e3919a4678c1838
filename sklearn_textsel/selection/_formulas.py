"""Each score's formula, for one term and one class. docs/reference/formulas.md states them in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..utils import Floats

# Keeps 0 out of a logarithm, and is too small to change any count.
_TINY = 1e-100


@dataclass(frozen=True)
class Cells:
    """Many 2x2 tables of documents. The arrays broadcast against each other.

    ==========  ====  ========
    ..          in c  not in c
    holds t     A     B
    lacks t     C     D
    ==========  ====  ========
    """

    A: Any
    df: Floats
    size: Floats
    N: float
    alpha: float = 0.5

    # Sums of fractional weights can miss by a rounding error, and no count may come out negative.
    @property
    def B(self) -> Floats:
        return np.abs(self.df - self.A)

    @property
    def C(self) -> Floats:
        return np.abs(self.size - self.A)

    @property
    def D(self) -> Floats:
        return np.abs(self.N - self.size - self.df + self.A)

    @property
    def lacking(self) -> Floats:
        return np.abs(self.N - self.df)

    @property
    def others(self) -> Floats:
        return np.abs(self.N - self.size)

    @property
    def cross(self) -> Floats:
        """AD - BC."""
        return self.A * self.N - self.df * self.size

    def of_the_rest(self) -> "Cells":
        """Return the same tables with "not in c" as the class."""
        return Cells(self.B, self.df, self.others, self.N, self.alpha)


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, and give 0 where `bottom` is 0."""
    return top / np.where(bottom > 0, bottom, np.inf)


def smooth_idf(df: Floats, n_documents: float) -> Floats:
    """Return the inverse document frequency as ``TfidfTransformer`` defines it."""
    return 1 + np.log((1 + n_documents) / (1 + df))


def _x_log_ratio(x: Any, expected: Any) -> Floats:
    """x log(x / expected), which is 0 where x is."""
    return x * np.log((x + _TINY) / (expected + _TINY))


# Scores of one class against the rest.


def chi_square(t: Cells) -> Floats:
    # Below this, a margin is the rounding error of a sum of weights.
    noise = 1e-12 * t.N
    lacking, others = t.lacking, t.others
    margins = t.df * lacking * t.size * others * ((lacking > noise) & (others > noise))
    return ratio(t.N * t.cross**2, margins)


def ngl(t: Cells) -> Floats:
    return np.copysign(np.sqrt(chi_square(t)), t.cross)


def gss(t: Cells) -> Floats:
    return t.cross / t.N**2


def g_test(t: Cells) -> Floats:
    return np.maximum(2 * t.N * (information_gain(t) + information_gain(t.of_the_rest())), 0)


def mutual_information(t: Cells) -> Floats:
    return np.log((t.A + t.alpha) * (t.N + 4 * t.alpha) / ((t.df + 2 * t.alpha) * (t.size + 2 * t.alpha)))


def rsj(t: Cells) -> Floats:
    return np.log((t.A + t.alpha) * (t.others + 2 * t.alpha) / ((t.size + 2 * t.alpha) * (t.B + t.alpha)))


def weighted_rsj(t: Cells) -> Floats:
    return t.A * rsj(t)


def log_odds_ratio(t: Cells) -> Floats:
    return np.log((t.A + t.alpha) * (t.D + t.alpha) / ((t.B + t.alpha) * (t.C + t.alpha)))


def bns(t: Cells) -> Floats:
    return np.abs(_clipped_quantile(ratio(t.A, t.size)) - _clipped_quantile(ratio(t.B, t.others)))


def _clipped_quantile(rates: Floats) -> Floats:
    # Most terms are rare enough to be clipped, and the quantile function is slow.
    quantiles, common = np.full(rates.shape, ndtri(0.0005)), np.flatnonzero(rates > 0.0005)
    quantiles.put(common, ndtri(np.minimum(rates.take(common), 0.9995)))
    return quantiles


def relevance_frequency(t: Cells) -> Floats:
    return np.log2(2 + t.A / np.maximum(1, t.B))


# One class's part of a score that sums over all classes.


def information_gain(t: Cells) -> Floats:
    share = t.size / t.N
    return (_x_log_ratio(t.A, t.df * share) + _x_log_ratio(t.C, t.lacking * share)) / t.N


def negative_entropy(t: Cells) -> Floats:
    return _x_log_ratio(ratio(t.A, t.df), 1.0)


def negative_entropy_of_presence(t: Cells) -> Floats:
    """-H(label | t) where most of the term's documents have the label, and the lowest value elsewhere."""
    share = np.maximum(ratio(t.A, t.df), 0.5)
    return _x_log_ratio(share, 1.0) + _x_log_ratio(np.abs(1 - share), 1.0)


def relative_entropy(t: Cells) -> Floats:
    return _x_log_ratio(ratio(t.A, t.df), t.size / t.N)


def expected_cross_entropy(t: Cells) -> Floats:
    return t.df / t.N * relative_entropy(t)


def gini(t: Cells) -> Floats:
    return ratio(t.A**2, t.size * t.df) ** 2


def dfs(t: Cells) -> Floats:
    return ratio(t.A, t.df) / (ratio(t.C, t.size) + ratio(t.B, t.others) + 1)


def pairs_sharing(t: Cells) -> Floats:
    return t.A * np.maximum(t.A - 1, 0)


def pairs_starting(t: Cells) -> Floats:
    return t.A * np.maximum(t.size - 1, 0)
