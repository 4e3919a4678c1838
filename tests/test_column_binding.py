"""The columns that a model was fitted on are the only ones that it reads from a DataFrame."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts
from sklearn_textsel.auto import Predictor
from sklearn_textsel.text import JoinedCells

METHODS = {
    "predict": lambda model, X, y: model.predict(X),
    "predict_proba": lambda model, X, y: model.predict_proba(X),
    "decision_function": lambda model, X, y: model.decision_function(X),
    "answer": lambda model, X, y: model.answer(X, top=2).to_csv(),
    "score": lambda model, X, y: model.score(X, y),
    "explain": lambda model, X, y: model.explain(X[1:2]).to_csv(),
    "explain_mapping": lambda model, X, y: model.explain(X.iloc[1].to_dict()).to_csv(),
    "assess_prefit": lambda model, X, y: ts.assess(model, X, y, cv="prefit").suspects().to_csv(),
    "assess_folds": lambda model, X, y: ts.assess(model, X, y, cv=2).suspects().to_csv(),
    "assess_internal": lambda model, X, y: ts.assess(model, X, y, cv="internal").suspects().to_csv(),
    "suggest": lambda model, X, y: ts.suggest(model, X, 20),
    "suggest_labelled": lambda model, X, y: ts.suggest(model, ["房间", "苹果"], 2, labelled=X),
}


@pytest.fixture(scope="module")
def create_frame(new_reviews):
    def create_labelled_frame(row_count, seed):
        texts, y = new_reviews(row_count, seed)
        texts = ["", "房间", *texts[2:]]
        other_texts = np.roll(new_reviews(row_count, seed + 10, signal=0.9)[0], 1)
        return pd.DataFrame({"other": other_texts, "text": texts, "title": [text[:2] for text in texts]}), y

    return create_labelled_frame


@pytest.fixture(scope="module", params=[["text"], ["title", "text"]], ids=["one_column", "two_columns"])
def columns(request):
    return request.param


@pytest.fixture(scope="module")
def model(create_frame, columns):
    X, y = create_frame(150, 0)
    return ts.TextClassifier().fit(X[columns], y)


@pytest.mark.parametrize("method", METHODS)
def test_other_columns_are_ignored(model, columns, create_frame, method):
    X, y = create_frame(90, 1)
    assert_array_equal(METHODS[method](model, X, y), METHODS[method](model, X[columns], y))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("names", [["other"], ["other", "title"], ["title", "text", "text"]], ids=str)
def test_missing_or_duplicate_column_raises(model, create_frame, method, names):
    X, y = create_frame(90, 1)
    if method == "explain_mapping":
        names = [name for name in names if name != "text"]
    with pytest.raises(ValueError, match=r"needs one column named '(text|title)'"):
        METHODS[method](model, X[names], y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("has_encoder", [False, True])
def test_one_column_model_equals_model_fitted_on_a_list(create_frame, has_encoder):
    (X, y), (test_X, _) = create_frame(150, 0), create_frame(90, 1)
    encoder = make_pipeline(TfidfVectorizer(analyzer="char"), TruncatedSVD(6, random_state=0))
    template = ts.TextClassifier(max_terms=3, encoder=encoder) if has_encoder else ts.TextClassifier()
    model = clone(template).fit(X[["text"]][:60], y[:60], unlabelled=X[60:])
    list_model = clone(template).fit(X.text[:60].tolist(), y[:60], unlabelled=X.text[60:].tolist())
    assert (model.encoder_ is not None) == has_encoder
    for texts in (test_X, test_X.text.tolist(), test_X.text.to_numpy(), test_X.text.rename("other")):
        assert_array_equal(model.predict_proba(texts), list_model.predict_proba(test_X.text.tolist()))


def test_unlabelled_without_the_column_raises(create_frame, columns):
    X, y = create_frame(90, 0)
    with pytest.raises(ValueError, match="unlabelled: The table needs one column named"):
        ts.TextClassifier().fit(X[columns], y, unlabelled=X[["other"]])


def test_names_are_saved_and_pickled_and_reset_by_fit(model, columns, create_frame, tmp_path):
    X, y = create_frame(90, 1)
    ts.save_model(model, tmp_path / "model")
    search = GridSearchCV(clone(model), {}, cv=2).fit(X[columns], y)
    for restored in (ts.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model)), search):
        assert restored.feature_names_in_.tolist() == Predictor(restored).columns == columns
    for unnamed in (X.text, pd.DataFrame(X.text.tolist())):
        assert not hasattr(pickle.loads(pickle.dumps(model)).fit(unnamed, y), "feature_names_in_")


def test_joined_cells_replace_a_single_column(create_frame):
    X, y = create_frame(90, 0)
    model = ts.TextClassifier().fit(X[["text"]], y)
    rows = [JoinedCells.of(["苹果", "房间"]), "屏幕"]
    assert Predictor(model).predict(rows).probabilities == pytest.approx(model.predict_proba(["苹果\n\n房间", "屏幕"]))


def test_version_2_model_has_no_column_and_warns_when_it_joins_columns():
    model = ts.load_model(Path(__file__).parent / "stored" / "version-2-binary.textsel")
    assert model.text_column_ is None
    with pytest.warns(UserWarning, match=r"columns \['a', 'b'\] are joined") as caught:
        actual = model.predict_proba(pd.DataFrame({"a": ["房间"], "b": ["苹果"]}))
    assert caught[-1].filename == __file__
    assert_array_equal(actual, model.predict_proba(["房间\n\n苹果"]))


def test_models_of_different_columns_can_be_compared(create_frame):
    (X, y), (test_X, test_y) = create_frame(150, 0), create_frame(90, 1)
    new, old = (ts.TextClassifier().fit(X[[name]], y) for name in ("text", "title"))
    assessment = ts.assess(new, test_X, test_y, cv="prefit")
    for other in (old, ts.assess(old, test_X, test_y, cv="prefit")):
        scores = assessment.compare(other).scores.loc["accuracy"]
        assert scores["new"] == pytest.approx(new.score(test_X.text, test_y))
        assert scores["old"] == pytest.approx(old.score(test_X.title, test_y))


def test_fitted_column_transformer_keeps_its_column_indices_in_assess(create_frame):
    X, y = create_frame(90, 0)
    model = make_pipeline(ColumnTransformer([("text", TfidfVectorizer(analyzer="char"), 1)]), LogisticRegression())
    expected = ts.assess(clone(model), X, y, cv=[(range(60), range(60, 90))]).scores["score"]
    assert ts.assess(model.fit(X, y), X, y, cv=[(range(60), range(60, 90))]).scores["score"].equals(expected)


def test_command_reads_the_column_of_a_model_saved_from_python(run, model, create_frame, tmp_path):
    X = create_frame(90, 1)[0][1:].rename(columns={"other": "content"})
    ts.save_model(model, tmp_path / "model")
    X.to_csv(tmp_path / "new.csv", index=False)
    lines = run("predict", tmp_path / "model", tmp_path / "new.csv", "--json").splitlines()
    assert [json.loads(line)["predicted"] for line in lines] == model.answer(X)["predicted"].tolist()
