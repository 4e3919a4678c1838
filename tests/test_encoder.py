"""The blend of terms and vectors, with a stand-in encoder. tests/real_encoders has the tests that need torch."""

import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference_logits import compute_encoder_contributions
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize
from sklearn.utils.class_weight import compute_sample_weight

import sklearn_textsel as ts
from sklearn_textsel.auto.members._vectors import Examples, logistic, ridge, whitened_centroids
from sklearn_textsel.embedding import _cache, _language, _sources
from sklearn_textsel.embedding._windows import spread

TOPICS = ["hotel", "fruit", "phone", "train"]
_generator = random.Random(0)
# Each topic has so many words that most words of a new text were never seen with a label.
WORDS = {topic: ["".join(_generator.choices("bcdfghjklmnpqrstvwxz", k=5)) for _ in range(500)] for topic in TOPICS}
TOPIC_OF = {word: topic for topic, words in WORDS.items() for word in words}
ENCODED = []


def random_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)


class Thesaurus(TransformerMixin, BaseEstimator):
    """Knows which words belong together, as a pretrained encoder does. With no `meaning`, it gives only noise."""

    def __init__(self, meaning=0.17):
        self.meaning = meaning

    def fit(self, X, y=None):
        assert y is None
        return self

    def transform(self, X):
        ENCODED.extend(X)
        # A topic's own name says as much as ten of its words.
        X = [" ".join(WORDS[text][:10]) if text in WORDS else text for text in X]
        known = (
            [self.meaning * random_vector(TOPIC_OF[word]) for word in text.split() if word in TOPIC_OF] for text in X
        )
        return np.array([5 + random_vector(f"={text}") + sum(own) for text, own in zip(X, known, strict=True)])


def make_texts(n, seed=0, topics=TOPICS):
    """A third of the texts also hold a common word of their topic, which the terms can learn."""
    generator, y = random.Random(seed), [topics[row % len(topics)] for row in range(n)]
    words = (generator.choices(WORDS[own], k=3) + WORDS[own][:1] * 2 * (row % 3 == 0) for row, own in enumerate(y))
    return list(map(" ".join, words)), np.array(y)


def make_labelled_twice(n, seed=0):
    (first, y), (second, other) = make_texts(n, seed), make_texts(n, seed + 100, TOPICS[:3])
    return [f"{a} {b}" for a, b in zip(first, second, strict=True)], [
        sorted({*own}) for own in zip(y, other, strict=True)
    ]


TEXTS, Y = make_texts(160)
NEW, NEW_Y = make_texts(400, 1)


@pytest.fixture(scope="module")
def model():
    return ts.TextClassifier(encoder=Thesaurus()).fit(TEXTS, Y)


@pytest.fixture(scope="module", params=["binary", "classes", "labels", "table"])
def each_kind(request):
    """A model of each kind of target and input, and new texts for it."""
    X, y = {"binary": make_texts(160, 0, TOPICS[:2]), "labels": make_labelled_twice(160)}.get(request.param, (TEXTS, Y))
    new = NEW[:20]
    if request.param == "table":
        X, new = (pd.DataFrame({"body": own, "stars": np.arange(len(own)) % 5}) for own in (X, new))
    fitted = ts.TextClassifier(encoder=Thesaurus()).fit(X, y)
    assert fitted.encoder_share_ > 0
    return fitted, new


def test_the_blend_beats_the_terms_and_the_vectors_alone(model):
    terms = ts.TextClassifier().fit(TEXTS, Y)
    vectors = LogisticRegression(max_iter=1000).fit(Thesaurus().transform(TEXTS), Y)
    assert model.score(NEW, NEW_Y) > terms.score(NEW, NEW_Y) + 0.15
    assert model.score(NEW, NEW_Y) > vectors.score(Thesaurus().transform(NEW), NEW_Y)
    assert_array_equal(model.pipeline_.predict_proba(NEW), terms.pipeline_.predict_proba(NEW))
    assert abs(model.predict_proba(NEW).max(axis=1).mean() - model.score(NEW, NEW_Y)) < 0.05


@pytest.mark.parametrize("encoder", [Thesaurus(0), FunctionTransformer(lambda X: np.ones((len(X), 3)))])
@pytest.mark.parametrize("seed", range(3))
def test_an_encoder_that_does_not_help_gets_no_share(encoder, seed):
    texts, y = make_texts(120, seed)
    model = ts.TextClassifier(encoder=encoder).fit(texts, y)
    assert (model.encoder_, model.encoder_share_) == (None, 0)
    assert_array_equal(model.predict_proba(NEW), ts.TextClassifier().fit(texts, y).predict_proba(NEW))


def test_random_labels_score_at_chance():
    y = np.random.default_rng(0).permutation(Y)
    assessment = ts.assess(ts.TextClassifier(encoder=Thesaurus()), TEXTS, y, cv="internal", unlabelled=NEW)
    assert assessment.scores.loc["accuracy", "score"] < 0.35


def test_several_labels():
    (texts, y), (new, truth) = make_labelled_twice(200), make_labelled_twice(300, 1)
    truth = [[topic in own for topic in sorted(TOPICS)] for own in truth]
    plain, blended = (ts.TextClassifier(encoder=own).fit(texts, y, unlabelled=NEW) for own in (None, Thesaurus()))
    assert (
        f1_score(truth, blended.predict(new), average="macro")
        > f1_score(truth, plain.predict(new), average="macro") + 0.03
    )


def test_settled_texts_skip_the_encoder():
    model = ts.TextClassifier(encoder=Thesaurus()).fit(*make_texts(400))
    ENCODED.clear()
    probabilities, encoded = model.predict_proba(NEW), list(ENCODED)
    is_settled = ~np.isin(NEW, encoded)
    assert 0.3 < is_settled.mean() < 1
    assert_allclose(probabilities[is_settled], model.pipeline_.predict_proba(NEW)[is_settled])

    accuracy = model.score(NEW, NEW_Y)
    ENCODED.clear()
    assert model.set_params(encode_all=True).score(NEW, NEW_Y) <= accuracy + 0.01
    assert ENCODED == NEW


def test_contributions_add_up(each_kind):
    model, new = each_kind
    logits, weights = model.decision_function(new), set()
    for row in range(len(new)):
        for place, label in enumerate(model.classes_):
            terms = model.explain(new[row] if isinstance(new, list) else new.iloc[row], label)
            expected = logits[row, place] if logits.ndim == 2 else (2 * place - 1) * logits[row]
            assert terms.contribution.sum() + terms.attrs["intercept"] == pytest.approx(expected, abs=1e-4)
            ((weight, contribution),) = terms.loc[terms.term == "(encoder)", ["weight", "contribution"]].to_numpy()
            assert bool(weight) == bool(contribution)
            if weight:
                sign, column = (1, place) if logits.ndim == 2 else (2 * place - 1, 0)
                expected_sums = sign * np.array(compute_encoder_contributions(model, new[row : row + 1]))[:, 0, column]
                assert [terms.contribution.sum() - contribution, contribution] == pytest.approx(expected_sums, abs=1e-4)
            weights.add(weight)
    assert 1 in weights


def test_the_encoder_explains_a_text_of_new_words(model):
    text = " ".join([word for word in WORDS["fruit"] if word not in " ".join(TEXTS)][:6])
    assert model.explain(text).iloc[0][["class", "term"]].tolist() == ["fruit", "(encoder)"]
    assert model.answer([text]).predicted[0] == "fruit"


def test_every_way_to_ask_agrees(each_kind, tmp_path):
    model, new = each_kind
    expected = model.predict_proba(new)
    assert_allclose(np.vstack([model.predict_proba(new[row : row + 1]) for row in range(20)]), expected, atol=1e-5)
    assert_allclose(model.answer(new).probability, expected.max(axis=1))
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(new), expected)
    trusted = [f"{__name__}.Thesaurus"]
    ts.save_model(model, tmp_path / "model", trusted=trusted)
    assert_allclose(ts.load_model(tmp_path / "model", trusted=trusted).predict_proba(new), expected)


def test_empty_and_strange_texts_are_not_trusted(model):
    far = ts.TextClassifier(encoder=Thesaurus()).fit(TEXTS, Y)
    far.encoder_ = FunctionTransformer(lambda X: 30 * Thesaurus().transform(X))
    answers = far.answer(["", "<p> </p>", "魑魅"])
    assert answers.note.tolist() == ["empty", "no known term", "no known term"]
    assert far.predict_proba(["", "魑魅"]).max() < 0.3
    assert model.predict(iter(NEW[:3])).tolist() == model.predict(NEW[:3]).tolist()
    assert model.predict_proba([]).shape == (0, 4)


def test_the_encoder_reads_clean_text(model):
    ENCODED.clear()
    model.predict(["<p>ａｂｃ <script>x</script>魑魅</p>"])
    assert [text.split() for text in ENCODED] == [["abc", "魑魅"]]


def test_class_names_help_and_empty_names_do_no_harm():
    def accuracy(names):
        renamed = np.vectorize(dict(zip(TOPICS, names, strict=True)).get)
        models = (
            ts.TextClassifier(encoder=Thesaurus(), encode_all=True).fit(texts, renamed(y))
            for texts, y in (make_texts(24, seed) for seed in range(8))
        )
        return np.mean([own.score(NEW, renamed(NEW_Y)) for own in models])

    ENCODED.clear()
    numbered = accuracy([1, 0, 2, 3])
    assert accuracy(["1", "0", "2", "3"]) == numbered
    assert not {"0", "1"} & set(ENCODED)
    assert accuracy(["b", "a", "c", "d"]) > numbered - 0.02
    assert accuracy(TOPICS) > numbered


def test_only_the_unlabelled_texts_that_pay_are_encoded():
    texts, y = make_texts(40)
    # With one topic word in each text, the terms learn nothing from these, and the encoder stays in use.
    unlabelled = [f"{word} q{row}" for row, word in enumerate(random.Random(0).choices(list(TOPIC_OF), k=6000))]
    ENCODED.clear()
    model = ts.TextClassifier(encoder=Thesaurus(0.3)).fit(texts, y, unlabelled=unlabelled)
    # The sample starts at 500 texts, and doubles until it no longer helps.
    assert len(set(ENCODED) & set(unlabelled)) == max(500, 2 * model.n_unlabelled_) < 6000
    assert model.score(NEW, NEW_Y) >= ts.TextClassifier(encoder=Thesaurus(0.3)).fit(texts, y).score(NEW, NEW_Y) - 0.01


def test_assess_suggest_and_search(model):
    for cv in (None, "internal"):
        accuracy = ts.assess(model, TEXTS, Y, cv=cv).scores.loc["accuracy", "score"]
        assert accuracy == pytest.approx(model.score(NEW, NEW_Y), abs=0.08)
    chosen = ts.suggest(model, NEW, 20)
    assert model.predict_proba(NEW)[chosen].max(axis=1).mean() < 0.7
    search = GridSearchCV(ts.TextClassifier(encoder=Thesaurus()), {"encoder__meaning": [0, 0.5]}, cv=2).fit(TEXTS, Y)
    assert search.best_params_ == {"encoder__meaning": 0.5}


def test_a_transformer_that_learns_is_fitted_as_a_copy(reviews):
    encoder = make_pipeline(TfidfVectorizer(analyzer="char"), TruncatedSVD(8, random_state=0))
    assert ts.TextClassifier(encoder=encoder).fit(*reviews).score(*reviews) > 0.9
    assert not hasattr(encoder[0], "vocabulary_")


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", *TEXTS[:9]]), st.integers(0, 7), st.integers(0, 2)), min_size=1, max_size=9
    ),
    st.booleans(),
)
def test_any_tiny_corpus_gives_probabilities(rows, is_multilabel):
    texts, codes, weights = zip((TEXTS[0], 1, 1), (TEXTS[1], 2, 1), *rows, strict=True)
    y = np.array(codes)[:, np.newaxis] >> np.arange(3) & 1 if is_multilabel else np.array(TOPICS * 2)[list(codes)]
    model = ts.TextClassifier(encoder=Thesaurus(3)).fit(texts, y, sample_weight=weights, unlabelled=NEW[:30])
    probabilities = model.predict_proba(["", *NEW[:5]])
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (3, "must be a name, a folder"),
        (Thesaurus, "must be a name, a folder"),
        (TfidfVectorizer(), "sparse matrix"),
        (FunctionTransformer(), "each text a row of some numbers"),
        (FunctionTransformer(lambda X: np.ones((2, 2))), r"shape \(2, 2\)"),
        (FunctionTransformer(lambda X: np.full((len(X), 2), np.nan)), f"not finite for the text '{TEXTS[0]}"),
    ],
)
def test_a_bad_encoder_is_named(encoder, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.TextClassifier(encoder=encoder).fit(TEXTS, Y)


@pytest.mark.parametrize("n_texts", [12, 60])
def test_the_members_against_their_definitions(n_texts):
    generator = np.random.default_rng(0)
    vectors, codes = generator.normal(size=(n_texts, 20)).astype(np.float32) / 4, np.arange(n_texts) % 4 % 3
    truth, penalty = np.eye(3, dtype=np.float32)[codes], min(1 + n_texts / 20, 3)
    examples = Examples(vectors, truth, np.ones(n_texts, np.float32), False)

    expected = Ridge(penalty).fit(vectors, truth, compute_sample_weight("balanced", codes))
    assert_allclose(np.vstack(ridge(examples)), np.vstack([expected.coef_.T, expected.intercept_ - 1 / 3]), atol=1e-5)

    means = np.array([vectors[codes == code].mean(axis=0) for code in range(3)])
    inverse = np.linalg.inv(sum(np.outer(own, own) for own in vectors - means[codes]) + penalty * np.eye(20))
    directions = [inverse @ mean / np.sqrt(mean @ inverse @ mean) for mean in means]
    assert_allclose(whitened_centroids(examples)[0].T, directions, atol=1e-5)

    # The second class has no example.
    coef, intercepts = logistic(examples._replace(truth=np.insert(truth, 1, 0, axis=1)))
    expected = (
        LogisticRegression(C=30, tol=0.0025, class_weight="balanced").fit(vectors, codes).decision_function(vectors)
    )
    assert_allclose(vectors @ coef + intercepts, np.insert(expected, 1, 0, axis=1), atol=0.01)


def test_logistic_regression_converges_with_many_classes():
    generator, codes = np.random.default_rng(0), np.arange(2000) % 200
    vectors = normalize(generator.normal(size=(200, 64))[codes] + generator.normal(size=(2000, 64))).astype(np.float32)
    coef, intercepts = logistic(Examples(vectors, np.eye(200, dtype=np.float32)[codes], np.ones(2000), False))
    exact = LogisticRegression(C=30, tol=1e-7, max_iter=500).fit(vectors, codes)
    assert np.linalg.norm(coef - exact.coef_.T) < 0.1 * np.linalg.norm(exact.coef_)
    assert np.mean((vectors @ coef + intercepts).argmax(axis=1) == exact.predict(vectors)) > 0.99


@given(st.integers(0, 3000), st.integers(1, 200), st.integers(2, 6))
def test_windows_reach_both_ends_and_never_overlap(length, size, max_parts):
    ranges = spread(length, size, max_parts)
    read = [place for start, stop in ranges for place in range(start, stop)]
    assert (ranges[0][0], ranges[-1][1]) == (0, length)
    assert len(read) == len(set(read)) == min(length, size * max_parts)
    assert max(stop - start for start, stop in ranges) <= size


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["iPhone 15 Pro 发布", "房間很乾淨", "", "123"], _language.CHINESE_ENCODER),
        (["What is my balance?", "Set a timer", "👍"], _language.ENGLISH_ENCODER),
        (["房间很干净", "The room was clean"], _language.MULTILINGUAL_ENCODER),
        (["Das Zimmer war sauber", "La habitación no es grande"], _language.MULTILINGUAL_ENCODER),
        (["部屋はきれいでした"], _language.MULTILINGUAL_ENCODER),
        ([], _language.MULTILINGUAL_ENCODER),
    ],
)
def test_auto_follows_the_language(texts, expected):
    assert _language.encoder_for(texts) == expected


def test_the_cache_is_bounded_in_memory_and_whole_in_a_file(monkeypatch, tmp_path):
    monkeypatch.setattr(_cache, "_MAX_BYTES", 40)
    keys = _cache.keys_of([*"abcdefgh", "\ud800"], b"settings")
    for path, n_kept in (("", 5), (tmp_path / "vectors", 9)):
        monkeypatch.setenv("TEXTSEL_VECTOR_CACHE", str(path))
        _cache.remember({key: np.full(2, place, np.float32) for place, key in enumerate(keys)})
        assert [own[0] for own in _cache.recall(keys).values()] == list(range(9 - n_kept, 9))
    assert not _cache.recall(_cache.keys_of(["a"], b"other settings"))

    (tmp_path / "notes").write_text("These notes are no database. " * 9)
    monkeypatch.setenv("TEXTSEL_VECTOR_CACHE", str(tmp_path / "notes"))
    with pytest.raises(OSError, match="cannot be used as a cache"):
        _cache.recall(keys)


@pytest.mark.parametrize("deletion", ["file", "directory", "during a transaction"])
def test_the_cache_file_can_be_deleted_while_in_use(monkeypatch, tmp_path, deletion):
    path = tmp_path / "cache" / "vectors"
    monkeypatch.setenv("TEXTSEL_VECTOR_CACHE", str(path))
    _cache.remember({b"old": np.zeros(2, np.float32)})
    if deletion == "file":
        path.unlink()
    elif deletion == "directory":
        shutil.rmtree(path.parent)
    else:
        original_connect = sqlite3.connect

        def connect_and_delete(*arguments):
            monkeypatch.setattr(sqlite3, "connect", original_connect)
            connection = original_connect(*arguments)
            path.unlink()
            return connection

        monkeypatch.setattr(sqlite3, "connect", connect_and_delete)
    _cache.remember({b"new": np.ones(2, np.float32)})
    assert {key: vector.tolist() for key, vector in _cache.recall([b"old", b"new"]).items()} == {b"new": [1, 1]}
    assert path.exists()


def test_a_missing_extra_is_named(monkeypatch, run, tmp_path):
    monkeypatch.setattr(_sources, "find_spec", lambda name: None)
    pd.DataFrame({"text": TEXTS, "label": Y}).to_csv(tmp_path / "texts.csv", index=False)
    error = run("train", tmp_path / "texts.csv", "-o", tmp_path / "model", "--encoder", "auto", status=1)
    assert 'pip install ".[encoder]"' in error
    with pytest.raises(NotFittedError):
        ts.TextEmbedder().transform(["text"])


def test_the_default_imports_no_torch():
    code = "import sys, sklearn_textsel as ts; ts.TextClassifier, ts.TextEmbedder(), ts.load_model; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"torch", "sentence_transformers", "huggingface_hub"} & set(modules)
