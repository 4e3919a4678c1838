"""Columns, missing values and blank labels in the partitions of a Dask collection."""

import warnings
from pathlib import Path

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from doc_examples import code_blocks
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sklearn_textsel as ts

FORMS = ["frame", "dicts"]


@pytest.fixture(autouse=True)
def synchronous_scheduler():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture
def frame(new_reviews):
    texts, y = new_reviews(90)
    titles = new_reviews(90, 1)[0]
    return pd.DataFrame({"title": titles, "text": texts, "channel": ["app", "web"] * 45, "label": y})


def partition_frame(frame, form):
    """Return three partitions of 30 rows."""
    if form == "dicts":
        return dask.bag.from_sequence(frame.to_dict("records"), partition_size=30)
    data = dask.dataframe.from_pandas(frame, chunksize=30)
    return data["text"] if form == "series" else data


def create_column_transformer():
    return ColumnTransformer(
        [("text", TfidfVectorizer(analyzer="char"), "text"), ("channel", OneHotEncoder(), ["channel"])],
        sparse_threshold=1,
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("columns", [["title"], ["title", "text", "channel"], "column_transformer"], ids=str)
def test_predict_partitions_equals_predict(frame, form, columns):
    if columns == "column_transformer":
        X, model = frame.drop(columns="label"), make_pipeline(create_column_transformer(), LogisticRegression())
    else:
        X, model = frame[columns], ts.TextClassifier()
    model.fit(X, frame.label)
    actual = ts.predict_partitions(model, partition_frame(frame.iloc[:, ::-1], form), method="predict_proba")
    assert_allclose(list(actual.compute()), model.predict_proba(X))


def test_predict_partitions_reads_numbered_columns(frame):
    X = frame[["title", "text"]].set_axis([0, 1], axis=1)
    model = ts.TextClassifier().fit(X, frame.label)
    assert list(ts.predict_partitions(model, partition_frame(X, "frame")).compute()) == model.predict(X).tolist()


def test_transform_partitions_passes_every_column_and_keeps_empty_partitions(frame):
    model, data = create_column_transformer().fit(frame), partition_frame(frame, "frame")
    matrices = dask.compute(*ts.transform_partitions(model, data.map_partitions(lambda part: part[part.index >= 30])))
    assert [matrix.shape[0] for matrix in matrices] == [0, 30, 30]
    assert_allclose(sparse.vstack(matrices).toarray(), model.transform(frame[30:]).toarray())


@pytest.mark.parametrize("form", FORMS)
def test_text_parameter_replaces_only_a_single_column(frame, form):
    data, model = partition_frame(frame, form), ts.TextClassifier().fit(frame[["title"]], frame.label)
    assert list(ts.predict_partitions(model, data, text="text").compute()) == model.predict(frame.text).tolist()
    with pytest.raises(ValueError, match="no column 'title'"):
        ts.predict_partitions(model, partition_frame(frame[["text"]], form)).compute()
    with pytest.raises(ValueError, match=r"reads the columns \['title', 'text'\]"):
        ts.predict_partitions(model.fit(frame[["title", "text"]], frame.label), data, text="text")


def test_fit_partitions_records_the_column_name(frame):
    model = ts.fit_partitions(ts.TextClassifier(), partition_frame(frame, "frame"), text="title")
    assert model.feature_names_in_.tolist() == ["title"]
    assert_allclose(model.predict_proba(frame), model.predict_proba(frame.title))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("function", "column"),
    [
        ("fit", "text"),
        ("fit", "label"),
        ("count", "text"),
        ("count", "label"),
        ("predict", "text"),
        ("transform", "text"),
    ],
)
def test_column_missing_from_one_partition_raises(frame, form, function, column):
    parts = [frame[:30], frame[30:60].rename(columns={column: "other"}), frame[60:]]
    if form == "dicts":
        data = dask.bag.from_sequence([row for part in parts for row in part.to_dict("records")], partition_size=30)
    else:
        data = dask.dataframe.from_delayed(list(map(dask.delayed, parts)), meta=frame[:0], verify_meta=False)
    functions = {
        "fit": lambda: ts.fit_partitions(ts.TextClassifier(), data),
        "count": lambda: ts.count_terms(data),
        "predict": lambda: ts.predict_partitions(ts.TextClassifier().fit(frame.text, frame.label), data).compute(),
        "transform": lambda: dask.compute(*ts.transform_partitions(ts.ChineseTokenizer(), data)),
    }
    with pytest.raises(ValueError, match=rf"[Pp]artition 1(, row 0)? has no column '{column}'"):
        functions[function]()


@pytest.mark.parametrize("form", [*FORMS, "series"])
@pytest.mark.parametrize("model_type", ["plain", "named", "sklearn"])
def test_missing_text_error_gives_partition_and_index(frame, form, model_type):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()) if model_type == "sklearn" else ts.TextClassifier()
    model.fit(frame[["text"]] if model_type == "named" else frame.text, frame.label)
    frame.loc[35, "text"] = None
    location = "In partition 1, row 5" + ("" if form == "dicts" else r" \(index 35\)")
    with pytest.raises(TypeError, match=f"{location} is missing"):
        ts.predict_partitions(model, partition_frame(frame, form)).compute()


def test_other_row_errors_give_the_partition(frame):
    model = ts.TextClassifier().fit(frame.text, frame.label)
    frame.loc[65, "text"] = "<html>" + "<div>" * 100_000
    with pytest.raises(ValueError, match=r"In partition 2, row 5 \(index 65\)"):
        ts.predict_partitions(model, partition_frame(frame, "frame")).compute()
    frame.loc[35, "text"] = None
    with pytest.raises(TypeError, match="Partition 1, batch 0: Row 5 is missing"):
        ts.count_terms(partition_frame(frame, "frame"))


@pytest.mark.parametrize("form", [*FORMS, "function"])
def test_fit_partitions_counts_rows_with_a_missing_label(frame, form):
    frame.loc[[0, 1, *range(60, 90)], "label"] = None
    data = (lambda: [(frame.text, frame.label)]) if form == "function" else partition_frame(frame, form)
    with pytest.warns(UserWarning, match="32 of 90 rows have a missing label") as caught:
        ts.fit_partitions(ts.TextClassifier(), data)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("label", ["", " \u3000", ["酒店", ""], ["酒店", None], [np.nan]], ids=repr)
@pytest.mark.parametrize("function", [ts.count_terms, lambda data: ts.fit_partitions(ts.TextClassifier(), data)])
def test_blank_label_in_one_partition_raises(frame, function, label):
    pairs = [*zip(frame.text, frame.label, strict=True), ("房间", label)]
    with pytest.raises(ValueError, match=r"blank label .* unlabelled="):
        function(dask.bag.from_sequence(pairs, npartitions=3))


def test_documented_example_keeps_na_classes_and_quoted_line_breaks(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame["label"] = frame.label.map({"酒店": "None", "水果": "NA", "手机": "01"})
    frame["text"] = ['第一行\n"第二行",NA\n' + text for text in frame.text]
    frame.loc[0, "text"], frame.loc[80:, "label"] = "null", ""
    frame.to_csv("reviews.csv", index=False)
    namespace = {"__name__": "__main__"}
    for _, code in code_blocks(Path(__file__).parent.parent / "docs/how-to/scale.md")[:2]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            exec(code.replace("chunksize=100_000", "chunksize=10"), namespace)
        assert sum("10 of 90 rows have a missing label" in str(warning.message) for warning in caught) == 1
        assert namespace["model"].classes_.tolist() == ["01", "NA", "None"]
    assert namespace["labels"].tolist() == namespace["model"].predict(frame.text).tolist()
