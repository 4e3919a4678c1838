"""Learning from unlabelled texts."""

import io
import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict, cross_val_score, cross_validate

from sklearn_textsel import TextClassifier, load_model, save_model
from sklearn_textsel.auto._pool import similar_rows
from sklearn_textsel.numerics import leave_one_out_scores

N_TOPICS = 4


def make_texts(n, seed, topics=range(N_TOPICS), first=0x4E00, most_labels=1):
    """Make up texts from so many characters that a few labels cannot show most of them."""
    generator = random.Random(seed)
    labels = [generator.sample(list(topics), generator.randint(1, most_labels)) for _ in range(n)]

    def character(topic):
        block = topic + 1 if generator.random() < 0.6 else 0
        return chr(first + 300 * block + generator.randrange(300))

    texts = ["".join(character(topic) for topic in own for _ in range(10)) for own in labels]
    return texts, labels if most_labels > 1 else [topic for (topic,) in labels]


@pytest.fixture(scope="module")
def data():
    return *make_texts(40, 0), make_texts(1500, 1)[0], *make_texts(1000, 2)


@pytest.fixture(scope="module")
def model(data):
    return TextClassifier().fit(*data[:2], unlabelled=data[2])


@given(st.integers(0, 1000), st.integers(1, 20))
@settings(max_examples=20)
def test_leave_one_out_scores_equal_a_loop(seed, n_classes):
    generator = np.random.default_rng(seed)
    X = sparse.random(12, 9, 0.4, "csr", np.float32, seed)
    memberships = generator.dirichlet(np.ones(n_classes), 12).astype(np.float32)
    dense, scores = X.toarray(), leave_one_out_scores(X, memberships, 0.1)
    masses = dense.sum(axis=1) @ memberships
    for row in range(12):
        totals = np.delete(dense, row, 0).T @ np.delete(memberships, row, 0) + 0.1 * masses / masses.mean()
        expected = dense[row] @ np.log(totals / totals.sum(axis=0))
        # The scores leave out what all classes share, and their logarithm is approximate.
        assert np.ptp(scores[row] - expected) <= 0.06 * dense[row].sum() + 1e-4


def test_a_few_labels_go_much_further(data, model):
    texts, y, _, test_texts, test_y = data
    gain = model.score(test_texts, test_y) - TextClassifier().fit(texts, y).score(test_texts, test_y)
    assert gain > 0.2
    assert model.n_unlabelled_ == 1500
    assert model.unlabelled_gain_ == pytest.approx(gain, abs=0.15)


def test_real_reviews_lose_nothing_and_stay_calibrated(real_reviews):
    # Their classes are sentiments, and guessed labels drift towards topics.
    from sklearn_textsel.cli._demo import demo_corpus

    corpus, (test_texts, test_y) = demo_corpus(), real_reviews
    rest = np.flatnonzero(np.arange(len(corpus.texts)) % 17)
    gains, gaps = [], []
    for seed in range(3):
        rows = np.random.default_rng(seed).permutation(rest)[:3000]
        texts, y = [corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows[:100]]
        plain, model = (TextClassifier().fit(texts[:100], y, unlabelled=pool) for pool in (None, texts[100:]))
        gains.append(model.score(test_texts, test_y) - plain.score(test_texts, test_y))
        gaps.append(model.predict_proba(test_texts).max(axis=1).mean() - model.score(test_texts, test_y))
    assert np.mean(gains) > -0.005
    assert abs(np.mean(gaps)) < 0.06


def test_several_labels():
    (texts, y), (pool, _), (test_texts, test_y) = (make_texts(n, n, most_labels=2) for n in (60, 1500, 500))
    truth = [[topic in own for topic in range(N_TOPICS)] for own in test_y]
    plain, model = (TextClassifier().fit(texts, y, unlabelled=own) for own in (None, pool))
    without, ours = (f1_score(truth, own.predict(test_texts), average="macro") for own in (plain, model))
    assert ours > without + 0.1


def test_it_explains_saves_and_pickles(data, model, tmp_path):
    text = data[3][0]
    terms = model.explain(text)
    assert terms["contribution"].sum() + terms.attrs["intercept"] == pytest.approx(
        model.decision_function([text]).max()
    )
    save_model(model, tmp_path / "model")
    for other in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.allclose(other.predict_proba(data[3]), model.pipeline_.predict_proba(data[3]), rtol=1e-12, atol=0)
        assert (other.n_unlabelled_, other.unlabelled_gain_) == (model.n_unlabelled_, model.unlabelled_gain_)


def test_max_terms(data):
    texts, y, pool, test_texts, test_y = data
    plain, model = (TextClassifier(600).fit(texts, y, unlabelled=own) for own in (None, pool))
    assert len(model.pipeline_["count"].terms_) == 600
    assert model.score(test_texts, test_y) > plain.score(test_texts, test_y) + 0.15


@pytest.mark.parametrize(
    "pool",
    [[], ["", None, " "] * 20, ["同一句话"] * 500, make_texts(800, 3, first=0x7000)[0], make_texts(40, 0)[0] * 5],
    ids=["none", "empty", "one text", "another corpus", "the labelled texts"],
)
def test_useless_texts_leave_the_model_as_it_was(data, pool):
    texts, y, _, test_texts, _ = data
    plain, model = (TextClassifier().fit(texts, y, unlabelled=own) for own in (None, pool))
    assert (model.n_unlabelled_, model.unlabelled_gain_) == (0, 0)
    assert np.array_equal(model.predict_proba(test_texts), plain.predict_proba(test_texts))


def test_classes_without_labels_do_no_harm(data):
    texts, y, _, test_texts, test_y = data
    plain, model = (TextClassifier().fit(texts, y, unlabelled=own) for own in (None, make_texts(2000, 4, range(8))[0]))
    assert model.score(test_texts, test_y) > plain.score(test_texts, test_y)


def test_other_class_shares_do_no_harm(data):
    (pool, _), (test_texts, test_y) = (make_texts(1500, seed, [0] * 15 + [1, 2, 3]) for seed in (5, 6))
    plain, model = (TextClassifier().fit(*data[:2], unlabelled=own) for own in (None, pool))
    without, ours = (f1_score(test_y, own.predict(test_texts), average="macro") for own in (plain, model))
    assert ours > without


def test_copies_count_once(data, model):
    copies = [text + "！" * (number % 3) for number in range(100) for text in data[2][:20]]
    assert TextClassifier().fit(*data[:2], unlabelled=data[2] + copies).n_unlabelled_ == model.n_unlabelled_


def test_only_rows_of_another_kind_are_left_out():
    own, other = (sparse.random(n, 40, 0.3, "csr", np.float32, n) for n in (1100, 1000))
    X = sparse.block_diag([own, other], "csr")
    assert len(similar_rows(X[:1100], 100)) == 1000
    rows = similar_rows(X, 100)
    assert rows.max() < 1100
    assert len(rows) > 800


def test_random_labels_score_at_chance(data):
    texts, _ = make_texts(600, 7)
    y = np.random.default_rng(0).integers(N_TOPICS, size=600)
    # The pool even holds the labelled texts.
    pool = {"unlabelled": data[2] + texts}
    probabilities = cross_val_predict(TextClassifier(), texts, y, cv=3, params=pool, method="predict_proba")
    assert np.mean(probabilities.argmax(axis=1) == y) == pytest.approx(1 / N_TOPICS, abs=0.06)
    assert probabilities.max(axis=1).mean() < 0.4


def test_held_out_labels_do_not_reach_their_fold(data):
    from sklearn_textsel.auto._readers import TextReader
    from sklearn_textsel.auto._scoring import score_fold
    from sklearn_textsel.auto._search import search
    from sklearn_textsel.auto._unlabelled import with_unlabelled
    from sklearn_textsel.auto.members import members_of
    from sklearn_textsel.preprocessing import text_steps
    from sklearn_textsel.targets import encode_labels
    from sklearn_textsel.utils import Threads

    texts, y, pool = data[:3]
    reader = TextReader(text_steps())
    (recipe, _), C = search(reader.cut(texts), encode_labels(y), [], Threads())
    recipe = with_unlabelled(recipe, reader.cut(texts + pool))
    scores = []
    for labels in map(encode_labels, (y, y[:30] + [(label + 1) % N_TOPICS for label in y[30:]])):
        fold = recipe.fold(labels, np.arange(30), np.arange(30, 40))
        scores.append(score_fold(fold, [(member, C) for member in members_of(recipe.block_names)]).scores)
    assert len(scores[0]) == 5
    assert np.array_equal(*scores)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda texts: pd.DataFrame({"text": texts})])
def test_cross_validation(data, form):
    texts, y, pool = data[:3]
    folds = StratifiedKFold(2)
    scores = cross_val_score(TextClassifier(), texts, y, cv=folds, params={"unlabelled": form(pool)})
    by_hand = [
        TextClassifier()
        .fit(*(np.array(side)[train] for side in data[:2]), unlabelled=pool)
        .score(*(np.array(side)[test] for side in data[:2]))
        for train, test in folds.split(texts, y)
    ]
    assert scores.tolist() == by_hand


def test_a_pool_as_long_as_x():
    (texts, y), (pool, _) = make_texts(200, 8), make_texts(200, 9)

    def n_used(unlabelled):
        results = cross_validate(
            TextClassifier(), texts, y, cv=2, params={"unlabelled": unlabelled}, return_estimator=True
        )
        return [model.n_unlabelled_ for model in results["estimator"]]

    assert n_used(lambda: pool) == [200, 200]
    assert min(n_used(pool)) >= 100


@pytest.mark.parametrize("is_routed", [False, True])
def test_grid_search(data, model, is_routed):
    with sklearn.config_context(enable_metadata_routing=is_routed):
        estimator = TextClassifier().set_fit_request(unlabelled=True) if is_routed else TextClassifier()
        search = GridSearchCV(estimator, {"max_terms": [10, None]}, cv=2).fit(*data[:2], unlabelled=data[2])
    assert np.array_equal(search.predict_proba(data[3]), model.predict_proba(data[3]))


@pytest.mark.parametrize(
    ("pool", "message"),
    [
        ("一句话", "unlabelled: Expected a collection"),
        (["好", 3], "unlabelled: Row 1 is int"),
        (iter([]), "nothing left"),
        ([*map(str, range(30)), "<html>" + "<div>" * 100_000], "Row 30 of unlabelled"),
    ],
    ids=range(4),
)
def test_bad_input(data, pool, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextClassifier().fit(*data[:2], unlabelled=pool)


@given(st.data())
@settings(max_examples=40)
def test_any_tiny_input_fits(data):
    text = st.text("天地人和 ab，", max_size=6)
    texts = ["天", "地", *data.draw(st.lists(text, max_size=10))]
    label = st.sets(st.integers(0, 2)) if (is_multilabel := data.draw(st.booleans())) else st.integers(0, 2)
    y = [*([{0}, {1}] if is_multilabel else [0, 1]), *(data.draw(label) for _ in texts[2:])]
    pool = data.draw(st.lists(text, min_size=25, max_size=40, unique=True))
    model = TextClassifier(data.draw(st.sampled_from([None, 2]))).fit(texts, y, unlabelled=pool)
    assert np.isfinite(model.predict_proba(pool)).all()


class Stream(io.StringIO):
    is_terminal = False

    def isatty(self):
        return self.is_terminal


@pytest.mark.parametrize(
    ("verbose", "is_terminal", "is_long", "is_in_search", "is_shown"),
    [
        ("auto", True, True, False, True),
        ("auto", True, False, False, False),
        ("auto", False, True, False, False),
        ("auto", True, True, True, False),
        (False, True, True, False, False),
        (True, False, False, False, True),
    ],
)
def test_progress(data, monkeypatch, verbose, is_terminal, is_long, is_in_search, is_shown):
    stream = Stream()
    stream.is_terminal = is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr("sklearn_textsel.utils._progress._PATIENCE", 0 if is_long else 1000)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    model = TextClassifier(verbose=verbose)
    (GridSearchCV(model, {}, cv=2) if is_in_search else model).fit(*data[:2], unlabelled=data[2][:100])
    assert "14/14" in stream.getvalue() if is_shown else not stream.getvalue()


def test_the_command(data, model, run, tmp_path):
    texts, y, pool, test_texts, _ = data
    pd.DataFrame({"正文": texts + pool[:500], "类别": [*map(str, y), *[""] * 500]}).to_csv(
        tmp_path / "a.csv", index=False
    )
    more = pd.DataFrame({"来源": "网站", "正文": pool[500:]})
    more.to_csv(tmp_path / "b.tsv", index=False, sep="\t", encoding="gb18030")
    output = tmp_path / "model"
    facts = json.loads(run("train", tmp_path / "a.csv", "--unlabelled", tmp_path / "b.tsv", "-o", output, "--json"))
    assert facts["unlabelled"] == {"given": 1500, "used": 1500, "f1_macro_gain": pytest.approx(model.unlabelled_gain_)}
    assert "Used 1,500 of the 1,500 unlabelled texts" in run.err
    assert "left out" not in run.err
    assert facts["accuracy"] > 0.9
    assert np.array_equal(load_model(output).predict_proba(test_texts), model.predict_proba(test_texts))
    assert "would change" in run("train", tmp_path / "a.csv", "--unlabelled", output, "-o", output, status=1)
