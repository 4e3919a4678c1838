import io
import json
import os
import re
import sys
import zipfile
from datetime import datetime, timedelta, timezone
from pathlib import PurePath
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

import sklearn_textsel as ts
from sklearn_textsel.persistence._plain import NotPlainError


def counting(*steps):
    return make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), *steps)


MODELS = [
    ts.TextClassifier(),
    counting(ts.MISelector(20, combine="round_robin"), ts.BM25Weighter(), ts.WeightedKNNClassifier()),
    counting(ts.ComplementarySelector(20), ts.SupervisedWeighter(), ts.LLSFClassifier()),
    counting(SelectKBest(ts.score_func("ig")), ts.TfidfWeighter(), ts.NBSVMClassifier()),
    counting(SelectKBest(chi2), CalibratedClassifierCV(LinearSVC(), cv=2)),
    *map(counting, [RandomForestClassifier(3), GradientBoostingClassifier(n_estimators=2), SGDClassifier(), SVC()]),
    *map(counting, [KNeighborsClassifier(), OneVsRestClassifier(LogisticRegression())]),
    make_pipeline(
        ts.HTMLStripper("nav"),
        ts.TextCleaner(patterns={"a": "b"}),
        TfidfVectorizer(analyzer=ts.ChineseTokenizer()),
        ComplementNB(),
    ),
    make_pipeline(ts.ChineseTokenizer(segmenter=list), TfidfVectorizer(analyzer=list), ComplementNB()),
    make_sampling_pipeline(
        ts.NoiseFilter(), ts.TextOverSampler(), ts.ChineseTokenizer(), ts.TermCounter(), SMOTE(), LinearSVC()
    ),
    GridSearchCV(
        counting(ts.IGSelector(), LinearSVC()), {"igselector__k": [5, 9]}, cv=ts.HoldOut(), scoring="f1_macro"
    ),
    RandomizedSearchCV(
        counting(ts.IGSelector(), LinearSVC()),
        {
            "igselector": [ts.DFSelector(), ts.MISelector()],
            "igselector__k": stats.randint(5, 9),
            "linearsvc__C": stats.loguniform(0.1, 10),
        },
        n_iter=2,
        cv=2,
        scoring=ts.eleven_point_scorer,
    ),
]


@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
def test_round_trip(model, reviews, tmp_path):
    ts.save_model(model.fit(*reviews), tmp_path / "model")
    loaded = ts.load_model(tmp_path / "model")
    assert type(loaded) is type(model)
    assert_array_equal(loaded.predict(reviews[0]), model.predict(reviews[0]))


def test_the_file_carries_its_word_lists(tmp_path):
    (words := tmp_path / "words.txt").write_text("云原生数据", encoding="utf-8")
    (stop := tmp_path / "stop.txt").write_text("喜欢", encoding="utf-8")
    ts.save_model(ts.ChineseTokenizer(user_dict=words, stop_words=stop).fit([]), tmp_path / "model")
    words.unlink()
    stop.unlink()
    assert ts.load_model(tmp_path / "model")("喜欢云原生数据") == ["云原生数据"]


def test_an_unsavable_step_is_refused_and_nothing_is_lost(tmp_path):
    (path := tmp_path / "model").write_text("earlier")
    with pytest.raises(ValueError, match=r"step 'functiontransformer'.*untrusted"):
        ts.save_model(make_pipeline(FunctionTransformer(lambda X: X), ts.ChineseTokenizer()), path)
    assert (path.read_text(), os.listdir(tmp_path)) == ("earlier", ["model"])


def test_further_types_need_trust_at_both_ends(tmp_path):
    ts.save_model(FunctionTransformer(json.dumps), tmp_path / "model", trusted=["json.dumps"])
    with pytest.raises(ValueError, match=r"untrusted types: json\.dumps"):
        ts.load_model(tmp_path / "model")
    assert ts.load_model(tmp_path / "model", trusted=["json.dumps"]).transform([1]) == "[1]"


@pytest.fixture
def saved(tmp_path):
    ts.save_model(ts.TermCounter().fit([["好", "书"]]), tmp_path / "model")
    return tmp_path / "model"


def edit(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members[member]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {member: members[member].replace(old, new)}).items():
            archive.writestr(name, content)


def test_our_types_are_stored_without_their_modules(saved):
    with zipfile.ZipFile(saved) as archive:
        assert b"sklearn_textsel." not in archive.read("schema.json")


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        ("textsel.json", b'"format": 3', b'"format": 9', "format version 9.*Upgrade"),
        ("schema.json", b"TermCounter", b"save_model", "no storable type 'save_model'"),
        ("schema.json", b"TermCounter", b"map_values", "no storable type 'map_values'"),
        ("schema.json", b'"min_df"', b'"max_df"', "unknown fields"),
        ("schema.json", b'"sklearn_textsel"', b'"elsewhere"', r"untrusted types: elsewhere\.TermCounter"),
    ],
)
def test_files_that_must_not_load(saved, member, old, new, message):
    edit(saved, member, old, new)
    with pytest.raises(ValueError, match=message):
        ts.load_model(saved)


def test_damage_is_noticed_or_harmless(saved):
    whole = saved.read_bytes()
    for position in np.linspace(0, len(whole) - 1, 40, dtype=int):
        for damaged in (whole[:position], whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]):
            saved.write_bytes(damaged)
            try:
                outcome = list(ts.load_model(saved).terms_)
            except ValueError as error:
                outcome = str(error)
            assert outcome == ["书", "好"] or "is damaged" in outcome


@pytest.fixture
def round_trip(tmp_path):
    def save_and_load(value, **options):
        ts.save_model(value, tmp_path / "model", **options)
        return ts.load_model(tmp_path / "model", **options)

    return save_and_load


@pytest.mark.parametrize(
    "weights", [{False: 1, True: 5}, {np.False_: 1, np.True_: 5}, {1: 2, "1": 3, None: 4, (1, 2): 5, 1.5: 6}], ids=str
)
def test_keys_of_any_type_stay_whole(round_trip, weights):
    for loaded in round_trip([ts.NBSVMClassifier(class_weight=weights), LinearSVC(class_weight=weights)]):
        assert loaded.class_weight == weights
        assert list(map(type, loaded.class_weight)) == list(map(type, weights))


@pytest.mark.parametrize("patterns", [[re.compile("ad", re.IGNORECASE)], {re.compile("ad", re.IGNORECASE): " "}])
def test_compiled_patterns(round_trip, patterns):
    assert round_trip(ts.TextCleaner(patterns=patterns)).transform(["好AD书"]) == ["好 书"]


def test_distributions(round_trip):
    loaded = round_trip(stats.loguniform(0.1, b=10))
    assert_array_equal(loaded.rvs(3, random_state=0), stats.loguniform(0.1, 10).rvs(3, random_state=0))


def test_metadata_requests_and_output_settings(round_trip):
    with config_context(enable_metadata_routing=True):
        selector = ts.DFSelector(1).set_fit_request(sample_weight="importance").set_output(transform="pandas")
        pipeline = round_trip(make_pipeline(selector, LinearSVC().set_fit_request(sample_weight=False)))
        pipeline.fit([[1, 0], [0, 1]], [0, 1], importance=[1, 5])
    assert pipeline[0].transform([[1, 0]]).columns.tolist() == ["x1"]


def test_saving_changes_nothing_and_keeps_shared_parts_shared(round_trip):
    counter = ts.TermCounter().fit([["好"]])
    given = [counter, {1: counter}]
    first, second = round_trip(given)
    assert first is second[1]
    assert given == [counter, {1: counter}]


@pytest.mark.parametrize("module", ["pathlib", "pathlib._local"])
@pytest.mark.parametrize("kind", ["PosixPath", "WindowsPath"])
def test_a_path_from_another_system_or_python(tmp_path, module, kind):
    (words := tmp_path / "words.txt").write_text("云原生数据", encoding="utf-8")
    ts.save_model(ts.ChineseTokenizer(user_dict=words).fit([]), path := tmp_path / "model")
    written = f'"__class__": "{type(words).__name__}", "__module__": "{type(words).__module__}"'
    edit(path, "schema.json", written.encode(), f'"__class__": "{kind}", "__module__": "{module}"'.encode())
    loaded = ts.load_model(path)
    assert loaded("云原生数据") == ["云原生数据"]
    assert isinstance(loaded.user_dict, PurePath)
    assert loaded.user_dict.name == "words.txt"
    ts.save_model(loaded, path)


def test_a_file_describes_itself(tmp_path):
    options = {"text_columns": ["标题", "正文"], "label_columns": "类别", "scores": {"accuracy": np.float32(0.5)}}
    ts.save_model(ts.TextClassifier(), tmp_path / "model", **options)
    info = ts.model_info(tmp_path / "model")
    assert info.items() >= (options | {"label_columns": ["类别"], "format": 3, "model": "TextClassifier"}).items()
    assert abs(datetime.fromisoformat(info["created"]) - datetime.now(timezone.utc)) < timedelta(minutes=10)


def test_a_replaced_stemmer_is_noticed(saved):
    edit(saved, "textsel.json", b'"PyStemmer": "3.1.0"', b'"PyStemmer": "2.2.0.3"')
    with pytest.warns(UserWarning, match="pip install PyStemmer==2.2.0.3"):
        ts.load_model(saved)


def spoiled_arrays(content, name):
    """Yield copies of a stored array that are too short or that hold an index out of range."""
    if name.endswith(".npz"):
        matrix = sparse.load_npz(io.BytesIO(content))
        versions = [matrix[:, :-1], matrix[:-1], matrix.copy()] if matrix.nnz else []
        for version in versions[2:]:
            version.indices[0] = 10**8
    else:
        array = np.load(io.BytesIO(content))
        # The checksums of the training texts are the only uint32 array, and may be any number.
        versions = [array[..., :-1]] if array.ndim and array.size and array.dtype != np.uint32 else []
        if array.dtype.kind == "i" and array.size:
            versions.append(array + 10**8)
    for version in versions:
        (sparse.save_npz if sparse.issparse(version) else np.save)(stream := io.BytesIO(), version)
        yield stream.getvalue()


@pytest.mark.parametrize("model", [*MODELS[:3], counting(ts.TfidfWeighter(), ts.NBSVMClassifier())], ids=range(4))
def test_arrays_that_disagree_are_refused(model, reviews, tmp_path):
    ts.save_model(clone(model).fit(*reviews), original := tmp_path / "original")
    with zipfile.ZipFile(original) as archive:
        arrays = {name: archive.read(name) for name in archive.namelist() if name.endswith((".npy", ".npz"))}
    assert len(arrays) > 8
    for name, content in arrays.items():
        for spoiled in spoiled_arrays(content, name):
            (path := tmp_path / "spoiled").write_bytes(original.read_bytes())
            edit(path, name, content, spoiled)
            with pytest.raises(ValueError, match="is damaged"):
                ts.load_model(path)


@pytest.mark.parametrize("form", ["texts", "numbers", "several labels", "table"])
def test_a_text_classifiers_file_needs_no_skops_and_skops_reads_it(form, reviews, tmp_path, monkeypatch):
    texts, y = reviews
    X = pd.DataFrame({"body": texts, "channel": "app"}) if form == "table" else texts
    y = {"numbers": [len(text) % 2 for text in texts], "several labels": [{own, y[0]} for own in y]}.get(form, y)
    model = ts.TextClassifier(np.int64(50), stop_words=["的"], user_dict={"早餐": 9}).fit(X, y)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "skops.io", None)
        ts.save_model(model, path := tmp_path / "model")
        quick = ts.load_model(path)
    monkeypatch.setattr("sklearn_textsel.persistence._archive.read_plain", Mock(side_effect=NotPlainError))
    slow = ts.load_model(path)
    assert [(type(own), own) for own in quick.get_params().values()] == [
        (type(own), own) for own in slow.get_params().values()
    ]
    assert np.array_equal(quick.predict_proba(X), slow.predict_proba(X))
    assert quick.classes_.dtype == slow.classes_.dtype
