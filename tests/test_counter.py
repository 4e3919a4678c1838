from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from sklearn_textsel import ChineseTokenizer, TermCounter, Tokens

documents = st.lists(
    st.lists(st.sampled_from(["a", "b", "a b", "好", "好书", "abcdefghij", "😀"]), max_size=8), min_size=1, max_size=8
)
ranges = st.sampled_from([None, (1, 1), (1, 2), (2, 4)])


def rows_of(counter, matrix):
    names = counter.get_feature_names_out()
    return [dict(zip(names[row.indices], row.data, strict=True)) for row in matrix]


def grams(items, lengths):
    sizes = range(lengths[0], lengths[1] + 1) if lengths else ()
    return [items[start : start + n] for n in sizes for start in range(len(items) - n + 1)]


@given(documents, documents, ranges, ranges, st.integers(1, 2))
def test_counts_equal_a_loop(train, test, word_range, character_range, min_df):
    def terms(words):
        return [
            *map(" ".join, grams(words, word_range)),
            *(f"‹{gram}›" for gram in grams("".join(words), character_range)),
        ]

    df = Counter(term for words in train for term in set(terms(words)))
    kept = sorted(term for term in df if df[term] >= min_df)
    assume(kept)
    counter = TermCounter(word_range, character_range, min_df)
    for lists, matrix in ((train, counter.fit_transform(train)), (test, counter.transform(test))):
        assert rows_of(counter, matrix) == [Counter(t for t in terms(words) if t in kept) for words in lists]
    streamed = TermCounter(word_range, character_range, min_df)
    for words in train:
        streamed.partial_fit([words])
    assert list(counter.terms_) == list(streamed.terms_) == kept


def test_real_reviews_equal_count_vectorizer(real_reviews):
    lists = list(ChineseTokenizer().transform(real_reviews[0]))
    peer, counter = (
        CountVectorizer(tokenizer=list, lowercase=False, token_pattern=None, ngram_range=(1, 3)),
        TermCounter((1, 3)),
    )
    ours = counter.fit_transform(lists)
    assert (ours != peer.fit_transform(lists)).nnz == 0
    assert counter.vocabulary_ == peer.vocabulary_
    assert (ours.dtype, ours.indices.dtype, ours.indptr.dtype) == (np.float64, np.int32, np.int32)
    assert ours.copy().has_canonical_format


def test_ngrams_cross_stop_words_but_not_punctuation():
    tokens = ChineseTokenizer().transform(["无关", "北京的大学，的上海 天气"])[[1]]
    assert list(TermCounter((2, 2)).fit(tokens).terms_) == ["上海 天气", "北京 大学"]
    assert set(TermCounter(None, (2, 2)).fit(tokens).terms_) == {
        f"‹{g}›" for g in ("北京", "京大", "大学", "上海", "海天", "天气")
    }


def test_a_word_cannot_pass_for_a_character_ngram():
    assert len(TermCounter(char_ngram_range=(1, 1)).fit([["好", "‹好›"]]).terms_) == 5


def test_a_subset_does_not_leak_its_parents_words():
    assert list(TermCounter().fit(Tokens.from_lists([["a", "b"], ["c"]])[:1]).terms_) == ["a", "b"]


@pytest.mark.parametrize("vocabulary", [["书", "好"], {"好": 1, "书": 0}])
def test_a_fixed_vocabulary(vocabulary):
    assert TermCounter(vocabulary=vocabulary).transform([["好", "猫", "好"]]).toarray().tolist() == [[0, 2]]


def test_the_sparse_interface_is_followed():
    # scikit-learn 1.6 has no such setting, and always returns matrices.
    settings = {"sparse_interface": "sparray"} if "sparse_interface" in get_config() else {}
    with config_context(**settings):
        counts = TermCounter().fit_transform([["好"]])
    assert isinstance(counts, sparse.csr_array if settings else sparse.csr_matrix)
    assert counts.indices.dtype == np.int32


def test_terms_know_their_kind():
    documents = [["好", "‹好›"], ["好 书"]]
    fitted = TermCounter((1, 2), (1, 1)).fit(documents).terms_
    streamed = TermCounter((1, 2), (1, 1)).partial_fit(documents[:1]).partial_fit(documents[1:]).terms_
    listed = TermCounter((1, 2), (1, 1), vocabulary=list(fitted)).fit([]).terms_
    for terms in (fitted, streamed, listed):
        assert {terms.text_of(term) for term in np.flatnonzero(terms.is_character_ngram)} == set("好书 ‹›")
    assert not TermCounter().fit(documents).terms_.is_character_ngram.any()


def test_a_share_of_the_documents_is_not_rounded_up():
    assert "rare" in TermCounter(min_df=0.07).fit([["rare"]] * 7 + [["common"]] * 93).vocabulary_


@pytest.mark.parametrize(
    ("counter", "X", "message"),
    [
        (TermCounter(), ["raw text"], "Row 0 is raw text.*ChineseTokenizer"),
        (TermCounter(), [["a"], None], "Row 1 is None"),
        (TermCounter(), [["a"], ["b", None]], "Row 1 holds a word that is missing"),
        (TermCounter(), [[], []], "hold no terms"),
        (TermCounter(min_df=2), [["a"]], "Lower min_df"),
        (TermCounter((2, 1)), [["a"]], "ngram_range must be"),
        (TermCounter(vocabulary=["a", "a"]), [["a"]], "'a' more than once"),
    ],
)
def test_errors(counter, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        counter.fit(X)


def test_unfitted():
    with pytest.raises(NotFittedError):
        TermCounter().transform([["a"]])


def test_each_text_is_counted_by_the_ranges_of_its_script():
    chinese, english = [["房间", "很", "干净"], ["用", "wifi", "上网", "很", "方便"]], [["the", "room", "is", "clean"]]
    both = TermCounter((1, 1), (1, 2), alphabetic_ranges=((1, 2), None))
    expected = [
        *_named_counts(TermCounter((1, 1), (1, 2)), chinese),
        *_named_counts(TermCounter((1, 2)), english),
    ]
    assert _named_counts(both, chinese + english) == expected


def _named_counts(counter, documents):
    counts, names = counter.fit_transform(documents), counter.get_feature_names_out()
    return [dict(zip(names[row.indices], row.data, strict=True)) for row in counts]


def test_unknown_terms_can_be_counted():
    counter = TermCounter(min_df=2, count_unknown=True)
    assert counter.fit_transform([["a", "b"], ["a", "c", "c"]]).toarray().tolist() == [[1, 1], [1, 2]]
    assert counter.transform([["z", "a", "y", "z"], []]).toarray().tolist() == [[1, 3], [0, 0]]
    assert counter.get_feature_names_out().tolist() == ["a", "(unknown terms)"]
