"""Blank labels, too many classes, singleton classes, constant labels and rows of weight 0."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import sklearn_textsel as ts
from sklearn_textsel.evaluation import SingletonClassWarning
from sklearn_textsel.targets import MAX_CLASS_COUNT, check_classes

FUNCTIONS = {
    "fit": lambda texts, y: ts.TextClassifier().fit(texts, y),
    "score": lambda texts, y: ts.TextClassifier().fit(texts[:30], y[:30]).score(texts, y),
    "assess": lambda texts, y: ts.assess(ts.TextClassifier(), texts, y, cv=2),
    "assess_internal": lambda texts, y: ts.assess(ts.TextClassifier(), texts, y, cv="internal"),
    "assess_prefit": lambda texts, y: ts.assess(ts.TextClassifier().fit(texts[:9], y[:9]), texts, y, cv="prefit"),
    "compare_selectors": lambda texts, y: ts.compare_selectors(texts, y, selectors="ig", k=5, cv=2),
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("label", ["", " ", "\u3000\t"], ids=repr)
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_blank_label_raises(reviews, function, label, container):
    texts, y = reviews
    with pytest.raises(ValueError, match=r"blank label .* unlabelled="):
        FUNCTIONS[function](texts, container([*y[:-1], label]))


@pytest.mark.parametrize("function", ["fit", "score", "assess"])
def test_blank_label_in_a_list_raises(reviews, function):
    texts, y = reviews
    with pytest.raises(ValueError, match="blank label ''"):
        FUNCTIONS[function](texts, [*([label] for label in y[:-1]), [y[-1], ""]])


@pytest.mark.filterwarnings("error")
def test_rows_of_weight_zero_are_not_training_rows(reviews):
    texts, y = reviews
    model = ts.TextClassifier().fit(texts, [*y[:120], *[""] * 120], sample_weight=[1] * 120 + [0] * 120)
    np.testing.assert_array_equal(model.fingerprints_, ts.TextClassifier().fit(texts[:120], y[:120]).fingerprints_)
    ts.assess(model, texts[120:], y[120:], cv="prefit")
    assert ts.suggest(model, texts, 10).min() >= 120
    with pytest.warns(UserWarning, match="trained on 120 of these 240"):
        ts.assess(model, texts, y, cv="prefit")


@pytest.mark.parametrize("function", ["assess", "assess_internal", "compare_selectors"])
@pytest.mark.parametrize("copy_count", [1, 3])
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_singleton_class_is_named_in_one_warning(reviews, function, copy_count, is_multilabel):
    texts, y = [*reviews[0], *["一本关于历史的好书"] * copy_count], [*reviews[1], *["图书"] * copy_count]
    with pytest.warns(SingletonClassWarning, match=r"1 class with only one distinct text: \['图书'\]") as caught:
        FUNCTIONS[function](texts, pd.get_dummies(y, dtype=int) if is_multilabel else y)
    assert [warning.filename for warning in caught if warning.category is SingletonClassWarning] == [__file__]


@pytest.mark.filterwarnings("error::sklearn_textsel.evaluation.SingletonClassWarning")
def test_class_of_two_texts_is_scored_without_a_warning(reviews):
    assessment = FUNCTIONS["assess"]([*reviews[0], "一本历史书", "小说很好看"], [*reviews[1], "图书", "图书"])
    assert assessment.scores.loc["accuracy", "score"] > 0.6


@pytest.mark.parametrize("scorer", [ts.eleven_point_scorer, ts.break_even_scorer])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(5, random_state=0),
        make_pipeline(KNeighborsClassifier(1)),
        MultiOutputClassifier(DecisionTreeClassifier()),
    ],
    ids=["forest", "pipeline", "multi_output"],
)
def test_perfect_model_with_constant_labels_scores_one(scorer, model):
    X = np.eye(2).repeat(20, axis=0)
    y = np.column_stack([X, np.ones(40), np.zeros(40)]).astype(int)
    assert scorer(model.fit(X, y), X, y) == 1


def test_class_limit_is_inclusive():
    check_classes(range(MAX_CLASS_COUNT))
    with pytest.raises(ValueError, match="10,001 classes, and the limit is 10,000"):
        check_classes(range(MAX_CLASS_COUNT + 1))


CLASS_LIMIT_SCRIPT = """
import resource

import psutil
from sklearn_textsel import TextClassifier, assess, compare_selectors, fit_partitions

texts = [f"第{index}条新闻" for index in range(40_000)]
model = TextClassifier().fit(texts[:10], [0, 1] * 5)
# One dense matrix of rows by classes would take 1.6 GB as bytes.
limit = psutil.Process().memory_info().vms + 2**30
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for call in (
    lambda: TextClassifier().fit(texts, texts),
    lambda: TextClassifier().fit(texts, [[text] for text in texts]),
    lambda: fit_partitions(TextClassifier(), lambda: [(texts, texts)]),
    lambda: assess(TextClassifier(), texts, texts),
    lambda: assess(model, texts, texts, cv="prefit"),
    lambda: compare_selectors(texts, texts),
):
    try:
        call()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_too_many_classes_raise_within_memory_and_time_limits():
    command, environment = [sys.executable, "-c", CLASS_LIMIT_SCRIPT], os.environ | {"PYTHONUTF8": "1"}
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment, check=False)
    assert result.stdout.count("40,000 classes, and the limit is 10,000") == 6, result.stderr


def test_class_limit_applies_to_the_sum_of_the_partitions(monkeypatch):
    monkeypatch.setattr("sklearn_textsel.streaming._batches._BATCH_DOCUMENTS", 4000)
    labels = list(range(12_000))
    with pytest.raises(ValueError, match="12,000 classes"):
        ts.fit_partitions(ts.TextClassifier(), lambda: [(list(map(str, labels)), labels)])
