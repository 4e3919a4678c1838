import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts
from sklearn_textsel.evaluation._splits import Folds

class_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=8).filter(lambda sizes: sum(sizes) > 9)
SPLITTERS = [ts.HoldOut(n_splits=3), ts.Bootstrap(3), ts.Bootstrap(3, stratify=True), Folds(3)]


@given(class_sizes, st.integers(0, 99))
def test_hold_out_and_folds_are_stratified(sizes, seed):
    y = np.arange(len(sizes)).repeat(sizes)
    ((train, test),) = ts.HoldOut(0.3, random_state=seed).split(y, y)
    assert sorted([*train, *test]) == list(range(len(y)))
    assert set(y[train]) == set(y)
    assert np.abs(np.bincount(y[test], minlength=len(sizes)) - 0.3 * np.array(sizes)).max() < 1.5
    tests = [test for _, test in Folds(4, random_state=seed).split(y, y)]
    assert sorted(np.concatenate(tests)) == list(range(len(y)))
    assert np.ptp([np.bincount(y[test], minlength=len(sizes)) for test in tests], axis=0).max() <= 1


def test_hold_out_is_shuffled_repeatable_and_of_the_size_asked():
    y = np.arange(100) // 10
    tests = [next(ts.HoldOut(17, random_state=seed).split(y, y))[1].tolist() for seed in (0, 0, 1)]
    assert tests[0] == tests[1] != tests[2]
    assert len(tests[0]) == 17


@pytest.mark.parametrize("splitter", SPLITTERS, ids=repr)
@given(st.integers(0, 99), st.booleans())
def test_groups_stay_whole(splitter, seed, multilabel):
    generator = np.random.default_rng(seed)
    groups = generator.integers(25, size=60).astype(str)
    y = sparse.csr_matrix(generator.random((60, 4)) < 0.2) if multilabel else np.r_[7, 8, 8, np.arange(57) % 3]
    for train, test in splitter.split(groups, y, groups):
        assert len(test)
        assert set(groups[train]) == set(groups) - set(groups[test])


def test_a_rare_label_reaches_both_sides():
    Y = np.zeros((100, 3), int)
    Y[:, 0], Y[:50, 1], Y[:4, 2] = 1, 1, 1
    assert [Y[test, 2].sum() for _, test in ts.HoldOut(n_splits=5).split(Y, Y)] == [1] * 5


def test_bootstrap_draws():
    y = np.r_[np.zeros(990), np.ones(9), 2]
    splits = list(ts.Bootstrap(30, stratify=True).split(y, y))
    assert all(np.array_equal(y[train], y) for train, _ in splits)
    assert np.mean([len(test) for _, test in splits]) == pytest.approx(368, abs=8)
    with pytest.raises(ValueError, match="No document can be left out"):
        next(ts.Bootstrap().split(y, y, np.zeros(1000)))


@pytest.mark.parametrize("splitter", SPLITTERS, ids=repr)
def test_groups_are_routed(splitter):
    X, y, groups = np.zeros((30, 1)), np.arange(30) % 2, np.arange(30) // 3
    with config_context(enable_metadata_routing=True):
        rows = cross_validate(DummyClassifier(), X, y, cv=splitter, params={"groups": groups}, return_indices=True)
    assert not set(groups[rows["indices"]["train"][0]]) & set(groups[rows["indices"]["test"][0]])


def test_three_way_split_keeps_containers():
    y, tokens = pd.Series(list("ab") * 50), ts.Tokens.from_lists([[str(row)] for row in range(100)])
    *parts, y_train, y_validation, y_test = ts.train_validation_test_split(tokens, y, validation_size=10, test_size=0.2)
    for words, labels, size in zip(parts, (y_train, y_validation, y_test), (35, 5, 10), strict=True):
        assert isinstance(words, ts.Tokens)
        assert words == [[str(row)] for row in labels.index]
        assert labels.value_counts().tolist() == [size, size]
    with pytest.raises(ValueError, match="nothing to train on"):
        ts.train_validation_test_split(y, validation_size=0.5, test_size=0.5)


def noise(n=400):
    generator = np.random.default_rng(0)
    return generator.random((n, 5)), generator.integers(2, size=n)


@pytest.mark.parametrize(("method", "expected"), [("oob", 0.5), (".632", 0.68), (".632+", 0.5)])
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_one_nearest_neighbour_on_noise(method, expected, scoring):
    options = {"method": method, "n_splits": 15, "random_state": 0, "scoring": scoring}
    result = ts.bootstrap_score(KNeighborsClassifier(1), *noise(), **options)
    assert result.score == pytest.approx(expected, abs=0.05)
    assert result.interval[0] <= result.score <= result.interval[1]


def test_632_plus_follows_its_formula():
    X, y = noise()
    X[:, 0] += 0.4 * y
    model = KNeighborsClassifier(3)
    result = ts.bootstrap_score(model, X, y, n_splits=10, random_state=0)
    oob = 1 - cross_validate(model, X, y, cv=ts.Bootstrap(10))["test_score"].mean()
    train, p, q = 1 - model.fit(X, y).score(X, y), y.mean(), model.predict(X).mean()
    weight = 0.632 / (1 - 0.368 * (oob - train) / (p * (1 - q) + q * (1 - p) - train))
    assert 1 - result.score == pytest.approx((1 - weight) * train + weight * oob)


def test_copies_do_not_flatter_the_bootstrap(new_reviews):
    texts, y = new_reviews(90, signal=0)
    model = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), KNeighborsClassifier(1))
    assert ts.bootstrap_score(model, texts * 3, y * 3, method="oob", n_splits=5, random_state=0).score < 0.45


def test_an_inner_search_is_told_of_the_copies():
    inner_scores = []

    def scorer(search, X, y):
        inner_scores.append(search.best_score_)
        return search.score(X, y)

    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=3)
    ts.bootstrap_score(search, *noise(), n_splits=3, scoring=scorer, random_state=0)
    assert max(inner_scores) < 0.6
