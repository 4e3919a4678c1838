import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_logits import compute_term_intercepts
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from sklearn_textsel import HoldOut, TextClassifier
from sklearn_textsel.auto.members import LinearWeights, SVMMember


@pytest.fixture(scope="module")
def model(reviews):
    return TextClassifier().fit(*reviews)


def test_it_is_an_ordinary_reproducible_classifier(model, reviews, new_reviews):
    texts, y = new_reviews(300, seed=1)
    assert model.score(texts, y) > 0.93
    probabilities = model.predict_proba(texts)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(iter(texts)))
    for same in (model.pipeline_, pickle.loads(pickle.dumps(model)), clone(model).fit(*reviews)):
        assert_allclose(same.predict_proba(texts), probabilities, rtol=1e-12)
    assert_allclose(model.predict_proba(texts[:1]), probabilities[:1], atol=1e-6)
    assert clone(model.pipeline_).fit(*reviews).score(texts, y) > 0.93
    assert model.predict([]).shape == (0,)
    with pytest.raises(NotFittedError):
        TextClassifier().predict(texts)


def test_real_reviews(real_reviews):
    assert cross_val_score(TextClassifier(), *real_reviews, cv=HoldOut(n_splits=2)).mean() > 0.76


def test_english_pages():
    texts = [
        f"<p>The {word} number {n}</p><script>var goal</script>"
        for n in range(9)
        for word in ("striker scores", "bank lends")
    ]
    model = TextClassifier().fit(texts, ["sport", "money"] * 9)
    assert model.predict(["scoring strikers", "Banks are lending"]).tolist() == ["sport", "money"]
    assert "var" not in model.pipeline_["count"].vocabulary_


@pytest.mark.parametrize("max_terms", [None, 100])
def test_probabilities_are_calibrated(new_reviews, max_terms):
    model = TextClassifier(max_terms).fit(*new_reviews(1500, signal=0.1))
    texts, y = new_reviews(3000, seed=1, signal=0.1)
    assert model.predict_proba(texts).max(axis=1).mean() == pytest.approx(model.score(texts, y), abs=0.04)


@pytest.mark.parametrize("kind", ["copies", "groups", "selection"])
def test_noise_gives_no_false_confidence(real_reviews, kind):
    texts, y = real_reviews[0][:400], np.random.default_rng(0).integers(2, size=400).tolist()
    if kind == "copies":
        model = TextClassifier().fit(texts * 2, y * 2)
    elif kind == "groups":
        model = TextClassifier().fit(
            texts + [text[len(text) // 2 :] for text in texts], y * 2, groups=[*range(400)] * 2
        )
    else:
        model = TextClassifier(max_terms=200).fit(texts, y)
    assert model.predict_proba(real_reviews[0][400:]).max(axis=1).mean() < 0.58


def test_max_terms(reviews):
    pipeline = TextClassifier(max_terms=40).fit(*reviews).pipeline_
    assert len(pipeline[:-1].get_feature_names_out()) == pipeline[-1].coef_.shape[1] == 40
    assert pipeline.score(*reviews) > 0.9


@pytest.mark.parametrize(
    ("texts", "y"),
    [
        (["好", "差"], [1, 0]),
        (["good", "bad", "ugly"], list("abc")),
        (["猫", "猫", "狗", "狗", "鱼", ""], list("aabbca")),
    ],
)
@pytest.mark.parametrize("max_terms", [None, 4])
def test_tiny_corpora(texts, y, max_terms):
    assert TextClassifier(max_terms).fit(texts, y).predict(texts[:5]).tolist() == y[:5]


def test_a_tiny_class_among_large_ones(reviews):
    rare = ["这本小说的情节感人", "小说作者的文笔和情节", "作者写的小说很精彩"]
    model = TextClassifier().fit([*reviews[0], *rare, "独一无二"], [*reviews[1], "书", "书", "书", "孤"])
    assert model.predict(["喜欢这位作者的小说情节"]).tolist() == ["书"]


def test_multi_label(reviews, new_reviews):
    def indicator(labels):
        return np.array([[label == "酒店", label != "水果", False] for label in labels], int)

    model = TextClassifier().fit(reviews[0], indicator(reviews[1]), label_names=["住", "用", "无"])
    texts, y = new_reviews(150, seed=1)
    assert model.score(texts, indicator(y)) > 0.88
    assert_array_equal(model.predict(texts), model.predict_proba(texts) > 0.5)
    assert model.explain("房间 前台", "住")["contribution"].sum() > 0


def test_explanations_add_up(model, reviews):
    text = "前台和房间，苹果"
    terms = model.explain(text)
    assert set(terms["class"]) == {"酒店"}
    assert terms["term"][0].strip("‹›") in "前台房间"
    binary = TextClassifier().fit(reviews[0], [label == "酒店" for label in reviews[1]])
    for fitted, label, column, sign in (
        (model, "酒店", model.classes_.tolist().index("酒店"), 1),
        (binary, False, 0, -1),
    ):
        terms, logits = fitted.explain(text, label), np.atleast_1d(fitted.decision_function([text])[0])
        # `explain` defines the intercept as the remainder, so it is compared with the documented formula.
        intercept = sign * compute_term_intercepts(fitted, [text])[0, column]
        assert terms.attrs["intercept"] == pytest.approx(intercept, abs=1e-5)
        assert terms["contribution"].sum() + intercept == pytest.approx(sign * logits[column], abs=1e-5)
    assert model.explain("").empty


def test_the_search_picks_richer_ngrams_when_only_they_help():
    """Every word is new, and only its ending tells the class."""
    generator = random.Random(0)
    texts = ["".join(generator.choices("bcdfgklmnp", k=7)) + ending for ending in ("qux", "zov") * 200]
    model = TextClassifier().fit(texts, [0, 1] * 200)
    assert model.pipeline_["count"].alphabetic_ranges[1] == (3, 4)
    assert model.predict(["aaaaqux", "aaaazov"]).tolist() == [0, 1]


def test_a_model_at_the_size_limit_keeps_the_commonest_terms(model, reviews, monkeypatch):
    monkeypatch.setattr("sklearn_textsel.auto._recipe.MAX_WEIGHTS", 150)
    small = TextClassifier().fit(*reviews).pipeline_
    assert small[-1].coef_.shape == (3, 50)
    df = dict(zip(model.pipeline_["count"].terms_, model.pipeline_["weight"].weighter_.table_.df, strict=True))
    assert sorted(df[term] for term in small["count"].terms_) == sorted(df.values())[-50:]


def test_a_new_member_needs_only_a_place_in_the_list(reviews, monkeypatch):
    class Reversed(SVMMember):
        name = "reversed"

        def fit(self, problems):
            return LinearWeights(*(-part for part in super().fit(problems)))

    monkeypatch.setattr("sklearn_textsel.auto.members.MEMBERS", (SVMMember, Reversed))
    model = TextClassifier().fit(*reviews)
    assert model.pipeline_[-1].shares_[0] > 0.5 > model.pipeline_[-1].shares_[1]
    assert model.score(*reviews) > 0.95


def test_pandas_output_is_no_obstacle(model, reviews):
    with config_context(transform_output="pandas"):
        assert_array_equal(TextClassifier().fit(*reviews).predict_proba(reviews[0]), model.predict_proba(reviews[0]))
        assert TextClassifier(max_terms=30).fit(*reviews).score(*reviews) > 0.8
