import pickle
import unicodedata

import jieba
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from sklearn_textsel import ChineseTokenizer
from sklearn_textsel.text import character_tables

BARE = ChineseTokenizer(stop_words=None, stem=False)
LOWER = character_tables()["lower"]


def plain(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Don't, don’t 'quote'", "don't don't quote"),
        ("café cafe\u0301 Привет мир", "café café привет мир"),
        ("喝café和naïve的Привет", "喝 café 和 naïve 的 привет"),
        ("👨‍👩‍👧👍🏽🇨🇳🇺🇸❤️a1️⃣2️⃣", "👨‍👩‍👧 👍🏽 🇨🇳 🇺🇸 ❤️ a 1️⃣ 2️⃣"),
        ("A股，Ａ股，a股", "a股 a股 a股"),
        ("Visa股价 300A股", "visa 股价 300 a股"),
        ("3.14 50% 1,000 2008,2009 end.Next U.S.A.", "3.14 50% 1,000 2008 2009 end next u.s.a"),
        ("C++ c# R&D e-mail user_name iPhone12 --- ...", "c++ c# r&d e mail user_name iphone12"),
        ("猫 狗\r\n𠮷\0\ud800", "猫 狗 𠮷"),
        ("這臺電腦的軟件", "這臺 電腦 的 軟件"),
        ("乾隆和哪吒", "乾隆 和 哪吒"),
    ],
)
def test_text_is_split_as_a_reader_would(text, terms):
    assert BARE(text) == terms.split()


@given(st.text("abcXYZ019 .,%'+#好股的", max_size=20))
def test_width_does_not_matter(text):
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)
    assert ChineseTokenizer()(wide) == ChineseTokenizer()(text)


@given(st.lists(st.text(max_size=15) | st.text("a1.好北京，Ａ\u0301\u200d\ufe0f\u20e3😀 ", max_size=8), max_size=5))
def test_documents_do_not_affect_each_other_and_nothing_is_lost(texts):
    assert ChineseTokenizer().transform(texts) == list(map(ChineseTokenizer(), texts))
    everything = ChineseTokenizer(stop_words=None, stem=False, keep_punctuation=True).transform(texts)
    for text, words in zip(texts, everything, strict=True):
        # Width, case and composed accents change the spelling, and nothing else does.
        assert plain("".join(words)) == plain("".join(chr(LOWER[ord(c)]) if ord(c) < len(LOWER) else c for c in text))


def test_chinese_is_cut_as_jieba_cuts_it(real_reviews):
    texts = [
        "".join(c if "一" <= c <= "鿕" and c.encode("gb2312", "ignore") else " " for c in t) for t in real_reviews[0]
    ]
    assert BARE.transform(texts) == [[word for word in jieba.lcut(text) if word != " "] for text in texts]


def test_threads_give_the_same_terms(real_reviews):
    one, two = (ChineseTokenizer(n_jobs=n).transform(real_reviews[0] * 2) for n in (1, 2))
    assert one == two
    assert one.breaks.tolist() == two.breaks.tolist()


def test_stems_case_and_negation():
    words = ["running", "studies", "generously", "cats"]
    assert ChineseTokenizer()(" ".join(words)) == Stemmer.Stemmer("english").stemWords(words)
    assert ChineseTokenizer(lowercase=False, stem=False)("The Ｃats") == ["Cats"]
    assert ChineseTokenizer()("我 不 没 没有 的 這 the not no don't") == ["不", "没", "没有", "not", "no", "don't"]


def test_parts_of_speech():
    text = "他很快地购买了iPhone和电脑"
    assert ChineseTokenizer(pos=("n", "v"))(text) == ["购买", "iphon", "电脑"]
    assert ChineseTokenizer(pos=("n", "e"), keep_latin=False)(text) == ["电脑"]
    assert ChineseTokenizer(pos="n")("這臺電腦的軟件") == ["電腦", "軟件"]
    assert ChineseTokenizer(pos="brand", user_dict={"云原生": "brand"})("云原生电脑") == ["云原生"]
    with pytest.raises(ValueError, match=r"'noun'.*Tags: a ad .* nr "):
        ChineseTokenizer(pos="noun").fit([])


def test_user_words_match_in_any_case_and_stay_whole():
    tokenizer = ChineseTokenizer(user_dict=["Machine Learning", "C/C++", "哈利·波特", "app", ".NET"])
    assert tokenizer("machine learning、c/c++、哈利·波特、apple .net") == [
        "machine learning",
        "c/c++",
        "哈利·波特",
        "appl",
        ".net",
    ]
    assert ChineseTokenizer()("哈利·波特") == ["哈利", "波特"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("used", ["fit", "transform"])
def test_files_travel_in_the_pickle(tmp_path, encoding, used):
    words, stop = tmp_path / "words.txt", tmp_path / "stop.txt"
    words.write_bytes("云原生数据\t100\tn\r\n".encode(encoding))
    stop.write_bytes("我们 \r\n\r\n喜欢\r\nTHE".encode(encoding))
    tokenizer = ChineseTokenizer(user_dict=words, stop_words=str(stop))
    getattr(tokenizer, used)(["好"])
    stored = pickle.dumps(tokenizer)
    words.unlink()
    stop.unlink()
    assert pickle.loads(stored)("我们喜欢the云原生数据的") == ["云原生数据", "的"]


def test_new_parameters_take_effect_without_a_fit():
    tokenizer = ChineseTokenizer()
    assert tokenizer("猫 的") == ["猫"]
    assert tokenizer.set_params(stop_words=["猫"])("猫 的") == ["的"]
    with pytest.raises(FileNotFoundError, match="neither a file nor"):
        tokenizer.set_params(stop_words="中文").fit([])


def test_another_segmenter():
    assert ChineseTokenizer(segmenter=str.split)("The Ｃats ， 的 北京大学生") == ["cat", "北京大学生"]
    assert ChineseTokenizer(segmenter=jieba.cut)("我来到 北京。") == ["来到", "北京"]
    with pytest.raises(ValueError, match="built-in segmenter"):
        ChineseTokenizer(segmenter=str.split, pos="n").fit([])
    with pytest.raises(TypeError, match="list of strings"):
        ChineseTokenizer(segmenter=str.strip)("好书")


def test_a_list_can_extend_the_built_in_stop_words():
    def words(stop_words):
        return list(ChineseTokenizer(stop_words=stop_words).transform(["图 的 房间 the room"])[0])

    assert words(["default", "图"]) == ["房间", "room"]
    assert words(["english", "图"]) == ["的", "房间", "room"]


def test_punctuation_can_be_kept_in_chinese_texts_only():
    tokens = ChineseTokenizer(keep_punctuation="chinese", stop_words=None).transform(["好吗?", "good, right?"])
    assert list(map(list, tokens)) == [["好", "吗", "?"], ["good", "right"]]
