"""`fit`, `fit_partitions` and `count_terms` read every form of `y` alike."""

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from made_up import make_reviews
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import sklearn_textsel as ts
from sklearn_textsel.numerics import ProblemGroup

# Sorted by class, so that no batch has all the classes.
TEXTS, NAMES = map(
    list, zip(*sorted(zip(*make_reviews(240, signal=0.6), strict=True), key=lambda row: row[1]), strict=True)
)
CODES = np.unique(NAMES, return_inverse=True)[1]
FLAGS = np.column_stack([CODES == 0, CODES < 2, CODES == 2]).astype(int)
INDEX_LISTS = [np.flatnonzero(row).tolist() for row in FLAGS]
SPARSE_FLAGS = FLAGS * [1, 1, 0] + np.outer(CODES == 0, [0, 0, 1])

# For each form: the target, the expected classes, and the expected 0/1 matrix or class codes.
FORMS = {
    "strings": (NAMES, sorted(set(NAMES)), CODES),
    "integers": (10 * CODES, [0, 10, 20], CODES),
    "booleans": (CODES == 0, [False, True], (CODES == 0).astype(int)),
    "string lists": ([["abc"[index] for index in row] for row in INDEX_LISTS], list("abc"), FLAGS),
    "integer lists": ([[(2, 10, 30)[index] for index in row] for row in INDEX_LISTS], [2, 10, 30], FLAGS),
    "integer sets": (list(map(set, INDEX_LISTS)), [0, 1, 2], FLAGS),
    "integer lists that start like flags": (INDEX_LISTS, [0, 1, 2], FLAGS),
    "flag tuples": (list(map(tuple, FLAGS.tolist())), [0, 1, 2], FLAGS),
    "flag lists": (FLAGS.tolist(), [0, 1, 2], FLAGS),
    "flag lists with zero rows": (SPARSE_FLAGS.tolist(), [0, 1, 2], SPARSE_FLAGS),
    "boolean lists": (FLAGS.astype(bool).tolist(), [0, 1, 2], FLAGS),
    "flag arrays": (pd.Series(list(FLAGS)), [0, 1, 2], FLAGS),
    "matrix": (FLAGS, [0, 1, 2], FLAGS),
    "sparse matrix": (sparse.csr_matrix(FLAGS), [0, 1, 2], FLAGS),
    "frame": (pd.DataFrame(FLAGS, columns=list("zab")), list("zab"), FLAGS),
}
ROW_FORMS = [name for name, (y, _, _) in FORMS.items() if getattr(y, "ndim", 1) == 1]


@pytest.fixture(autouse=True)
def _use_small_batches(monkeypatch):
    monkeypatch.setattr("sklearn_textsel.streaming._batches._BATCH_DOCUMENTS", 40)
    with dask.config.set(scheduler="sync"):
        yield


def create_data(y, container):
    if container == "function":
        return lambda: ((TEXTS[start : start + 40], y[start : start + 40]) for start in range(0, 240, 40))
    if container == "bag":
        return dask.bag.from_sequence(zip(TEXTS, y, strict=True), npartitions=6)
    return dask.dataframe.from_pandas(pd.DataFrame({"text": TEXTS, "label": list(y)}), npartitions=6)


@pytest.mark.parametrize(
    ("form", "container"),
    [*((form, "function") for form in FORMS), *((form, name) for form in ROW_FORMS for name in ("bag", "frame"))],
)
def test_fit_partitions_agrees_with_fit(form, container):
    y, classes, target = FORMS[form]
    expected = ts.TextClassifier().fit(TEXTS, y)
    actual = ts.fit_partitions(ts.TextClassifier(), create_data(y, container))
    assert actual.classes_.tolist() == expected.classes_.tolist() == classes
    assert actual.pipeline_[-1].always_labelled_ == expected.pipeline_[-1].always_labelled_
    assert np.mean(actual.predict(TEXTS) == (target if target.ndim == 2 else np.array(classes)[target])) > 0.98
    assert np.abs(actual.predict_proba(TEXTS) - expected.predict_proba(TEXTS)).mean() < 0.03


@pytest.mark.parametrize("container", ["function", "frame"])
@pytest.mark.parametrize("form", [form for form in ROW_FORMS if "start like flags" not in form])
def test_count_terms_agrees_with_a_direct_count(form, container):
    y, classes, target = FORMS[form]
    data = create_data(y, container)
    table = ts.count_terms(data() if container == "function" else data)
    indicator = target if target.ndim == 2 else np.eye(len(classes))[target]
    presence = ts.TermCounter().fit_transform(ts.ChineseTokenizer().transform(TEXTS)).sign().toarray()
    assert table.classes.tolist() == classes
    assert table.classes.dtype != object
    assert_array_equal(table.class_sizes, indicator.sum(axis=0))
    assert_allclose(table.counts.toarray(), indicator.T @ presence)


def test_count_terms_rejects_batches_that_disagree_about_flags():
    with pytest.raises(ValueError, match="pass them as sets"):
        ts.count_terms(create_data(INDEX_LISTS, "function")())


def test_fit_partitions_rejects_batches_with_other_columns():
    frame = FORMS["frame"][0]
    batches = [(TEXTS[:120], frame[:120]), (TEXTS[120:], frame[120:][list("abz")])]
    with pytest.raises(ValueError, match="same columns"):
        ts.fit_partitions(ts.TextClassifier(), lambda: batches)


@pytest.mark.parametrize(("form", "copy_count"), [("strings", 1), ("strings", 3), ("matrix", 3)])
def test_calibration_and_solver_use_one_intercept_scaling(monkeypatch, form, copy_count):
    scalings, solve = set(), ProblemGroup.solve

    def record_scaling(self, X, C, scales, tolerance, max_epochs, intercept_scaling, *arguments):
        scalings.add(intercept_scaling)
        return solve(self, X, C, scales, tolerance, max_epochs, intercept_scaling, *arguments)

    monkeypatch.setattr(ProblemGroup, "solve", record_scaling)
    batches = [
        ([f"{text} w{copy}x{row}" for row, text in enumerate(TEXTS)], FORMS[form][0]) for copy in range(copy_count)
    ]
    ts.fit_partitions(ts.TextClassifier(), lambda: batches)
    assert len(scalings) == 1
