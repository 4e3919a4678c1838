"""The blend's members on merged columns, against plain references on the whole matrix."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import sklearn_textsel as ts
from sklearn_textsel.auto._problems import balanced_problems
from sklearn_textsel.auto.members import TERMS, Block, members_of
from sklearn_textsel.numerics import MergedColumns
from sklearn_textsel.targets import encode_labels


def rare_terms(seed, n_values=3):
    """Thirty documents with a few common terms, many of their own, and columns that none of them holds."""
    random = np.random.default_rng(seed)
    shares = np.r_[np.full(12, 0.4), np.full(900, 0.02)]
    return sparse.csr_matrix(
        (random.random((30, 912)) < shares) * random.integers(1, n_values + 1, (30, 912)), dtype="f"
    )


@given(seed=st.integers(0, 999), n_values=st.sampled_from([1, 3, 1000]))
def test_merging_keeps_every_inner_product(seed, n_values):
    X, other = rare_terms(seed, n_values), rare_terms(seed + 1)
    merged = MergedColumns(X)
    assert merged.X.shape[1] < X.shape[1] * 0.6
    assert_allclose((merged.X @ merged.X.T).toarray(), (X @ X.T).toarray(), rtol=1e-5)
    assert_allclose((merged.project(other) @ merged.X.T).toarray(), (other @ X.T).toarray(), rtol=1e-5)


def smoothed_log_shares(counts, alpha):
    return np.log((counts + alpha) / (counts + alpha).sum())


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("few_documents", "intercept"), [(30, 1), (29, 0.5)])
def test_each_member_equals_its_textbook_form(n_classes, few_documents, intercept, monkeypatch):
    for name, value in {"_TOLERANCE": 1e-5, "_CLOSE_TOLERANCE": 1e-5, "_FEW_DOCUMENTS": few_documents}.items():
        monkeypatch.setattr(f"sklearn_textsel.auto.members._svm.{name}", value)
    X, y = normalize(rare_terms(0)), np.arange(30) % n_classes
    dense, is_last, blocks = X.toarray().astype(float), y == n_classes - 1, {TERMS: Block(X, encode_labels(y))}

    def svm(factors):
        peer = LinearSVC(intercept_scaling=intercept, tol=1e-8, dual=True, random_state=0)
        return peer.fit(dense * factors, is_last).coef_[0] * factors

    inside, outside = (smoothed_log_shares((dense[rows] > 0).sum(axis=0), 0.25) for rows in (is_last, ~is_last))
    ratios = inside - outside
    sides = dense[is_last].sum(axis=0), dense[~is_last | (n_classes > 2)].sum(axis=0)
    inside, outside = (smoothed_log_shares(side / side.sum() * dense.sum() / n_classes, 0.03) for side in sides)
    expected = svm(1), svm(ratios / np.sqrt(((dense * ratios) ** 2).sum() / 30)), inside - outside
    for member, reference in zip(members_of([TERMS]), expected, strict=True):
        ((columns, problems),) = balanced_problems(blocks[TERMS].labels)
        weights = blocks[TERMS].merged.expand(member(blocks, 1.0).fit(problems).coef)
        assert_allclose(weights[:, columns.stop - 1], reference, atol=2e-4)


@pytest.mark.parametrize("options", [{}, {"max_terms": 200}])
@pytest.mark.parametrize("n_unlabelled", [0, 500])
def test_threads_give_the_same_model(real_reviews, options, n_unlabelled):
    texts, y = real_reviews
    one, three = (
        ts.TextClassifier(n_jobs=n_jobs, **options).fit(texts[::2], y[::2], unlabelled=texts[1::2][:n_unlabelled])
        for n_jobs in (1, 3)
    )
    assert_array_equal(one.decision_function(texts), three.decision_function(texts))
