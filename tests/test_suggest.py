"""Choosing what to label next."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_textsel import TextClassifier, duplicate_groups, load_model, save_model, suggest
from sklearn_textsel.assessment._suggest import _cover


@pytest.fixture(scope="module")
def model(reviews):
    return TextClassifier().fit(*reviews)


def test_it_chooses_doubtful_texts(model, new_reviews):
    texts, _ = new_reviews(600, 1)
    top = model.predict_proba(texts).max(axis=1)
    assert top[suggest(model, texts, 30)].mean() < np.quantile(top, 0.2)


def test_it_finds_each_new_topic_before_stray_texts(model, new_reviews):
    topics = ["火车 车票 晚点 站台 列车", "医生 挂号 医院 药房 护士", "贷款 利率 银行 存款 柜台"]
    generator = np.random.default_rng(0)
    new = ["".join(generator.choice(topic.split(), 5)) for topic in topics for _ in range(30)]
    stray = ["".join(map(chr, generator.integers(0x8800, 0x9500, 8))) for _ in range(50)]
    assert sorted(suggest(model, new + stray + new_reviews(200, 1)[0], 3) // 30) == [0, 1, 2]


def test_no_duplicate_blank_or_labelled_text(model, reviews, new_reviews, tmp_path):
    new, _ = new_reviews(20, 1)
    texts = [*(text.replace("，", " ") for text in reviews[0]), None, "", " \n", *new, *(f"{text}！" for text in new)]
    save_model(model, tmp_path / "model")
    chosen = suggest(load_model(tmp_path / "model"), pd.Series(texts, np.arange(len(texts))[::-1]), 100)
    assert sorted(chosen) == list(range(243, 263))
    assert sorted(suggest(model, texts, 100, labelled=new[:15])) == list(range(258, 263))
    assert not len(suggest(model, texts, 0))
    assert not len(suggest(model, [], 5))


def test_other_models(reviews, new_reviews):
    texts = reviews[0] + new_reviews(100, 1)[0]
    svm = make_pipeline(TfidfVectorizer(analyzer="char"), LinearSVC()).fit(*reviews)
    assert suggest(svm, texts, 20, labelled=reviews[0]).min() >= 240
    several = TextClassifier().fit(reviews[0], [[label, label[0]] for label in reviews[1]])
    assert suggest(several, texts, 20).min() >= 240


@given(st.lists(st.text("房间的了 a！😀", max_size=4), max_size=12), st.integers(0, 15))
@settings(max_examples=40)
def test_any_texts(model, texts, n):
    copies = duplicate_groups(["", *texts])[1:]
    chosen = copies[suggest(model, texts, n)]
    assert len(chosen) == len(set(chosen) - {0}) == min(n, len(set(copies) - {0}))


@given(st.integers(0, 1000))
@settings(max_examples=20)
def test_the_lazy_choice_equals_the_plain_greedy_one(seed):
    generator = np.random.default_rng(seed)
    neighbours, values = np.array([generator.permutation(30)[:4] for _ in range(30)]), generator.random((30, 4))
    dense = np.zeros((30, 30))
    np.put_along_axis(dense, neighbours, values, axis=1)
    chosen = []
    for _ in range(8):
        chosen.append(max(range(30), key=lambda row: dense[[*chosen, row]].max(axis=0).sum()))
    assert _cover(neighbours, values, 8) == chosen
