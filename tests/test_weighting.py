import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer

from sklearn_textsel import BM25Weighter, SupervisedWeighter, TermSelector, TfidfWeighter

X = np.array([[3.0, 1, 0, 0], [1, 0, 300, 0], [0, 0, 0, 0], [2, 2, 1, 0], [1, 0, 0, 0]])
y = np.array(list("aabbc"))
DF, LENGTHS = (X > 0).sum(axis=0), X.sum(axis=1, keepdims=True)
HELD = np.array([(X[y == label] > 0).sum(axis=0) for label in "abc"])


@given(st.integers(0, 999), st.booleans(), st.sampled_from(["l1", "l2", None]), st.sampled_from([1, 0.7, 200]))
def test_equals_tfidf_transformer(seed, log, norm, scale):
    train, test = np.random.default_rng(seed).poisson(0.7, (2, 9, 7)) * scale
    ours, peer = TfidfWeighter("log" if log else "raw", norm=norm), TfidfTransformer(sublinear_tf=log, norm=norm)
    assert_allclose(ours.fit(train).transform(test).toarray(), peer.fit(train).transform(test).toarray(), atol=1e-12)


def weigh(weighter):
    return weighter.fit_transform(X, y).toarray()


def test_the_other_parts():
    assert_allclose(weigh(TfidfWeighter("relative", None, None)), X / np.maximum(LENGTHS, 1))
    assert_allclose(weigh(TfidfWeighter("binary", "classic", None)), (X > 0) * np.maximum(np.log(5 / (1 + DF)), 0))
    saturated = X * 2.5 / (X + 1.5 * (0.4 + 0.6 * LENGTHS / LENGTHS.mean()))
    assert_allclose(weigh(BM25Weighter(1.5, 0.6, None)), np.log(1 + (5 - DF + 0.5) / (DF + 0.5)) * saturated)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("rf", np.log2(2 + HELD / np.maximum(1, DF - HELD)).max(axis=0)),
        ("igm", 1 + 7 * HELD.max(axis=0) / np.maximum([3, 2, 1] @ np.sort(HELD, axis=0), 1)),
        ("entropy", np.log(3) - np.array([1.5, 1, 1, 0]) * np.log(2)),
        ("mi", np.maximum(TermSelector("mi").fit(X, y).scores_, 0)),
    ],
)
def test_supervised_weights(method, expected):
    assert_allclose(weigh(SupervisedWeighter(method, "raw", None)), X * expected)


@pytest.mark.parametrize("weighter", [TfidfWeighter(), BM25Weighter(), SupervisedWeighter()], ids=repr)
def test_input_dtype_stored_zeros_and_batches(weighter):
    given = sparse.csr_matrix(X + 1, dtype=np.float32)
    given.data -= 1
    weighted = clone(weighter).fit_transform(given, y)
    assert weighted.dtype == np.float32
    assert_allclose(weighted.toarray(), weigh(clone(weighter)), atol=1e-6)
    weighted.eliminate_zeros()
    assert_array_equal(given.toarray(), X)
    streamed = clone(weighter).partial_fit(X[:2], y[:2]).partial_fit(X[2:], y[2:])
    assert_allclose(streamed.transform(X).toarray(), weigh(clone(weighter)))


@pytest.mark.parametrize(
    "weighter", [TfidfWeighter("sqrt"), TfidfWeighter(norm="max"), BM25Weighter(b=2), SupervisedWeighter("x")]
)
def test_bad_parameters(weighter):
    with pytest.raises(ValueError, match="must be"):
        weighter.fit(X, y)


def test_one_row_is_an_ordinary_matrix_of_its_own():
    X = sparse.csr_matrix([[1.0, 0, 2], [0, 3, 1]])
    weighter = TfidfWeighter().fit(X)
    first, second = weighter.transform(X[:1]), weighter.transform(X[1:])
    for row in (first, second):
        row.check_format()
    assert_allclose(sparse.vstack([first, second]).toarray(), weighter.transform(X).toarray())
    first.resize(2, 2)
    assert weighter.transform(X[:1]).shape == second.shape == (1, 3)
