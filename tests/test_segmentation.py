import pickle
import random

import jieba
import jieba.posseg
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from sklearn_textsel import Tokens, segment
from sklearn_textsel.text import Numbering

PIECES = [
    *"的是了我在不人中大北京学生研究命起源杭行网易丂龘鿕鿖㐀𠀀abcXT0159%.-+#&_ \t\r\n，。\0\ud800\udc00😀é\u3000",
    *["\r\n", "清华大学", "中华人民共和国", "A股", "T恤", "C++", "AT&T", "3.14", "江南style", "γ射线", "就是", "一个"],
]
mixed = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
rare = st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FD5), max_size=6)


def tagged(tokens):
    return [list(zip(words, tags, strict=True)) for words, tags in zip(tokens, tokens.tags, strict=True)]


def jieba_tagged(texts, hmm=True, tagger=jieba.posseg):
    return [list(map(tuple, tagger.cut(text, HMM=hmm))) for text in texts]


@settings(max_examples=300)
@given(st.lists(mixed | rare | st.text(max_size=10), max_size=6), st.booleans())
def test_cut_equals_jieba(texts, hmm):
    assert segment(texts, hmm=hmm) == [jieba.lcut(text, HMM=hmm) for text in texts]


@settings(max_examples=150)
@given(st.lists(mixed | rare, max_size=4), st.booleans())
def test_tags_equal_jieba(texts, hmm):
    assert tagged(segment(texts, hmm=hmm, tags=True)) == jieba_tagged(texts, hmm)


def test_real_reviews_in_threads_equal_jieba(real_reviews):
    texts = real_reviews[0]
    assert segment(texts * 2, n_jobs=2) == list(map(jieba.lcut, texts)) * 2
    assert tagged(segment(texts * 2, tags=True, n_jobs=2))[-100:] == jieba_tagged(texts[-100:])


def test_a_block_longer_than_the_kernels_window(real_reviews):
    han = "".join(c for c in "".join(real_reviews[0]) if "一" <= c <= "鿕")[:20_000]
    texts = [han, "a" * 3000 + "中华人民共和国" * 400 + "b" * 3000 + "C++", "中华人民共和国" * 900]
    assert segment(texts) == list(map(jieba.lcut, texts))


def test_an_endless_unknown_run_is_refused_by_the_tagger():
    with pytest.raises(ValueError, match=r"Row 1 has more than 100,000"):
        segment(["好", "的" * 100_001], tags=True)


@pytest.mark.parametrize("seed", range(3))
def test_user_dictionary_equals_jieba(seed, new_jieba, real_reviews, tmp_path):
    generator, texts = random.Random(seed), real_reviews[0][seed::25]
    han = "".join(c for c in "".join(texts) if "一" <= c <= "鿕")
    starts = generator.sample(range(len(han) - 5), 300)
    details = ["", " 0", " 3", " 90000", " nz", " 50 custom"]
    lines = [han[start : start + generator.randint(1, 5)] + generator.choice(details) for start in starts]
    path = tmp_path / "words.txt"
    path.write_bytes(("\ufeff" + "\r\n".join([*lines, "", "app 5", "杭研 0"])).encode())
    with path.open("rb") as file:
        new_jieba.load_userdict(file)
    texts = [*texts, "apple来到了网易杭研大厦"]
    tagger = jieba.posseg.POSTokenizer(new_jieba)
    for hmm in (True, False):
        assert segment(texts, user_dict=path, hmm=hmm) == [new_jieba.lcut(text, HMM=hmm) for text in texts]
        assert tagged(segment(texts, user_dict=path, hmm=hmm, tags=True)) == jieba_tagged(texts, hmm, tagger)


@pytest.mark.parametrize("tags", [False, True])
@pytest.mark.parametrize("entry", ["机器 学习", "C/C++", "哈利·波特", "COVID-19", "𠮷野家", "#话题#"])
def test_entries_that_jieba_never_matches_do_match(entry, tags):
    assert segment([f"喜欢{entry}，{entry}"], user_dict=[entry], tags=tags)[0] == ["喜欢", entry, "，", entry]


def test_a_listed_entry_does_not_cut_a_latin_word():
    assert "C/C++" not in segment(["ABC/C++"], user_dict=["C/C++"])[0]


@pytest.mark.parametrize("source", [{"云原生": "nz"}, {"云原生": (9, "nz")}, [("云原生", 9, "nz")], [("云原生", "nz")]])
def test_user_dictionary_forms(source):
    assert tagged(segment(["云原生"], tags=True, user_dict=source)) == [[("云原生", "nz")]]


@pytest.mark.parametrize("source", [[""], [3], {"词": -1}, [("词", 1.5)], ["长" * 1001]])
def test_bad_entries_are_named(source):
    with pytest.raises(ValueError, match="user_dict"):
        segment(["好"], user_dict=source)


@given(st.lists(st.text("ab好\0😀", max_size=12) | st.text(max_size=5), max_size=300))
def test_words_number_sort_and_pickle_like_python(strings):
    numbering, distinct = Numbering(), list(dict.fromkeys(strings))
    assert numbering.add_strings(strings).tolist() == list(map(distinct.index, strings))
    words = pickle.loads(pickle.dumps(numbering.words()))
    assert list(words.take(words.sorted_order())) == sorted(distinct)
    assert words.find(words).tolist() == list(range(len(distinct)))


LISTS = [["好", "书"], [], ["书", "书"], ["a", "好"]]


@pytest.mark.parametrize(
    "key", [slice(1, None), slice(None, None, -2), [3, 3, -1], np.array([True, False, True, False]), []]
)
def test_tokens_index_like_an_array(key):
    subset = Tokens.from_lists(LISTS)[key]
    assert isinstance(subset, Tokens)
    assert subset == [LISTS[row] for row in np.arange(4)[key]]


def test_tokens_stay_tokens_through_splitters():
    train, test = train_test_split(segment(["好书", "北京", "我们", "很好"], tags=True), test_size=1, shuffle=False)
    assert (train, test.tags) == ([["好书"], ["北京"], ["我们"]], [["d", "a"]])
    assert np.asarray(train).shape == (3,)
    with pytest.raises(IndexError):
        train[3]


def test_word_counts_are_plain_dicts():
    tokens = Tokens.from_lists(LISTS)[:3]
    assert tokens.word_counts() == {"书": 3, "好": 1}
    assert tokens.document_word_counts() == [{"好": 1, "书": 1}, {}, {"书": 2}]
