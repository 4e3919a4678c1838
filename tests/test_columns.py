"""Models of several named columns."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_textsel import TextClassifier, assess, load_model, save_model, suggest


@pytest.fixture(scope="module")
def tickets(new_reviews):
    """The class is the title's topic, except for the app. The body has another topic, so joined columns cannot tell."""

    def make(n, seed):
        generator = np.random.default_rng(seed)
        titles, topics = new_reviews(n, seed, signal=0.8)
        bodies = generator.permutation(new_reviews(n, seed + 1, signal=0.8)[0])
        channels = generator.choice(["App", "电话", "web form"], n)
        X = pd.DataFrame({"title": titles, "body": bodies, "channel": channels, "stars": generator.integers(1, 6, n)})
        return X, np.where(channels == "App", "应用", topics)

    return *make(300, 0), *make(200, 5)


@pytest.fixture(scope="module")
def model(tickets):
    return TextClassifier().fit(*tickets[:2])


@pytest.mark.parametrize("kind", [object, "category", "string"])
@pytest.mark.parametrize("max_terms", [None, 80])
def test_columns_are_kept_apart(tickets, kind, max_terms):
    X, y, test_X, test_y = tickets
    model = TextClassifier(max_terms).fit(X.astype({"channel": kind}), y)
    assert model.score(test_X, test_y) > 0.93
    names = model.pipeline_[:-1].get_feature_names_out()
    assert len(names) == len(set(names)) == (max_terms or len(names))
    assert "channel = app" in names


def test_joined_columns_cannot_tell(tickets):
    X, y, test_X, test_y = tickets
    assert (
        TextClassifier().fit(X.title + X.body + X.channel, y).score(test_X.title + test_X.body + test_X.channel, test_y)
        < 0.8
    )


def test_the_counts_equal_those_of_each_column(model, tickets):
    row, counter = tickets[2][:1].assign(title="房间，房间，魑", body="房间", stars=3), model.pipeline_["count"]
    counts = dict(zip(counter.get_feature_names_out(), counter.transform(row).toarray()[0], strict=True))
    assert [counts[name] for name in ("title: 房间", "body: 房间", "(any): 房间", "stars = 3", "stars = 4")] == [
        2,
        1,
        3,
        1,
        0,
    ]
    # The word and the character, each for its own column and for any.
    assert counts["(unknown terms)"] >= 4


def test_columns_are_found_by_name(model, tickets):
    X = tickets[2]
    expected = model.predict_proba(X)
    assert model.feature_names_in_.tolist() == list(X)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1].assign(id=1, stars=X.stars * 1.0)), expected)
    assert model.answer(X)["predicted"].tolist() == model.predict(X).tolist()
    with pytest.raises(ValueError, match="one column named 'body'"):
        model.predict(X.drop(columns="body"))
    assert not hasattr(TextClassifier().fit(X.title, tickets[3]), "feature_names_in_")


def test_odd_cells(model, tickets):
    X = tickets[2][:4].astype(object)
    X.iloc[0], X.iloc[1, 2], X.iloc[2, 1] = None, "传真", "<html>" + "<div>" * 100_000
    assert model.answer(X)["note"].fillna("").tolist() == ["empty", "", "past a limit", ""]
    assert model.answer(X[:0]).empty


def test_plain_texts_count_as_the_longest_column(reviews):
    texts, y = reviews
    model = TextClassifier().fit(pd.DataFrame({"title": [text[:5] for text in texts], "body": texts}), y)
    assert np.array_equal(model.predict_proba(texts), model.predict_proba(pd.DataFrame({"title": "", "body": texts})))


def test_explain(model, tickets):
    X = tickets[2].query("channel == 'App'")[:1]
    terms = model.explain(X)
    assert terms.equals(model.explain(X.iloc[0].to_dict()))
    assert terms.loc[0, ["class", "column", "term"]].tolist() == ["应用", "channel", "app"]
    assert terms["contribution"].sum() + terms.attrs["intercept"] == pytest.approx(model.decision_function(X).max())


def test_it_saves_pickles_and_clones(model, tickets, tmp_path):
    X, y, test_X, _ = tickets
    expected = model.predict_proba(test_X)
    save_model(model, tmp_path / "model")
    for other in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model)), model.pipeline_):
        assert np.array_equal(other.predict_proba(test_X), expected)
    assert clone(model.pipeline_).fit(X, y).score(*tickets[2:]) > 0.9
    assert GridSearchCV(TextClassifier(), {"max_terms": [2, None]}, cv=2).fit(X, y).best_params_ == {"max_terms": None}


def test_unlabelled_rows_assess_and_suggest(model, tickets):
    X, y, test_X, test_y = tickets
    plain, ours = (TextClassifier().fit(X[:40], y[:40], unlabelled=pool) for pool in (None, X[40:]))
    assert ours.score(test_X, test_y) >= plain.score(test_X, test_y)
    assert assess(TextClassifier(), X, y, cv=2).scores.loc["accuracy", "score"] > 0.85
    assert suggest(model, pd.concat([X.assign(channel="电话"), test_X]), 50).min() >= len(X)


@given(st.data())
@settings(max_examples=30)
def test_any_tiny_table_fits(data):
    cells = st.sampled_from([st.sampled_from(["天", "", "a b", None]), st.integers(0, 2), st.booleans(), st.none()])
    columns = [data.draw(st.lists(data.draw(cells), min_size=30, max_size=30)) for _ in range(2)]
    X = pd.DataFrame(
        {0: ["天", "地"] * 15 if data.draw(st.booleans()) else range(30), "a": columns[0], "b": columns[1]}
    )
    X = X.astype({0: str})
    model = TextClassifier(data.draw(st.sampled_from([None, 1]))).fit(X[:10], [0, 1] * 5, unlabelled=X[10:])
    assert np.isfinite(model.predict_proba(X)).all()


def test_the_command(run, tickets, model, tmp_path):
    X, y, test_X, test_y = tickets
    X.assign(label=y).to_csv(tmp_path / "a.csv", index=False)
    test_X.iloc[:, ::-1].assign(label=test_y).to_excel(tmp_path / "b.xlsx", index=False)
    run("train", tmp_path / "a.csv", "-o", tmp_path / "model", "--no-assess", *(f"--text={name}" for name in X))
    save_model(model, tmp_path / "from-python")
    for path in (tmp_path / "model", tmp_path / "from-python"):
        expected = load_model(path).predict(test_X).tolist()
        for options in ([], [f"--text={name}" for name in X.columns[::-1]]):
            lines = run("predict", path, tmp_path / "b.xlsx", "--json", *options).splitlines()
            assert [json.loads(line)["predicted"] for line in lines] == expected
        assert json.loads(run("evaluate", path, tmp_path / "b.xlsx", "--json"))["accuracy"] > 0.93


def test_the_command_runs_a_column_transformer(run, tickets, tmp_path):
    X, y, test_X, test_y = (
        side.assign(id=1, code=side.channel.map({"App": "01", "电话": "1"}), price=side.stars.where(side.stars > 1) / 2)
        if side.ndim == 2
        else side
        for side in tickets
    )
    branches = [
        ("title", TfidfVectorizer(analyzer="char"), "title"),
        ("categories", OneHotEncoder(), ["code", "stars"]),
        ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), [X.columns.get_loc("price")]),
    ]
    pipeline = make_pipeline(ColumnTransformer(branches), LogisticRegression()).fit(X, y)
    save_model(pipeline, tmp_path / "model")
    test_X.drop(columns=["id", "body"]).assign(label=test_y).to_csv(path := tmp_path / "new.csv", index=False)
    out = pd.read_csv(io.StringIO(run("predict", tmp_path / "model", path)))
    assert out["predicted"].tolist() == pipeline.predict(test_X).tolist()
    assert out["probability"].to_numpy() == pytest.approx(pipeline.predict_proba(test_X).max(axis=1), abs=1e-4)
    facts = json.loads(run("evaluate", tmp_path / "model", path, "--json", "--report", tmp_path / "page.html"))
    assert facts["accuracy"] == pytest.approx(pipeline.score(test_X, test_y))
    assert len(run("suggest", tmp_path / "model", path, "--json").splitlines()) == 0
    test_X.drop(columns="stars").to_csv(path, index=False)
    assert "no column 'stars'" in run("predict", tmp_path / "model", path, status=1)


@pytest.mark.parametrize("shift", [-(10**8), 10**8])
def test_columns_out_of_range_are_refused(model, tickets, shift):
    counter = clone(model.pipeline_["count"]).set_params(kept=model.pipeline_["count"].kept + shift)
    for call in (lambda: counter.terms_, lambda: counter.transform(tickets[0])):
        with pytest.raises((ValueError, IndexError)):
            call()


def test_copies_that_a_category_tells_apart_are_not_suspect(tickets):
    X, y = tickets[:2]
    X, y = pd.concat([X, X.assign(channel="App")]), np.array([*y, *["应用"] * len(y)])
    y[len(y) // 2 + (y == "应用").argmax()] = "手机"
    suspects = assess(TextClassifier(), X, y, cv="internal").suspects(30)
    assert (suspects["label"] != suspects["suggested"]).is_monotonic_decreasing
    assert len(y) // 2 + (y == "应用").argmax() in suspects["row"][:15].tolist()
