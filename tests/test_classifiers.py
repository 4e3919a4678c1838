import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from sklearn_textsel import LLSFClassifier, NBSVMClassifier, WeightedKNNClassifier


def sample(seed, n_classes, multilabel=False):
    generator = np.random.default_rng(seed)
    X, y = generator.random((2, 90, 25)) * (generator.random((2, 90, 25)) < 0.3), np.arange(90) % n_classes
    X[:, :, 0] += 0.01
    Y = (generator.random((90, n_classes)) < 0.3).astype(int) if multilabel else np.eye(n_classes)[y]
    return sparse.csr_matrix(X[0]), sparse.csr_matrix(X[1]), Y if multilabel else y, Y


@given(st.integers(0, 999), st.sampled_from([1, 7, 500]), st.booleans())
def test_knn_equals_brute_force(seed, k, multilabel):
    X, queries, y, Y = sample(seed, 4, multilabel)
    cosines = cosine_similarity(queries, X)
    cosines[np.argsort(np.argsort(-cosines)) >= k] = 0
    model, expected = WeightedKNNClassifier(k).fit(X, y), cosines @ Y
    assert_allclose(model.class_scores(queries), expected, atol=1e-12)
    labels = expected > cosines.sum(axis=1, keepdims=True) / 2 if multilabel else expected.argmax(axis=1)
    assert (model.predict(queries) == labels).all()


def test_knn_falls_back_on_the_prior():
    model = WeightedKNNClassifier().fit([[1, 0], [1, 0], [1, 0]], list("abb"))
    assert_allclose(model.predict_proba([[0, 1], [0, 0]]), [[1 / 3, 2 / 3]] * 2)
    assert model.predict(sparse.csr_matrix((0, 2))).shape == (0,)


@pytest.mark.parametrize(("n_classes", "multilabel"), [(2, False), (40, False), (3, True)])
@pytest.mark.parametrize("intercept", [False, True])
def test_llsf_equals_ridge(n_classes, multilabel, intercept):
    X, queries, y, Y = sample(0, n_classes, multilabel)
    model = LLSFClassifier(0.3, intercept).fit(X, y)
    expected = Ridge(0.3, fit_intercept=intercept).fit(X.toarray(), Y).predict(queries)
    assert_allclose(model.class_scores(queries), expected, atol=1e-4)
    assert (model.predict(queries) == (expected > 0.5 if multilabel else expected.argmax(axis=1))).all()


@pytest.mark.parametrize(("n_classes", "multilabel"), [(2, False), (20, False), (3, True)])
@pytest.mark.parametrize("beta", [1, 0.25])
def test_nbsvm_equals_linear_svc_on_scaled_features(n_classes, multilabel, beta):
    X, queries, y, Y = sample(1, n_classes, multilabel)
    X, columns = normalize(X).toarray(), []
    for inside in (Y[:, 1:] if n_classes == 2 else Y).T == 1:
        p, q = 1 + (X[inside] > 0).sum(axis=0), 1 + (X[~inside] > 0).sum(axis=0)
        ratios = np.log(p / p.sum() / (q / q.sum()))
        svm = LinearSVC(C=2, tol=1e-8).fit(X * ratios, inside)
        bayes = np.abs(svm.coef_).mean() * (queries @ ratios + np.log(inside.sum() / (~inside).sum()))
        columns.append(beta * svm.decision_function(queries.toarray() * ratios) + (1 - beta) * bayes)
    scores = NBSVMClassifier(C=2, beta=beta, tol=1e-5).fit(X, y).decision_function(queries)
    assert_allclose(scores, np.squeeze(np.transpose(columns)), atol=2e-3)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 6}])
def test_nbsvm_class_weights_equal_linear_svcs(class_weight):
    X, queries, y, _ = sample(2, 4)
    X, y = normalize(X).toarray(), (y == 0).astype(int)
    p, q = (1 + (X[y == label] > 0).sum(axis=0) for label in (1, 0))
    ratios = np.log(p / p.sum() / (q / q.sum()))
    expected = (
        LinearSVC(class_weight=class_weight, tol=1e-8).fit(X * ratios, y).decision_function(queries.toarray() * ratios)
    )
    scores = NBSVMClassifier(class_weight=class_weight, tol=1e-5).fit(X, y).decision_function(queries)
    assert_allclose(scores, expected, atol=2e-3)
    assert np.abs(NBSVMClassifier(tol=1e-5).fit(X, y).decision_function(queries) - expected).max() > 0.1


def test_nbsvm_balances_rare_labels():
    X, queries, _, Y = sample(3, 2, multilabel=True)
    Y[10:, 1] = 0
    X, rare = normalize(X).toarray(), Y[:, 1]
    p, q = (1 + (X[rare == label] > 0).sum(axis=0) for label in (1, 0))
    ratios = np.log(p / p.sum() / (q / q.sum()))
    # A label's documents count as if it had the mean size.
    peer = LinearSVC(class_weight={0: 1, 1: Y.sum(axis=0).mean() / rare.sum()}, tol=1e-8).fit(X * ratios, rare)
    scores = NBSVMClassifier(class_weight="balanced", tol=1e-5).fit(X, Y).decision_function(queries)
    assert_allclose(scores[:, 1], peer.decision_function(queries.toarray() * ratios), atol=2e-3)


@pytest.mark.parametrize("scale", [1e3, 1e6, 1e12, 1e30])
def test_nbsvm_says_when_it_has_not_converged(scale):
    X, _, y, _ = sample(0, 3)
    with pytest.warns(ConvergenceWarning, match="Scale the rows"):
        NBSVMClassifier().fit(X * scale, y)
