import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from sklearn_textsel import HTMLStripper, TextCleaner

parsers = pytest.mark.parametrize("parser", ["lexbor", "beautifulsoup"])


@parsers
@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("<b>北</b>京<br>上海<P>广州</P>深圳", "北京 上海 广州 深圳"),
        ("<!DOCTYPE html><title>题</title><style>p{}</style><script>if(a<b)'<p>x'</script><!-- 注 -->文", "题 文"),
        ("<table><tr><td>甲<td>乙</table><ul><li>丙<li>丁</ul>", "甲 乙 丙 丁"),
        ("<p>&lt;b&gt; &amp;amp; &#20013;&nbsp;文</p>", "<b> &amp; 中 文"),
        ("<p>看<span hidden>不见</span>得见<template>x</template><noscript>y</noscript></p>", "看得见"),
        ('<meta charset="gb2312"><p title="a<div>b">中文</p>', "中文"),
        ("<!-- <b> -->文", "文"),
        ("<p>文</p><script>cut off", "文"),
        ("<p>用 <b>标签</b> 加载 <script> 之后的字</p>", "用 标签 加载 <script> 之后的字"),
        ("好评 a<b<br>价格<100", "好评 a<b 价格<100"),
    ],
)
def test_visible_text(page, words, parser):
    assert HTMLStripper(parser=parser).transform([page])[0].split() == words.split()


@pytest.mark.parametrize(
    "text", ["a<b", "价格<100", "a<b and c>d", "AT&T ?x=1&copy=2", "vector<int>", "<me@example.com>", "&notes;"]
)
def test_plain_text_loses_nothing(text):
    assert HTMLStripper().transform([text]) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "How do I load a <script> tag after the page is ready?",
        "<iframe> 跨域怎么解决",
        "请问<style>标签写在哪里",
        'Why does <script src="a.js"> block the page?',
        "What is the difference between <div> and <span>?",
        "Put it between <b> and </b> tags",
        "`<template>` hides its content",
        "我忘了写</div>，页面就乱了",
        "Is <br> or <br/> right?",
    ],
)
def test_prose_that_mentions_a_tag_stays_whole(text):
    assert HTMLStripper().transform([text]) == [text]
    assert HTMLStripper(keep_mentioned_tags=False).transform([text]) != [text]


def test_only_traditional_texts_are_converted_automatically():
    texts = ["這間飯店的房間很乾淨，裡面也安靜", "乾隆的著作", "plain", "這個軟體很好用"]
    simplified = ["这间饭店的房间很干净,里面也安静", "乾隆的著作", "plain", "这个软体很好用"]
    assert TextCleaner(to_simplified="auto").transform(texts) == simplified
    with pytest.raises(ValueError, match="to_simplified"):
        TextCleaner(to_simplified="yes").transform(texts)


def element(children):
    return st.tuples(st.sampled_from(["div", "section", "span", "em", "script"]), st.lists(children, max_size=4)).map(
        lambda pair: f"<{pair[0]}>{'x<y' if pair[0] == 'script' else ''.join(pair[1])}</{pair[0]}>"
    )


@given(st.recursive(st.sampled_from(["北", "京", "a", " ", "&amp;", "<br>", "<!--c-->"]), element))
def test_words_equal_a_walk_with_beautifulsoup(fragment):
    tree = BeautifulSoup(page := f"<div>{fragment}</div>", "html.parser")
    for tag in tree(["div", "section", "br"]):
        tag.insert_before(" ")
        tag.insert_after(" ")
    assert HTMLStripper().transform([page])[0].split() == tree.get_text().split()


@parsers
def test_drop(parser):
    page = "<nav><a class=ad>首页</a></nav>甲<div class=ad>广告</div>乙<footer>版权</footer>"
    assert HTMLStripper(["nav, footer", ".ad"], parser).transform([page]) == ["甲 乙"]
    with pytest.raises(ValueError, match="not a CSS selector"):
        HTMLStripper("a[", parser).fit([])


@pytest.mark.parametrize(
    "opening", ["<div>", "<b>", "<ul><li>", "<div></span>", "<span><div></span></div>", "<table><td>"]
)
def test_deep_nesting_is_refused(opening):
    with pytest.raises(ValueError, match=r"Row 1 nests.*10,000"):
        HTMLStripper().transform(["", "<html>" + opening * 100_000 + "深"])


def test_endless_attributes_are_refused_but_a_long_value_is_not():
    numbers = " ".join(f"a{number}" for number in range(50_000))
    assert HTMLStripper().transform([f'<svg><path d="{numbers}"/></svg>图']) == ["图"]
    with pytest.raises(ValueError, match="attributes"):
        HTMLStripper().transform([f"<p {numbers}></p>"])


def test_a_long_flat_page_is_not_refused():
    page = "<ul>" + "<li><a href=x><b>条</b></a><br><p>目" * 20_000
    assert HTMLStripper().transform([page])[0].split() == ["条", "目"] * 20_000


@pytest.mark.parametrize(
    ("options", "text", "cleaned"),
    [
        ({}, "ＡＢＣ１２３\u3000！", "ABC123 !"),
        ({}, "北\u200b京\0\ufeff\x07好\u200d的\t👩‍💻می\u200cخ", "北京好的\t👩‍💻می\u200cخ"),
        ({}, "中华人民共\r\n和国\n成立\n\n了。经\n济", "中华人民共和国\n成立\n\n了。经济"),
        ({"unwrap": False, "fold_width": False}, "经\n济Ａ", "经\n济Ａ"),
        ({}, "见http://a.cn @张三 a@b.cn 10000 好好好好好 臺", "见http://a.cn @张三 a@b.cn 10000 好好好好好 臺"),
        ({"urls": "drop"}, "见https://a.cn/x?y=1&z=(2)谢谢，www.b.com，OK(http://c.cn).", "见 谢谢, ,OK( )."),
        ({"emails": "placeholder"}, "写信给a.b@c.com.cn吧", "写信给 xemail 吧"),
        ({"mentions": "drop"}, "回复@张三：好 @bob_1 a@b.cn", "回复 :好   a@b.cn"),
        ({"digits": "placeholder"}, "共１,200.5元", "共 xnumber 元"),
        ({"max_repeat": 2}, "好好好好 好评好评好评 1000000", "好好 好评好评 1000000"),
        ({"patterns": [r"【.*?】"]}, "【广告】正文", " 正文"),
        ({"patterns": {r"(\d+)块": r"\1元"}}, "5块", "5元"),
        ({"to_simplified": True, "strip_invisible": False}, "電腦\0軟件\ud800乾隆", "电脑\0软件\ud800乾隆"),
    ],
)
def test_cleaner(options, text, cleaned):
    assert TextCleaner(**options).transform([text]) == [cleaned]


@given(st.lists(st.text("经济\r\n\0Ａa\u200d😀 ", max_size=8), max_size=12))
def test_cleaning_keeps_documents_apart_and_all_that_shows(texts):
    cleaned = TextCleaner().transform(texts)
    assert cleaned == [TextCleaner().transform([text])[0] for text in texts]
    for before, after in zip(texts, cleaned, strict=True):
        assert list(filter(str.isprintable, after)) == list(filter(str.isprintable, before.replace("Ａ", "A")))


@pytest.mark.parametrize("options", [{"urls": "remove"}, {"max_repeat": 0}, {"patterns": ["("]}])
def test_bad_cleaner_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TextCleaner(**options).fit([])


@pytest.mark.parametrize(
    ("start", "row"),
    [
        ("<table>", "<tr><td><span>条"),
        ("<table>", "<tr><td><b id={}>条</td></tr>"),
        ("<ul>", "<li><span><a href={}>条"),
        ("", "<p><b>条"),
    ],
)
def test_unclosed_elements_that_the_next_row_closes_are_not_nesting(start, row):
    page = start + "".join(map(row.format, range(10_001))) + "<!-- " + "<b> " * 10_001 + "-->"
    assert HTMLStripper().transform([page + "<script>" + "a<b;" * 10_001 + "</script>"])[0].split() == ["条"] * 10_001
