"""Every score against a plain loop over its definition, and against other libraries."""

import pickle
from itertools import permutations
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import mutual_info_score

import sklearn_textsel as ts
from sklearn_textsel.selection import _combine


def share(a, b):
    return a / b if b else 0.0


def entropy(counts):
    return -sum(n / sum(counts) * log(n / sum(counts)) for n in counts if n)


def chi_square(A, B, C, D):
    return share((A + B + C + D) * (A * D - B * C) ** 2, (A + B) * (C + D) * (A + C) * (B + D))


def smoothed(formula):
    return lambda *cells: formula(*(cell + 0.5 for cell in cells))


def quantile(rate):
    return stats.norm.ppf(min(max(rate, 0.0005), 0.9995))


def g_test(A, B, C, D):
    cells = [(A, A + B, A + C), (B, A + B, B + D), (C, C + D, A + C), (D, C + D, B + D)]
    return 2 * sum(n * log(n * (A + B + C + D) / (row * column)) for n, row, column in cells if n)


def relative_entropy(held, sizes):
    return sum(a / sum(held) * log(a / sum(held) / (n / sum(sizes))) for a, n in zip(held, sizes, strict=True) if a)


def information_gain(held, sizes):
    p = sum(held) / sum(sizes)
    return entropy(sizes) - p * entropy(held) - (1 - p) * entropy(sizes - held)


PER_CLASS = {
    "chi_square": chi_square,
    "mi": smoothed(lambda A, B, C, D: log(A * (A + B + C + D) / ((A + B) * (A + C)))),
    "rsj": smoothed(lambda A, B, C, D: log(A / (A + C) / (B / (B + D)))),
    "weighted_rsj": lambda *cells: cells[0] * PER_CLASS["rsj"](*cells),
    "odds_ratio": smoothed(lambda A, B, C, D: abs(log(A * D / (B * C)))),
    "bns": lambda A, B, C, D: abs(quantile(share(A, A + C)) - quantile(share(B, B + D))),
    "gss": lambda A, B, C, D: (A * D - B * C) / (A + B + C + D) ** 2,
    "ngl": lambda A, B, C, D: np.sign(A * D - B * C) * sqrt(chi_square(A, B, C, D)),
    "g_test": g_test,
}
OVER_CLASSES = {
    "ig": information_gain,
    "entropy": lambda held, sizes: -entropy(held),
    "relative_entropy": relative_entropy,
    "expected_cross_entropy": lambda held, sizes: sum(held) / sum(sizes) * relative_entropy(held, sizes),
    "gini": lambda held, sizes: sum(share(a, n) ** 2 * (a / sum(held)) ** 2 for a, n in zip(held, sizes, strict=True)),
    "dfs": lambda held, sizes: sum(
        a / sum(held) / (share(n - a, n) + share(sum(held) - a, sum(sizes) - n) + 1)
        for a, n in zip(held, sizes, strict=True)
    ),
}


def by_loop(method, present, Y, weights, combine, multilabel):
    held, sizes, df, total = (weights * present) @ Y, weights @ Y, weights @ present, weights.sum()
    if method in OVER_CLASSES and not multilabel:
        return OVER_CLASSES[method](held, sizes)
    if method in OVER_CLASSES:
        values = [
            OVER_CLASSES[method](np.array([a, df - a]), np.array([n, total - n]))
            for a, n in zip(held, sizes, strict=True)
        ]
    else:
        values = [PER_CLASS[method](a, df - a, n - a, total - n - df + a) for a, n in zip(held, sizes, strict=True)]
    if combine == "mean":
        return sizes / total @ values
    skips_absent = method in ("mi", "rsj", "weighted_rsj", "odds_ratio")
    return max((value for value, a in zip(values, held, strict=True) if a or not skips_absent), default=np.nan)


def sample(seed, multilabel=False, n=30):
    generator = np.random.default_rng(seed)
    X = generator.poisson(2, (n, 12)) * (generator.random((n, 12)) < generator.random(12))
    X[:, 0], X[0] = 1, 1
    y = np.r_[0, 1, 2, 3, generator.choice(3, n - 4, p=[0.6, 0.3, 0.1])]
    Y = (generator.random((n, 4)) < [0, 0.2, 0.6, 1]).astype(int) if multilabel else np.eye(4, dtype=int)[y]
    return X, Y if multilabel else y, Y


@pytest.mark.parametrize("method", [*PER_CLASS, *OVER_CLASSES])
@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from(["max", "mean"]), st.booleans(), st.booleans())
def test_scores_equal_a_loop(method, seed, combine, multilabel, weighted):
    X, y, Y = sample(seed, multilabel)
    weights = np.random.default_rng(seed).integers(1, 12, len(X)) / 4 if weighted else np.ones(len(X))
    selector = ts.TermSelector(method, combine=combine).fit(sparse.csr_matrix(X), y, weights if weighted else None)
    expected = [by_loop(method, column > 0, Y, weights, combine, multilabel) for column in X.T]
    assert_allclose(selector.scores_, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("method", [*PER_CLASS, *OVER_CLASSES])
def test_the_scale_of_inexact_weights_changes_no_ranking_by_rounding(method):
    X, y, _ = sample(1, multilabel=True)
    weights = np.random.default_rng(0).integers(1, 9, len(X))
    exact, inexact = (ts.TermSelector(method, alpha=0.5 * s).fit(X, y, weights * s).scores_ for s in (1, 0.1))
    scale = {"chi_square": 0.1, "g_test": 0.1, "weighted_rsj": 0.1, "ngl": sqrt(0.1)}.get(method, 1)
    assert_allclose(inexact, scale * exact, atol=1e-7)


@pytest.mark.parametrize("method", ["ig", "bns"])
def test_blocks_change_nothing(method, monkeypatch):
    X, y, _ = sample(0)
    whole = ts.TermSelector(method).fit(X, y).scores_
    monkeypatch.setattr(_combine, "_CELLS_PER_BLOCK", 5)
    monkeypatch.setattr(_combine, "_ABSENT_CELLS_PER_BLOCK", 9)
    assert_allclose(ts.TermSelector(method).fit(X, y).scores_, whole, atol=1e-14)


def test_against_scipy_and_scikit_learn():
    X, y, _ = sample(3, n=200)
    X, two = X[:, 1:], y == 0
    assert_allclose(ts.IGSelector().fit(X, y).scores_, [mutual_info_score(column > 0, y) for column in X.T], atol=1e-9)
    for method, statistic in (("chi_square", "pearson"), ("g_test", "log-likelihood")):
        tests = [stats.chi2_contingency(stats.contingency.crosstab(c > 0, two).count, False, statistic) for c in X.T]
        selector = ts.TermSelector(method).fit(X, two)
        assert_allclose(selector.scores_, [test.statistic for test in tests], atol=1e-9)
        assert_allclose(selector.pvalues_, [test.pvalue for test in tests], atol=1e-9)
    assert not hasattr(ts.IGSelector().fit(X, y), "pvalues_")


def test_the_published_value():
    """Manning, Raghavan and Schütze, Introduction to Information Retrieval, 13.5: "export" and "poultry"."""
    arguments = [[1], [1], [0], [0]], [1, 0, 1, 0], [49, 27_652, 141, 774_106]
    assert ts.ChiSquareSelector().fit(*arguments).scores_[0] == pytest.approx(284, abs=0.5)
    assert ts.IGSelector().fit(*arguments).scores_[0] / log(2) == pytest.approx(0.0001105, abs=1e-7)


def test_class_scores_keep_the_sign():
    selector = ts.OddsRatioSelector().fit([[1], [1], [0], [0]], list("aabb"))
    assert_allclose(selector.class_scores_, [[log(25)], [-log(25)]])
    assert not hasattr(ts.DFSelector().fit([[1]]), "class_scores_")


def strength(X, relatedness):
    pairs = [(X[x] > 0, X[y] > 0, relatedness[x, y]) for x, y in permutations(range(len(X)), 2)]
    both, first = sum(n * (x & y) for x, y, n in pairs), sum(n * x for x, _, n in pairs)
    return list(map(share, both, first))


@settings(max_examples=20)
@given(st.integers(0, 999), st.booleans())
def test_term_strength_equals_a_loop_over_pairs(seed, multilabel):
    X, y, Y = sample(seed, multilabel)
    assert_allclose(ts.TermStrengthSelector().fit(X, y).scores_, strength(X, Y @ Y.T), atol=1e-9)
    vectors = TfidfTransformer().fit_transform(X).toarray()
    cosines = vectors @ vectors.T
    by_cut = ts.TermStrengthSelector(related="cosine", min_similarity=0.7).fit(X)
    assert_allclose(by_cut.scores_, strength(X, cosines > 0.7), atol=1e-9)
    by_number = ts.TermStrengthSelector(related="cosine", n_related=4).fit(X)
    assert by_number.min_similarity_ == pytest.approx(np.sort(cosines[np.triu_indices(30, 1)])[-60])
    assert_allclose(by_number.scores_, strength(X, cosines > by_number.min_similarity_), atol=1e-9)


@pytest.mark.parametrize("options", [{"min_similarity": 0.6}, {"n_related": 5}])
def test_cosine_strength_in_small_blocks_and_with_weights(options, monkeypatch):
    X, weights = sample(5)[0], np.arange(30) % 3
    expected = ts.TermStrengthSelector(related="cosine", **options).fit(X.repeat(weights, axis=0)).scores_
    monkeypatch.setattr("sklearn_textsel.similarity._cosine._PAIRS_PER_BLOCK", 1)
    assert_allclose(ts.TermStrengthSelector(related="cosine", **options).fit(X, None, weights).scores_, expected)


def test_score_func_and_custom_functions():
    X, y, _ = sample(0)
    peer = SelectKBest(pickle.loads(pickle.dumps(ts.score_func("chi_square"))), k=3).fit(X, y)
    assert_allclose(peer.scores_, ts.ChiSquareSelector().fit(X, y).scores_)
    assert peer.pvalues_.shape == (12,)
    custom = ts.TermSelector(lambda table: table.counts.toarray()).fit(X, y)
    assert_allclose(custom.scores_, [max((column[y == c] > 0).sum() for c in range(4)) for column in X.T])
    with pytest.raises(ValueError, match=r"no score 'chi2'.*chi_square"):
        ts.score_func("chi2")
