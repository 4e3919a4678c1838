"""TextClassifier on strange text, little data and mixed scripts, and the inputs and answers that it supports."""

import random
import string

import numpy as np
import opencc
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from sklearn_textsel import TextClassifier

ENGLISH = [
    "the",
    "striker",
    "scored",
    "a",
    "goal",
    "while",
    "the",
    "bank",
    "raised",
    "its",
    "rates",
    "and",
    "the",
    "court",
    "heard",
    "a",
    "new",
    "case",
    "on",
    "monday",
]


def english_posts(n):
    generator = random.Random(0)
    return [" ".join(generator.choices(ENGLISH, k=40)) for _ in range(n)]


@pytest.fixture(scope="module")
def model(reviews):
    return TextClassifier().fit(*reviews)


@pytest.fixture(scope="module")
def label_lists(reviews):
    return [{"酒店": ["住", "用"], "手机": ["用"], "水果": []}[label] for label in reviews[1]]


def test_one_known_letter_is_not_a_whole_text(reviews):
    marks = {"酒店": "a", "水果": "e", "手机": "x"}
    model = TextClassifier().fit([f"{marks[y]} {text}" for text, y in zip(*reviews, strict=True)], reviews[1])
    generator = random.Random(0)
    letters = ["".join(generator.choices(string.ascii_lowercase + "    ", k=40)) for _ in range(200)]
    assert model.predict_proba(letters + english_posts(50)).max() < 0.6


def test_confidence_falls_as_unknown_text_is_added(model):
    texts = ["房间，前台，早餐" + "魑魅魍魉" * n for n in (0, 10, 100)]
    top = model.predict_proba(texts).max(axis=1)
    assert top[0] > 0.9 > top[1] > top[2] == pytest.approx(1 / 3, abs=0.05)
    assert model.answer(texts)["note"].tolist() == [None, *["unlike the training data"] * 2]


def test_no_evidence_gives_the_class_shares(reviews):
    y = ["少" if label == "酒店" and row % 2 else "多" for row, label in enumerate(reviews[1])]
    assert_allclose(TextClassifier().fit(reviews[0], y).predict_proba(["", "魑魅"])[:, 0], 5 / 6, atol=0.01)
    same = TextClassifier().fit(["房间干净"] * 100, ["a"] * 70 + ["b"] * 30)
    assert_allclose(same.predict_proba(["房间干净"]), [[0.7, 0.3]], atol=0.04)


def test_one_group_gives_a_cautious_model(reviews, new_reviews):
    model, (texts, y) = TextClassifier().fit(*reviews, groups=[0] * 240), new_reviews(300, seed=1)
    assert model.score(texts, y) > max(0.9, model.predict_proba(texts).max(axis=1).mean())


def test_one_text_per_class_gives_no_sure_answer(new_reviews):
    model = TextClassifier().fit(new_reviews(12)[0], range(12))
    assert model.predict_proba(new_reviews(300, seed=1)[0]).max() < 0.6


@pytest.mark.parametrize("size", [30, 100])
def test_few_labels_do_not_lose_to_the_plain_model(real_reviews, size):
    texts, y = np.array(real_reviews[0], object), np.array(real_reviews[1])
    plain = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 2)), LinearSVC(class_weight="balanced"))
    scores = []
    for draw in range(5):
        train, test = np.split(np.random.default_rng(draw).permutation(len(y)), [size])
        fitted = (model.fit(texts[train], y[train]) for model in (TextClassifier(), plain))
        scores.append([f1_score(y[test], model.predict(texts[test]), average="macro") for model in fitted])
    ours, theirs = np.mean(scores, axis=0)
    assert ours >= theirs


@pytest.mark.parametrize("variant", ["s2t", "s2tw", "s2hk"])
def test_traditional_and_simplified_get_the_same_answer(model, reviews, new_reviews, variant):
    convert, texts = opencc.OpenCC(variant).convert, new_reviews(60, seed=1)[0]
    expected = model.predict_proba(texts)
    assert_allclose(model.predict_proba(map(convert, texts)), expected)
    assert_allclose(TextClassifier().fit(map(convert, reviews[0]), reviews[1]).predict_proba(texts), expected)


def test_english_posts_do_not_change_the_terms_of_chinese_texts(model, reviews):
    mixed = TextClassifier().fit(reviews[0] + english_posts(300), reviews[1] + ["English"] * 300)
    assert set(model.pipeline_["count"].terms_) <= set(mixed.pipeline_["count"].terms_)
    assert mixed.score(*reviews) > 0.97


def test_answer(model):
    texts = pd.Series(["房间，前台，早餐", "", "魑魅，魍魉。", "今天，感觉，一般"], index=list("wxyz"))
    answers = model.answer(texts, top=2, min_probability=0.9)
    assert list(answers) == ["predicted", "probability", "label_1", "probability_1", "label_2", "probability_2", "note"]
    assert answers["predicted"].to_dict() == {"w": "酒店", "x": None, "y": None, "z": None}
    assert answers["note"].tolist() == [None, "empty", "no known term", "low probability"]
    assert_allclose(
        answers.loc["w", ["probability_1", "probability_2"]].tolist(), np.sort(model.predict_proba(texts)[0])[:0:-1]
    )
    assert model.answer(texts)["predicted"].isna().tolist() == [False, True, True, False]
    assert set(model.predict(texts)) <= set(model.classes_)
    assert model.answer([]).empty
    for blanks in ([None, np.nan], pd.Series([None, ""], dtype="string"), pd.DataFrame({"text": [None, " "]})):
        assert model.answer(blanks)["note"].tolist() == ["empty"] * 2
    with pytest.raises(ValueError, match="min_probability"):
        model.answer(texts, min_probability=95)


def test_the_multi_label_minimum_is_the_threshold(reviews, label_lists):
    model = TextClassifier().fit(reviews[0], label_lists)
    for threshold in (0.05, 0.9):
        expected = [set(model.classes_[row >= threshold]) for row in model.predict_proba(reviews[0])]
        assert list(map(set, model.answer(reviews[0], min_probability=threshold)["predicted"])) == expected


def test_every_form_of_several_labels_gives_the_same_model(reviews, label_lists):
    binarizer = MultiLabelBinarizer()
    matrix = binarizer.fit_transform(label_lists)
    expected = TextClassifier().fit(reviews[0], matrix)
    frame = pd.DataFrame(matrix, columns=binarizer.classes_)
    for y in (label_lists, pd.Series(label_lists), list(map(set, label_lists)), frame, frame.astype(bool)):
        model = TextClassifier().fit(reviews[0], y)
        assert model.classes_.tolist() == ["住", "用"]
        assert_array_equal(model.predict_proba(reviews[0]), expected.predict_proba(reviews[0]))
        assert model.score(reviews[0], y) == expected.score(reviews[0], matrix)
    assert model.score(reviews[0], frame[["用", "住"]]) == model.score(reviews[0], frame)
    with pytest.raises(ValueError, match="Row 1"):
        TextClassifier().fit(["好", "差"], [["a"], "b"])


def test_a_model_of_plain_texts_joins_the_columns_of_a_frame(reviews):
    frame = pd.DataFrame({"title": [text[:2] for text in reviews[0]], "body": reviews[0]})
    frame.loc[0, "title"] = None
    joined = [reviews[0][0], *(f"{text[:2]}\n\n{text}" for text in reviews[0][1:])]
    expected = TextClassifier().fit(joined, reviews[1]).predict_proba(joined)
    assert_array_equal(TextClassifier().fit(joined, reviews[1]).predict_proba(frame), expected)


def test_sample_weight(model, reviews):
    def probabilities(texts, y, weights):
        return TextClassifier().fit(texts, y, sample_weight=weights).predict_proba(["", *reviews[0]])

    texts, y = reviews
    expected = model.predict_proba(["", *texts])
    assert_allclose(probabilities(texts, y, [5] * 240), expected, atol=1e-4)
    assert_allclose(probabilities([*texts, "房间房间"], [*y, "水果"], [1] * 240 + [0]), expected, atol=1e-4)
    weights = [4 if label == "酒店" else 1 for label in y]
    assert probabilities(texts, y, weights)[0, list(model.classes_).index("酒店")] == pytest.approx(4 / 6, abs=0.02)
    rotated = y[1:] + y[:1]
    trusted = TextClassifier().fit(texts * 2, y + rotated, sample_weight=[10] * 240 + [1] * 240)
    assert trusted.score(texts, y) > 0.9
    with pytest.raises(ValueError, match="sample_weight"):
        TextClassifier().fit(texts, y, sample_weight=[-1] * 240)
