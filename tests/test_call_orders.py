"""No input and no order of calls crashes a kernel or leaves half a fit."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts
from sklearn_textsel.auto import BlendedLinearClassifier

# Each estimator, with a parameter that applies without a new fit, its good values and a bad one.
ESTIMATORS = [
    (ts.ChiSquareSelector(3, combine="round_robin"), "k", [1, 3, "all"], -1),
    (ts.ComplementarySelector(3), "k", [1, 3], 0),
    (ts.TermStrengthSelector(3, related="cosine"), "k", [1, 3], "none"),
    (ts.SupervisedWeighter(), "tf", ["log", "raw"], 7),
    (ts.BM25Weighter(), "k1", [0, 1.2], -1),
    (ts.WeightedKNNClassifier(), "n_neighbors", [1, 30, 999], 0),
    (ts.LLSFClassifier(), "threshold", [0.5], None),
    (ts.NBSVMClassifier(), "C", [1.0], None),
    (BlendedLinearClassifier(), "C", [1.0], None),
    (ts.TextClassifier(), "n_jobs", [None], None),
]
WIDTHS = st.sampled_from([4, 9, 300])


def data(estimator, width):
    X = sparse.random(24, width, 0.5, "csr", random_state=width)
    if isinstance(estimator, ts.TextClassifier):
        X = [" ".join(f"w{column}" for column in row.indices) for row in X]
    return X, [row % min(width - 2, 6) for row in range(24)]


def output(estimator, width):
    X, _ = data(estimator, width)
    return estimator.transform(X).toarray() if hasattr(estimator, "transform") else estimator.decision_function(X)


class Calls(RuleBasedStateMachine):
    """After any calls, an estimator answers as a new one does after only the last fit that worked."""

    def __init__(self, estimator, parameter, good_values, bad_value):
        super().__init__()
        self.estimator, self.width, self.is_usable = clone(estimator), None, True
        self.parameter, self.good_values, self.bad_value = parameter, good_values, bad_value
        self.takes_texts = isinstance(estimator, ts.TextClassifier)

    @rule(width=WIDTHS)
    def fit(self, width):
        if self.is_usable:
            self.estimator.fit(*data(self.estimator, width))
            self.width = width
        else:
            self.fail_to_fit(*data(self.estimator, width))

    @rule(width=WIDTHS, fault=st.sampled_from(["missing label", "one class", "too few labels", "bad row"]))
    def fit_on_bad_data(self, width, fault):
        X, y = data(self.estimator, width)
        if fault == "bad row" or not self.estimator.__sklearn_tags__().target_tags.required:
            X = [*X[1:], None] if self.takes_texts else X * np.nan
        self.fail_to_fit(
            X, {"missing label": [*y[1:], None], "one class": [0] * 24, "too few labels": y[1:]}.get(fault, y)
        )

    def fail_to_fit(self, X, y):
        with pytest.raises((TypeError, ValueError)):
            self.estimator.fit(X, y)
        self.width = self.width if self.takes_texts else None

    @rule(choice=st.integers(0, 3))
    def set_params(self, choice):
        self.is_usable = choice < 3 or self.bad_value is None
        value = self.good_values[choice % len(self.good_values)] if self.is_usable else self.bad_value
        self.estimator.set_params(**{self.parameter: value})

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            ts.save_model(self.estimator, path := Path(folder, "model"))
            self.estimator = ts.load_model(path)

    @rule()
    def pickle_and_unpickle(self):
        self.estimator = pickle.loads(pickle.dumps(self.estimator))

    @rule(width=WIDTHS)
    def predict(self, width):
        if self.width is None or not self.is_usable or not (width == self.width or self.takes_texts):
            with pytest.raises(NotFittedError if self.width is None else ValueError):
                output(self.estimator, width)
        else:
            fresh = clone(self.estimator).fit(*data(self.estimator, self.width))
            assert_allclose(output(self.estimator, width), output(fresh, width), atol=1e-6)

    def teardown(self):
        self.predict(self.width or 4)


@pytest.mark.parametrize("case", ESTIMATORS, ids=lambda case: type(case[0]).__name__)
def test_any_order_of_calls(case):
    run_state_machine_as_test(lambda: Calls(*case), settings=settings(max_examples=15, stateful_step_count=10))


@pytest.mark.parametrize("step", [ts.IGSelector(5), ts.SupervisedWeighter(), "passthrough"], ids=repr)
def test_a_pipeline_whose_refit_fails_is_unfitted(step, reviews, real_reviews):
    pipeline = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), step, ts.WeightedKNNClassifier()).fit(*reviews)
    with pytest.raises(ValueError, match="no label"):
        pipeline.fit(real_reviews[0], [None, *real_reviews[1][1:]])
    with pytest.raises(NotFittedError):
        pipeline.predict(real_reviews[0])


@pytest.mark.parametrize("step", [ts.IGSelector(2), ts.SupervisedWeighter(), ts.BM25Weighter()], ids=repr)
def test_a_refused_batch_loses_no_earlier_one(step):
    X, y = data(step, 9)
    step = clone(step).partial_fit(X, y)
    expected, parameter = output(step, 9), "k" if hasattr(step, "k") else "norm"
    good = step.get_params()[parameter]
    with pytest.raises(ValueError, match=f"{parameter} must"):
        step.set_params(**{parameter: "bad"}).partial_fit(X[:5], y[:5])
    assert step.set_params(**{parameter: good}).table_.n_rows == 24
    assert_allclose(output(step, 9), expected)


def broken_matrices():
    for kind in (sparse.csr_matrix, sparse.csc_matrix):
        for part, place, value in [("indices", 3, 10**8), ("indices", 3, -1), ("indptr", 2, 10**8), ("indptr", 2, -5)]:
            X = kind(data(None, 9)[0])
            getattr(X, part)[place] = value
            yield X


@pytest.mark.parametrize("estimator", [case[0] for case in ESTIMATORS[:-1]], ids=repr)
def test_a_matrix_whose_indices_point_outside_is_refused(estimator):
    good, y = data(estimator, 9)
    fitted = clone(estimator).fit(good, y)
    use = fitted.transform if hasattr(fitted, "transform") else fitted.predict
    for X in broken_matrices():
        for call in (use, lambda X: clone(estimator).fit(X, y), ts.TermClassTable.from_counts):
            with pytest.raises(ValueError, match="sparse matrix"):
                call(X)
        with pytest.raises(ValueError, match="sparse matrix"):
            ts.IGSelector().fit(good, X)


@pytest.mark.parametrize(("part", "value"), [("ids", 10**8), ("ids", -1), ("offsets", 10**8), ("offsets", -1)])
def test_edited_tokens_are_refused(part, value):
    tokens = ts.ChineseTokenizer().transform(["房间干净", "苹果很甜"])
    getattr(tokens, part)[1] = value
    for call in (ts.TermCounter((1, 2), (1, 2)).fit, ts.duplicate_groups, lambda X: ts.TermCounter().fit(X[:2])):
        with pytest.raises(ValueError, match=r"Tokens|offsets"):
            call(tokens)


def test_edited_tables_and_weights_are_refused():
    X, y = data(None, 9)
    table = ts.TermClassTable.from_counts(X, y)
    table.counts.indices[0] = 10**8
    with pytest.raises(ValueError, match="outside"):
        ts.IGSelector().fit_table(table)
    weighter = ts.TfidfWeighter().fit(X)
    weighter.term_weights_ = weighter.term_weights_[:2]
    with pytest.raises(ValueError, match="term_weights_"):
        weighter.transform(X)
