import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import entropy
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sklearn_textsel as ts

NINE = [
    getattr(ts, f"{name}Selector")()
    for name in ["DF", "IG", "Entropy", "RelativeEntropy", "ChiSquare", "MI", "RSJ", "OddsRatio", "TermStrength"]
]
ALL = [*NINE, ts.ComplementarySelector(), ts.ChiSquareSelector(combine="round_robin")]


@pytest.fixture(scope="module")
def counted(real_reviews):
    return ts.TermCounter().fit_transform(ts.ChineseTokenizer().transform(real_reviews[0])), np.array(real_reviews[1])


def kept(selector, X, y=None):
    return selector.fit(X, y).get_support(indices=True).tolist()


def columns_with_df(*dfs):
    return (np.arange(max(dfs))[:, None] < dfs).astype(float)


def test_k_bounds_and_ties():
    X = columns_with_df(2, 4, 0, 4, 1, 3)
    assert kept(ts.DFSelector(1), X) == [1]
    assert kept(ts.DFSelector(0.5), X) == [1, 3, 5]
    assert kept(ts.DFSelector("all"), X) == kept(ts.DFSelector(99), X) == [0, 1, 3, 4, 5]
    assert kept(ts.DFSelector(99, min_df=2, max_df=0.75), X) == [0, 5]
    assert kept(ts.DFSelector(1, threshold=3), X) == [1, 3, 5]
    assert ts.DFSelector(max_df=3).fit(X).ranking_.tolist() == [2, 4, 6, 5, 3, 1]
    assert kept(ts.TermSelector(lambda table: np.ones(6), 3), X, [0, 0, 1, 1]) == [1, 3, 5]
    assert ts.DFSelector(threshold=9).fit_transform(sparse.csr_matrix(X)).shape == (4, 0)


def test_stored_zeros_and_repeated_cells_are_not_documents():
    X = sparse.csr_matrix(([0.0, 1, 1, 1], [0, 1, 1, 1], [0, 3, 4]), shape=(2, 2))
    assert ts.DFSelector().fit(X).scores_.tolist() == [0, 2]
    assert X.nnz == 4


def test_the_automatic_floor(counted):
    X, y = counted
    df, selector = X.getnnz(axis=0), ts.MISelector(100).fit(X, y)
    assert selector.min_df_ == np.sort(df)[-300] <= df[selector.get_support()].min()
    assert_array_equal(selector.scores_, ts.MISelector(100, min_df=1).fit(X, y).scores_)
    assert selector.set_params(k=X.shape[1] - 5).min_df_ == 2
    assert selector.get_support()[df >= 2].all()
    assert ts.RSJSelector(100, weighted=True).fit(X, y).min_df_ == ts.IGSelector(100).fit(X, y).min_df_ == 1
    assert ts.MISelector(100).fit(X, y, np.full(len(y), 0.001)).min_df_ == np.sort(df)[-300]


@pytest.mark.parametrize("k", [30, 400, 1200])
@pytest.mark.parametrize(
    "selector", [ts.EntropySelector(), ts.MISelector(), ts.TermStrengthSelector(related="cosine")], ids=repr
)
def test_the_floor_is_the_lowest_that_keeps_common_enough_terms(selector, k, counted):
    X, y = counted
    df, selector = X.getnnz(axis=0), clone(selector).set_params(k=k).fit(X, y)
    ranked = np.lexsort((-df, -selector.scores_))
    commonest = np.sort(df)[::-1]
    lowest = max(2, commonest[3 * k - 1] if 3 * k <= len(df) else 0)
    floor = next(f for f in range(lowest, len(y)) if df[ranked[df[ranked] >= f][:k]].sum() >= 0.4 * commonest[:k].sum())
    assert selector.min_df_ == floor
    assert set(selector.get_support(True)) == set(ranked[df[ranked] >= floor][:k])


def test_multi_label_entropy_prefers_terms_that_tell_a_label():
    y = np.array([[1, 0, 0]] * 4 + [[0, 1, 0]] * 4 + [[0, 0, 1]] * 4)
    common_but_mixed, rare_but_pure = [1] * 8 + [0] * 4, [1] * 3 + [0] * 9
    three_in_four = [1, 1, 1, 0, 1] + [0] * 7
    X = np.array([common_but_mixed, three_in_four, rare_but_pure]).T
    scores = ts.EntropySelector(1, combine="max", min_df=1).fit(X, y).scores_
    assert scores == pytest.approx([-entropy([1, 1]), -entropy([3, 1]), 0])


@pytest.mark.parametrize("weighter", ["passthrough", ts.TfidfWeighter()], ids=repr)
def test_top_terms_takes_the_names_that_a_pipeline_gives(weighter, reviews):
    steps = ts.ChineseTokenizer(), ts.TermCounter(), ts.IGSelector(20), weighter, LinearSVC()
    pipeline = make_pipeline(*steps).fit(*reviews)
    expected = pipeline[2].top_terms(5, pipeline[1].get_feature_names_out())
    assert pipeline[2].top_terms(5, pipeline[:-1].get_feature_names_out()).equals(expected)


@pytest.mark.parametrize("selector", ALL, ids=repr)
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_none_is_useless_on_a_thousand_documents_with_a_class_of_one(selector, counted):
    X, y = counted
    pipeline = make_pipeline(clone(selector).set_params(k=300), ts.TfidfWeighter(), LinearSVC())
    assert cross_val_score(pipeline, X, ["typo", *y[1:]], cv=ts.HoldOut(n_splits=2)).mean() > 0.64


@pytest.mark.parametrize("selector", ALL, ids=repr)
def test_ranking_support_and_transform_agree(selector, counted):
    X, y = counted
    selector = clone(selector).set_params(k=50).fit(X, y)
    assert sorted(selector.ranking_) == list(range(1, X.shape[1] + 1))
    assert_array_equal(selector.get_support(), selector.ranking_ <= 50)
    for given in (X, sparse.csr_array(X), X.astype(np.float32), X.astype(int)):
        selected = selector.transform(given)
        assert (type(selected), selected.dtype) == (type(given), given.dtype)
        assert (selected != X[:, selector.get_support()]).nnz == 0


@pytest.mark.parametrize("selector", ALL[1:], ids=repr)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [-1]], [0, 1], "Negative values"),
        ([[1], [2]], ["a", "a"], "at least two classes"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], ["a", None], "row 1 has None"),
        ([[1], [2]], [["a"], ["a", "b"]], "MultiLabelBinarizer"),
        ([[1], [2]], [0, 1, 1], "2 documents, 3 labels"),
    ],
)
def test_bad_input(selector, X, y, message):
    with pytest.raises(ValueError, match=message):
        clone(selector).fit(X, y)


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 1.5}, {"k": "most"}, {"min_df": -1}, {"combine": "sum"}, {"alpha": 0}]
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        ts.MISelector(**options).fit([[1], [2]], [0, 1])


@pytest.mark.parametrize("selector", NINE, ids=repr)
def test_weights_equal_repeats_and_batches_equal_the_whole(selector, counted):
    X, y = counted
    weights = np.arange(len(y)) % 3
    rows = np.arange(len(y)).repeat(weights)
    whole = clone(selector).fit(X[rows], y[rows])
    assert_allclose(clone(selector).fit(X, y, weights).scores_, whole.scores_, atol=1e-12)
    streamed = clone(selector)
    for batch in np.array_split(rows, 5):  # The first batches hold one class.
        streamed.partial_fit(X[batch], y[batch], classes=["negative", "positive"])
    assert_array_equal(streamed.ranking_, whole.ranking_)


def test_partial_fit_refuses_an_unlisted_class():
    selector = ts.IGSelector().partial_fit([[1], [0]], ["a", "b"], classes=["a", "b"])
    with pytest.raises(ValueError, match=r"\['c'\]"):
        selector.partial_fit([[1]], ["c"])


def test_sample_weight_is_routed(counted):
    X, y = counted
    weights = np.arange(len(y)) % 3
    with config_context(enable_metadata_routing=True):
        steps = (
            ts.IGSelector().set_fit_request(sample_weight=True),
            ts.TfidfWeighter().set_fit_request(sample_weight=True),
        )
        pipeline = make_pipeline(*steps, LinearSVC().set_fit_request(sample_weight=False)).fit(
            X, y, sample_weight=weights
        )
    assert pipeline[0].table_.n_documents == pipeline[1].table_.n_documents == weights.sum() != len(y)


def test_round_robin_gives_each_class_its_turn():
    y = np.repeat(list("abc"), [6, 6, 2])
    X = np.column_stack([y == "a", y == "a", y == "a", y == "b", np.arange(14) == 13, y != "c"])
    assert kept(ts.ChiSquareSelector(3), X, y) == [0, 1, 5]
    assert kept(ts.ChiSquareSelector(3, combine="round_robin"), X, y) == [0, 3, 4]


def test_sparse_and_dense_indicators_agree(counted):
    Y = np.random.default_rng(0).random((len(counted[1]), 3)) < 0.3
    assert_array_equal(*(ts.IGSelector().fit(counted[0], y).scores_ for y in (Y, sparse.csr_array(Y))))


@pytest.mark.parametrize(
    "selector", [ts.ChiSquareSelector(), ts.TermStrengthSelector(), ts.ComplementarySelector()], ids=repr
)
def test_top_terms(selector):
    X = pd.DataFrame({"房间": [1, 2, 1, 0, 0], "甜": [0, 0, 1, 1, 1], "好": [1, 1, 1, 1, 1]})
    top = selector.fit(X, list("hhhff")).top_terms(2)
    assert top.drop(columns="score").to_numpy().tolist() == [["f", "甜", 2, 1, 0, 2], ["h", "房间", 3, 0, 0, 2]]
    assert ts.DFSelector().fit(X).top_terms(1).to_numpy().tolist() == [["好", 5, 5]]


def test_tables_add_by_name():
    first = ts.TermClassTable.from_counts([[1, 0], [1, 1]], ["x", "z"], terms=["b", "a"])
    total = sum([first, ts.TermClassTable.from_counts([[1, 1], [0, 1]], ["y", "z"], terms=["c", "a"])])
    assert (list(total.terms), total.classes.tolist(), total.class_sizes.tolist()) == (
        list("abc"),
        list("xyz"),
        [1, 1, 2],
    )
    assert total.counts.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [2, 1, 0]]
    with pytest.raises(ValueError, match="name their terms"):
        first + ts.TermClassTable.from_counts([[1, 0]], ["x"])


def test_complementary_passes_over_synonyms():
    generator = np.random.default_rng(0)
    y = np.arange(600) % 3
    strong, weak = (y == 0) & (generator.random(600) < 0.95), (y == 1) & (generator.random(600) < 0.5)
    X = np.column_stack([strong, strong, strong, weak, generator.random((600, 20)) < 0.2]).astype(float)
    assert kept(ts.ChiSquareSelector(2), X, y) == [0, 1]
    assert kept(ts.ComplementarySelector(2), X, y) == [0, 3]


def test_one_complementary_fit_serves_every_k(counted):
    assert_array_equal(
        ts.ComplementarySelector(500).fit(*counted).ranking_ <= 40,
        ts.ComplementarySelector(40).fit(*counted).get_support(),
    )


def test_fit_forgets_the_classes_of_an_earlier_stream():
    selector = ts.IGSelector().partial_fit([[1], [0]], ["a", "b"], classes=["a", "b"]).fit([[1], [0]], ["c", "d"])
    assert selector.partial_fit([[1]], ["c"]).table_.class_sizes.tolist() == [2, 1]


def test_only_dense_input_becomes_a_data_frame():
    frame = pd.DataFrame({"好": [1, 1], "书": [1, 0]})
    with config_context(transform_output="pandas"):
        assert ts.DFSelector(1).fit_transform(frame).columns.tolist() == ["好"]
        assert ts.DFSelector(1).fit_transform(sparse.csr_matrix(frame)).toarray().tolist() == [[1], [1]]
