import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import classification_report, precision_recall_curve
from sklearn.naive_bayes import MultinomialNB

import sklearn_textsel as ts


@given(st.integers(0, 999))
def test_eleven_point_precision_equals_the_curve(seed):
    generator = np.random.default_rng(seed)
    truth, scores = generator.random((6, 7)) < 0.3, generator.integers(5, size=(6, 7))
    truth[0, 0] = True
    curves = [precision_recall_curve(t, s)[:2] for t, s in zip(truth, scores, strict=True) if t.any()]
    expected = np.mean([precision[:-1][recall[:-1] >= n / 10].max() for precision, recall in curves for n in range(11)])
    assert ts.eleven_point_precision(truth, scores) == pytest.approx(expected)


@given(st.integers(0, 999))
def test_break_even_is_where_precision_meets_recall(seed):
    generator = np.random.default_rng(seed)
    truth, scores = generator.random((30, 3)) < 0.4, generator.random((30, 3))

    def point(t, s):
        return t[np.argsort(-s)[: t.sum()]].mean()

    assert ts.break_even_point(truth, scores) == pytest.approx(point(truth.ravel(), scores.ravel()))
    assert ts.break_even_point(truth, scores, average="macro") == pytest.approx(
        np.mean([*map(point, truth.T, scores.T)])
    )
    assert ts.break_even_point(truth, np.ones((30, 3))) == pytest.approx(truth.mean())


def test_scorers_match_columns_to_classes():
    model = MultinomialNB().fit(np.eye(3) * 9, list("abc"))
    assert ts.eleven_point_scorer(model, [[0, 5, 9], [0, 5, 9]], ["c", "b"]) == pytest.approx(0.75)
    assert ts.eleven_point_scorer(model, [[0, 5, 9], [0, 5, 9]], ["c", "new"]) == pytest.approx(0.5)
    assert ts.break_even_scorer(model, [[0, 5, 9], [9, 0, 0]], ["c", "b"]) == pytest.approx(0.5)


def test_the_corrected_t_test_is_a_widened_paired_one():
    a, b = np.random.default_rng(0).random((2, 10))
    result = ts.corrected_t_test(a, b, n_train=90, n_test=10)
    assert result.statistic == pytest.approx(stats.ttest_rel(a, b).statistic / np.sqrt(1 + 10 / 9))
    assert result.pvalue == pytest.approx(2 * stats.t.sf(abs(result.statistic), 9))
    assert ts.corrected_t_test(a, a, n_train=90, n_test=10).pvalue == 1


def test_per_class_scores():
    truth, predicted = list("aabbc"), list("abbdc")
    table, report = (
        ts.per_class_scores(truth, predicted),
        classification_report(truth, predicted, output_dict=True, zero_division=0),
    )
    assert table.index.tolist() == list("abcd")
    assert table.to_numpy().tolist() == [list(report[label].values()) for label in "abcd"]
