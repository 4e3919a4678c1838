from collections import Counter

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import MultinomialNB

import sklearn_textsel as ts


def test_each_kind_of_noise_is_named():
    rows = [
        ("这本书很好", "a", None),
        (" \n", "a", "empty"),
        ("好", "a", "too short"),
        ("*&^%$#@!~*&好的", "a", "mostly symbols"),
        ("很好！！！！！！！！！！！！", "a", None),
        ("这本书很好".encode().decode("latin-1"), "b", "garbled"),
        ("这本书很好".encode("gbk").decode("latin-1"), "b", "garbled"),
        ("好\ufffd\ufffd书", "b", "garbled"),
        ("这本书 很好", "a", "duplicate"),
        ("这本书很好", "b", "conflicting labels"),
        ("一般", "a", "conflicting labels"),
        ("一般", "b", "conflicting labels"),
        ("déjà vu…… 👍👍", "b", None),
    ]
    texts, y, reasons = zip(*rows, strict=True)
    noise = ts.NoiseFilter(min_length=2)
    assert noise.fit_resample(list(texts), list(y)) == ([texts[0], texts[4], texts[12]], ["a", "a", "b"])
    assert noise.dropped_ == {row: reason for row, reason in enumerate(reasons) if reason}


def test_a_class_is_never_emptied():
    assert ts.NoiseFilter().fit_resample(["好书", "好书", "", "", "烂书"], list("abccd"))[1] == list("abcd")
    Y = np.array([[1, 0], [1, 0], [0, 1]])
    assert ts.NoiseFilter().fit_resample(["好书", "好书", ""], Y)[1].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, ts.ChineseTokenizer().transform])
def test_containers_are_kept(form):
    X, y = form(["猫", "狗", "狗", "鱼"]), pd.Series(list("aaab"))
    for sampler, rows in ((ts.NoiseFilter(), [0, 1, 3]), (ts.TextOverSampler(), [0, 1, 2, 3, 3, 3])):
        chosen, labels = sampler.fit_resample(X, y)
        assert type(chosen) is type(X)
        assert (list(chosen), labels.index.tolist()) == ([X[row] for row in rows], rows)


def test_over_sampling_strategies():
    assert Counter(ts.TextOverSampler({"b": 3}).fit_resample(list("vwxyz"), list("aaaab"))[1]) == {"a": 4, "b": 3}
    Y = np.array([[1, 0]] * 9 + [[0, 1]])
    assert ts.TextOverSampler().fit_resample(list("abcdefghij"), Y)[1].sum(axis=0).tolist() == [9, 5]


@pytest.mark.parametrize(
    "sampler", [ts.TextOverSampler(), ts.NoiseFilter(), SMOTE(), RandomOverSampler(), RandomUnderSampler()], ids=repr
)
def test_samplers_touch_training_folds_only(sampler, reviews):
    texts, y = [*reviews[0], "", ""], np.array([label == "酒店" for label in reviews[1]] + [False] * 2)
    steps = [ts.ChineseTokenizer(), ts.TermCounter(), ts.TfidfWeighter(), MultinomialNB()]
    steps.insert(0 if type(sampler).__module__.startswith("sklearn_textsel") else 3, sampler)
    search = GridSearchCV(make_pipeline(*steps), {}, cv=2, scoring=lambda model, X, y: len(model.predict(X))).fit(
        texts, y
    )
    assert search.best_score_ == 121
    expected = (
        [160, 80] if isinstance(sampler, ts.NoiseFilter) else [80, 80] if "Under" in repr(sampler) else [162, 162]
    )
    assert search.best_estimator_[-1].class_count_.tolist() == expected


def test_threshold_moving(reviews):
    y = [label == "酒店" for label in reviews[1]]
    model = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), ts.TfidfWeighter(), ts.NBSVMClassifier())
    assert TunedThresholdClassifierCV(model, scoring="f1", cv=3).fit(reviews[0], y).best_score_ > 0.85


@pytest.mark.parametrize("strategy", ["auto", "minority", "all", {"b": 9}])
def test_over_sampling_draws_the_rows_that_imbalanced_learn_draws(strategy):
    y = list("abacabaadaba")
    ours = ts.TextOverSampler(strategy, random_state=3).fit(y, y)
    theirs = RandomOverSampler(sampling_strategy=strategy, random_state=3)
    theirs.fit_resample(np.zeros((len(y), 1)), y)
    assert ours.sample_indices_.tolist() == theirs.sample_indices_.tolist()
