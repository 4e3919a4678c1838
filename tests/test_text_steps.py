"""The checks that scikit-learn skips for steps that take text."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

import sklearn_textsel as ts

TEXTS = ["<p>我喜欢这本书</p>", "", "Running ＦＡＳＴ 好", "猫 和 狗"]
WORDS = [["好", "书"], [], ["run", "好"], ["猫"]]
TAKE_TEXT = [
    ts.HTMLStripper(),
    ts.TextCleaner(urls="drop"),
    ts.ChineseTokenizer(),
    ts.ChineseTokenizer("n", user_dict=["本书"]),
]
STEPS = [(step, TEXTS) for step in TAKE_TEXT] + [(ts.TermCounter((1, 2), (1, 2)), WORDS)]


def plain(output):
    return output.toarray().tolist() if sparse.issparse(output) else list(output)


@pytest.mark.parametrize("step", [*dict(STEPS), ts.NoiseFilter(), ts.TextOverSampler(), ts.TextClassifier()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_set_params",
        "check_get_params_invariance",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_checks_that_need_no_data(step, check):
    getattr(estimator_checks, check)(type(step).__name__, clone(step))


@pytest.mark.parametrize(("step", "X"), STEPS, ids=repr)
def test_common_behaviour(step, X):
    step, given = clone(step), copy.deepcopy(X)
    parameters, expected = step.get_params(), plain(step.fit_transform(given))
    assert (given, step.get_params()) == (X, parameters)
    assert plain(step.fit(X[:1]).fit(X).transform(X)) == expected
    assert plain(pickle.loads(pickle.dumps(step)).transform(X)) == expected
    assert [plain(step.transform([document]))[0] for document in X] == expected
    assert plain(step.transform([])) == []
    series = pd.Series(X, index=[9, 8, 7, 6])
    for container in (tuple(X), iter(X), series, series.to_numpy(), series.to_frame()):
        assert plain(clone(step).fit_transform(container)) == expected
    with config_context(transform_output="pandas"):
        assert plain(make_pipeline(clone(step)).set_output(transform="pandas").fit(X).transform(X)) == expected


def test_steps_work_in_other_processes():
    fitted = [(clone(step).fit(X), X) for step, X in STEPS]
    results = Parallel(2)(delayed(step.transform)(X) for step, X in fitted)
    assert list(map(plain, results)) == [plain(step.transform(X)) for step, X in fitted]


@pytest.mark.parametrize("step", TAKE_TEXT[:3], ids=repr)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("好书", r"single string. Pass \[text\]"),
        (["好", None], "Row 1 is missing.*fillna"),
        (pd.Series(["好", "书", np.nan]), "Row 2 is missing"),
        ([b"x"], "Row 0 is bytes.*decode"),
        (["好", 3], r"Row 1 is int.*str\(\)"),
        (pd.DataFrame({"a": ["好"], "b": ["书"]}), "one column"),
    ],
)
def test_bad_input_is_named(step, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        step.transform(X)


def test_the_designs_pipeline_in_a_parallel_search(reviews):
    steps = [ts.ChineseTokenizer(), ts.TermCounter(), ts.ChiSquareSelector(k=2000), ts.TfidfWeighter(), LinearSVC()]
    pipeline = Pipeline(list(zip(["tokenize", "count", "select", "weight", "classify"], steps, strict=True)))
    grid = {"select": [ts.IGSelector(), ts.DFSelector()], "select__k": [10, 30]}
    search = GridSearchCV(pipeline, grid, cv=ts.Bootstrap(3), n_jobs=2).fit(*reviews)
    assert search.best_score_ > 0.9
    assert isinstance(search.best_params_["select"], ts.IGSelector)
    assert {"房间", "苹果", "屏幕"} <= set(search.best_estimator_[:-1].get_feature_names_out())


def test_with_scikit_learns_vectorizers():
    texts = ["猫 和 狗", "好 猫"]
    assert set(TfidfVectorizer(analyzer=ts.ChineseTokenizer()).fit(texts).vocabulary_) == {"猫", "狗", "好"}
    assert make_pipeline(ts.ChineseTokenizer(), TfidfVectorizer(analyzer=list)).fit_transform(texts).shape == (2, 3)
    with pytest.raises(TypeError, match="analyzer=list"):
        make_pipeline(ts.ChineseTokenizer(), TfidfVectorizer()).fit(texts)


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_a_text_column_in_composites(column):
    frame = pd.DataFrame({"text": ["猫 和 狗", "好 猫"], "price": [1, 2]})
    words = make_pipeline(ts.TextCleaner(), ts.ChineseTokenizer(), ts.TermCounter())
    both = make_union(words, make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(None, (1, 1))))
    table = ColumnTransformer([("t", both, column)], remainder="passthrough")
    assert table.fit_transform(frame).shape == (2, 7)
    assert table.get_feature_names_out()[0].endswith("__好")
