"""The short paths for one text give what the batch steps give."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import sklearn_textsel as ts

PIECES = [
    *["房间", "早餐", "苹果", "屏幕", "电池", "杭研", "蘋果", "軟體", "螢幕", "Ａ股", "👍", "★", "，", "."],
    *["Rooms", "loved", "it's", "cafe\u0301", "U.S.A", "3.5%", "‹", "›", "\\"],
    *[" ", "  ", "\n", "早\n餐", "\r\n", "\0", "\u200b", "\ud83d", "<p>好</p>", "&amp;", "<", "𠮷"],
]
texts_of_pieces = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join)


def mixed(n, seed):
    random = np.random.default_rng(seed)
    return ["".join(PIECES[place] for place in random.integers(len(PIECES), size=8)) for _ in range(n)]


@pytest.fixture(scope="module", params=["three", "two", "several", "few", "words", "small", "bm25"])
def model(request, reviews):
    texts = [*reviews[0], *mixed(60, 0), *(f"the rooms {row} were loved" for row in range(30))]
    y = [*reviews[1], *reviews[1][:90]]
    options = {"words": {"stop_words": "default", "user_dict": ["Rooms", "早餐苹果"]}, "small": {"max_terms": 40}}
    targets = {"two": [label == y[0] for label in y], "several": [{label, y[row // 2]} for row, label in enumerate(y)]}
    step = 11 if request.param == "few" else 1
    model = ts.TextClassifier(**options.get(request.param, {})).fit(
        texts[::step], targets.get(request.param, y)[::step]
    )
    if request.param == "bm25":
        counts = model.pipeline_[:4].transform(texts)
        model.pipeline_["weight"].set_params(weighter=ts.BM25Weighter()).fit(counts)
    return model


@given(texts=st.lists(texts_of_pieces, min_size=2, max_size=4))
def test_the_numbers_are_the_pipelines(model, texts):
    expected = model.pipeline_.predict_proba(texts)
    assert_allclose(model.predict_proba(texts), expected, rtol=1e-9, atol=1e-12)
    assert_allclose(np.vstack([model.predict_proba([text]) for text in texts]), expected, rtol=1e-9, atol=1e-12)


def test_prediction_runs_the_fused_kernel(model, reviews, monkeypatch):
    """Otherwise the tests in this file would compare the steps with themselves."""
    expected = model.pipeline_.predict_proba(reviews[0])
    monkeypatch.setattr(ts.TermCounter, "transform", lambda *_: pytest.fail("The fused kernel fell back to the steps."))
    assert_allclose(model.predict_proba(reviews[0]), expected, rtol=1e-9, atol=1e-12)
    assert_allclose(model.predict_proba(reviews[0][:1]), expected[:1], rtol=1e-9, atol=1e-12)


def test_long_texts_large_batches_and_threads(model, reviews):
    texts = [text.replace("‹", "") for text in [*mixed(600, 1), "".join(reviews[0]) * 12, "", *reviews[0]]]
    expected = model.pipeline_.decision_function(texts)
    assert_allclose(model.decision_function(texts), expected, rtol=1e-9, atol=1e-9)
    with ThreadPoolExecutor(4) as threads:
        alone = np.concatenate(list(threads.map(lambda text: model.decision_function([text]), texts)))
    assert_array_equal(alone, model.decision_function(texts))
    assert len(model.predict([])) == 0


def test_changed_steps_are_followed(model, reviews):
    model, texts = pickle.loads(pickle.dumps(model)), reviews[0][:9]
    before = model.predict_proba(texts)
    model.pipeline_.set_params(tokenize__stop_words=["房间", "今天"], count__ngram_range=[1, 1])
    model.pipeline_[-1].coef_ = model.pipeline_[-1].coef_ * 2
    assert_allclose(model.predict_proba(texts), model.pipeline_.predict_proba(texts))
    assert not np.allclose(model.predict_proba(texts), before)
    model.pipeline_[-1].coef_ = model.pipeline_[-1].coef_[:, :3]
    with pytest.raises((ValueError, IndexError)):
        model.predict(texts)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hmm": False, "stem": False, "lowercase": False},
        {"keep_punctuation": "chinese", "stop_words": None, "keep_symbols": False},
        {"keep_punctuation": True, "user_dict": ["loved", "早餐苹果"]},
        {"user_dict": {"杭研": 0, "Rooms loved": 5}},
        {"pos": "n"},
    ],
    ids=str,
)
@given(text=texts_of_pieces)
def test_a_tokenizer_as_a_function(options, text):
    tokenizer = ts.ChineseTokenizer(**options)
    alone, in_batch = tokenizer.transform([text]), tokenizer.transform([text, "好"])[:1]
    assert tokenizer(text) == alone[0] == in_batch[0]
    assert_array_equal(alone.breaks, in_batch.breaks)


@given(text=texts_of_pieces, hmm=st.booleans())
def test_one_text_is_cut_and_cleaned_as_in_a_batch(text, hmm):
    alone, cleaner = ts.segment([text], hmm=hmm), ts.TextCleaner(to_simplified="auto")
    assert alone[0] == ts.segment([text, "好"], hmm=hmm)[0]
    assert sorted(alone.types) == sorted(set(alone[0]))
    assert cleaner.transform([text]) == cleaner.transform([text, "好"])[:1]
