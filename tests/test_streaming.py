import os
import time

import dask.bag
import dask.dataframe
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pyarrow import parquet
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sklearn_textsel as ts


def in_memory(selector, texts, y, counter=None):
    return make_pipeline(ts.ChineseTokenizer(), counter or ts.TermCounter(), clone(selector)).fit(texts, y)


def names(pipeline):
    return pipeline.get_feature_names_out().tolist()


def batches(texts, y):
    yield [], []
    for first in range(0, len(texts), 70):
        yield texts[first : first + 70], y[first : first + 70]
    yield [""], y[:1]


@pytest.mark.parametrize(
    "selector", [ts.IGSelector(99), ts.MISelector(99), ts.DFSelector(99), ts.TermStrengthSelector(99)], ids=repr
)
@pytest.mark.parametrize("counter", [ts.TermCounter(), ts.TermCounter((1, 2), (1, 2), min_df=3)], ids=repr)
def test_a_stream_equals_memory(real_reviews, selector, counter):
    texts, y = real_reviews
    streamed, whole = (
        ts.select_terms(batches(texts, y), selector, counter=counter),
        in_memory(selector, [*texts, ""], y + y[:1], counter),
    )
    assert names(streamed) == names(whole)
    assert (streamed.transform(texts) != whole.transform(texts)).nnz == 0


def test_lists_of_labels_in_a_stream(reviews):
    texts, y = reviews
    lists = [[] if row < 80 else [label, "早" if row < 150 else "晚"] for row, label in enumerate(y)]
    table = ts.count_terms(batches(texts, lists))
    Y = [[name in carried for name in table.classes] for carried in [*lists, []]]
    selector = ts.ChiSquareSelector(9).fit_table(table)
    assert_array_equal(selector.scores_, in_memory(selector, [*texts, ""], Y)[-1].scores_)
    assert names(selector) == names(in_memory(selector, [*texts, ""], Y))


def test_errors():
    with pytest.raises(TypeError, match="Batch 1: Row 0 is missing"):
        ts.count_terms([(["好"], [0]), ([None], [1])])
    with pytest.raises(ValueError, match="cannot learn from a stream"):
        ts.select_terms([], ts.ComplementarySelector())


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("form", ["pairs", "dicts", "frame"])
def test_dask_equals_memory(client, real_reviews, form):
    texts, y = real_reviews
    frame = pd.DataFrame({"text": texts, "label": y})
    if form == "frame":
        data = dask.dataframe.from_pandas(frame, npartitions=9)
        data = data.map_partitions(lambda part: part[part.index >= 200])  # The first partition is left empty.
    else:
        items = frame.to_dict("records") if form == "dicts" else list(zip(texts, y, strict=True))
        data = dask.bag.from_sequence(items[200:], npartitions=9)
    texts, y = texts[200:], y[200:]
    selected, whole = ts.select_terms(data, ts.ChiSquareSelector(99)), in_memory(ts.ChiSquareSelector(99), texts, y)
    assert names(selected) == names(whole)
    assert (sparse.vstack(dask.compute(*ts.transform_partitions(selected, data))) != whole.transform(texts)).nnz == 0
    model = make_pipeline(selected, LinearSVC()).fit(texts, y)
    assert list(ts.predict_partitions(model, data).compute()) == model.predict(texts).tolist()


def test_searches_run_on_the_dask_backend(client, reviews):
    def scores(n_jobs):
        pipeline = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), ts.IGSelector(), LinearSVC(random_state=0))
        search = GridSearchCV(pipeline, {"igselector__k": [5, 20]}, cv=2, n_jobs=n_jobs).fit(*reviews)
        comparison = ts.compare_selectors(*reviews, selectors=["ig", "df"], k=5, cv=2, n_jobs=n_jobs)
        return [*search.cv_results_["mean_test_score"], *comparison.results["score"]]

    with joblib.parallel_config(backend="dask"):
        on_dask = scores(-1)
    assert on_dask == scores(1)


def test_a_worker_dies_midway(client, real_reviews, tmp_path):
    texts, y = real_reviews
    flag = str(tmp_path / "killed")

    def die_once(rows):
        if len(os.listdir(tmp_path)) >= 5 and not os.path.exists(flag):
            open(flag, "x").close()
            os._exit(1)
        open(f"{flag}-{time.time_ns()}", "w").close()
        return [(texts[row], y[row]) for row in rows]

    data = dask.bag.from_sequence(np.arange(len(y)).tolist(), npartitions=12).map_partitions(die_once)
    assert names(ts.select_terms(data, ts.IGSelector(99))) == names(in_memory(ts.IGSelector(99), texts, y))
    assert os.path.exists(flag)


def test_lists_of_labels_in_a_dask_frame(reviews, tmp_path):
    frame = pd.DataFrame(
        {"text": reviews[0], "label": [[label, "好"][: 1 + row % 2] for row, label in enumerate(reviews[1])]}
    )
    frame.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True)
    for data in (dask.dataframe.from_pandas(frame, npartitions=2), dask.dataframe.read_json(path)):
        table = ts.count_terms(data)
        assert (table.multilabel, table.classes.tolist()) == (True, ["好", "手机", "水果", "酒店"])
        assert table.class_sizes.tolist() == [120, 80, 80, 80]


@pytest.mark.parametrize(("numbered", "method"), [(False, "predict"), (True, "predict"), (False, "predict_proba")])
def test_predictions_can_be_written_as_parquet(reviews, tmp_path, numbered, method):
    texts, y = reviews
    model = ts.TextClassifier().fit(texts, np.unique(y, return_inverse=True)[1] if numbered else y)
    frame = dask.dataframe.from_pandas(pd.DataFrame({"text": texts}), npartitions=2)
    frame.assign(p=ts.predict_partitions(model, frame, method=method)).to_parquet(tmp_path)
    assert parquet.read_table(tmp_path)["p"].to_pylist() == getattr(model, method)(texts).tolist()
