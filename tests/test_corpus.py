import csv
import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from workbook_builders import build_xlsb

from sklearn_textsel import load_corpus

pytestmark = pytest.mark.filterwarnings("ignore:.*only one document")

SHEETS = Path(__file__).parent / "sheets"
TEXTS = ["房间很干净，服务周到", "苹果不新鲜, 差评", "屏幕很清楚", "早餐种类太少了"]
LABELS = ["01", "NA", "1", "01"]
ROWS = list(zip(LABELS, TEXTS, strict=True))


def delimited(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


CSV = delimited([("label", "text"), *ROWS])
OBJECTS = [{"id": 7, "text": text, "label": label} for label, text in ROWS]
JSONL = "\n".join(json.dumps(record, ensure_ascii=False) for record in OBJECTS)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"表{number}")
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


FORMS = {
    "plain.csv": CSV,
    "upper.CSV": CSV.replace("label,text", " Label , TEXT"),
    "mac.csv": CSV.replace("\r\n", "\r"),
    "no-end.csv": CSV.strip(),
    "title.csv": f"评论数据\n\n# 2027\nValues,\n{CSV}\n,\n  \n",
    "sep.csv": "sep=;\n" + delimited([("标签", "内容"), *ROWS], delimiter=";"),
    "quoted.csv": delimited([("label", "text", ""), *((*row, "") for row in ROWS)], quoting=csv.QUOTE_ALL),
    "spaces.csv": "label, text\n" + "".join(f'{label}, "{text}"\n' for label, text in ROWS),
    "twice-ended.csv": CSV.replace("\r\n", "\r\r\n"),
    "bars.csv": delimited([("label", "text"), *ROWS], delimiter="|"),
    "numbered.csv": pd.DataFrame(ROWS).to_csv(index=False),
    "indexed.csv": pd.DataFrame(ROWS, columns=["label", "text"]).to_csv(),
    "plain.csv.gz": gzip.compress(CSV.encode()),
    "lines.ndjson": JSONL,
    "lines.txt": JSONL,
    **{
        f"{orient}.json": pd.DataFrame(OBJECTS).to_json(orient=orient)
        for orient in ("columns", "index", "split", "table")
    },
    "lists.json": json.dumps({"text": TEXTS, "label": LABELS}, indent=1),
    "binary.parquet": pd.DataFrame({"text": list(map(str.encode, TEXTS)), "label": LABELS}).to_parquet(),
    "pages.parquet.gz": pd.DataFrame(OBJECTS).to_parquet(compression="gzip"),
    "whole.parquet.gz": gzip.compress(pd.DataFrame(OBJECTS).to_parquet()),
    "book.xlsx.gz": gzip.compress(workbook([("label", "text"), *ROWS])),
    "book.xlsm": workbook([("label", "text"), *ROWS]),
    **{f"book.{suffix}": (SHEETS / f"reviews.{suffix}").read_bytes() for suffix in ("xls", "ods")},
    "book.xlsb": build_xlsb(dict(enumerate([("label", "text"), *ROWS]))),
    "headless.csv": delimited(ROWS),
    "unfamiliar.csv": delimited([("评价", "品类"), *(row[::-1] for row in ROWS)]),
    "tabs.tsv": delimited([("label", "text"), *ROWS], delimiter="\t"),
    "label-first.txt": delimited(ROWS, delimiter="\t"),
    "text-first.txt": delimited([row[::-1] for row in ROWS], delimiter="\t"),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
    "lines.jsonl": JSONL,
    "array.json": json.dumps(OBJECTS, indent=1),
    "lines.jsonl.gz": gzip.compress(JSONL.encode("gbk")),
    "table.parquet": pd.DataFrame(OBJECTS).to_parquet(),
    "book.xlsx": workbook(
        [["说明"], ["第二张表是数据"]],
        [["标题"], [], [None, "label", "text"], *((None, int(a) if a == "1" else a, b) for a, b in ROWS)],
    ),
    **{
        f"{encoding}.csv": CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk")
    },
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.filterwarnings("error", "ignore:.*only one document")
def test_every_form_gives_the_same_corpus(load, name):
    corpus = load(name, FORMS[name])
    assert (corpus.texts, corpus.labels, corpus.classes) == (TEXTS, LABELS, ["01", "1", "NA"])


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        (
            'label,text\n1,很好\n0,很差\n1,"优点:\n1,干净\n2,便宜"\n0,一般',
            {},
            "1 很好|0 很差|1 优点:\n1,干净\n2,便宜|0 一般",
        ),
        (
            'id,text,label\n4,ok,neg\n5,"Great, kind staff\nReturn, for sure",pos\n',
            {},
            "neg ok|pos Great, kind staff\nReturn, for sure",
        ),
        ("text,label\n发货很快\r但是包装破了,差评\n很满意,好评\n", {}, "差评 发货很快\r但是包装破了|好评 很满意"),
        ("text,label\n很\0好,好评\n", {}, "好评 很\0好"),
        (
            "1_!_101_!_体育_!_球队夺冠_!_球队,冠军\n",
            {"separator": "_!_", "header": False, "text": 4, "label": 3},
            "体育 球队夺冠",
        ),
        (
            "utterance,kind\nhow do I pay,question\nlove it,praise\nhate it,complaint",
            {},
            "question how do I pay|praise love it|complaint hate it",
        ),
        (
            "how do I pay,question\nlove it,praise\nwhat is it,question",
            {},
            "question how do I pay|praise love it|question what is it",
        ),
        ("顾客原话,去向\n太慢,物流\n", {"header": True, "text": 1}, "物流 太慢"),
        ("text,label\n太慢了真是的,物流\n", {"header": False, "text": 1}, "label text|物流 太慢了真是的"),
        ("序号,您对本次服务有什么建议？,类别\n1,太慢了,物流\n2,太贵了,价格\n", {}, "物流 太慢了|价格 太贵了"),
        ("text,label\n甲,[体育]\n乙,1.5\n丙,1\n丁,5\n", {}, "[体育] 甲|1.5 乙|1 丙|5 丁"),
        ("text,label\n甲,+\n乙,-\n", {}, "+ 甲|- 乙"),
    ],
    ids=range(12),
)
@pytest.mark.filterwarnings("error", "ignore:.*only one document")
def test_a_valid_file_is_read_as_it_stands(load, content, options, rows):
    corpus = load("valid.csv", content, **options)
    assert "|".join(map(" ".join, zip(corpus.labels, corpus.texts, strict=True))) == rows


@pytest.mark.parametrize("last", ["不错", '他说"不错"'])
@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_stray_quote_is_repaired_and_reported(load, last, separator, order):
    rows = [("label", "text"), ("a", "很好"), ("b", '"太差'), ("a", "还行"), ("b", last), ("b", "一般")]
    with pytest.warns(UserWarning, match="lines were read with their stray quotes as text: 3."):
        corpus = load("stray.csv", "\n".join(separator.join(row[::order]) for row in rows))
    assert list(zip(corpus.labels, corpus.texts, strict=True)) == rows[1:]


def test_in_a_broken_file_two_stray_quotes_swallow_no_rows(load):
    with pytest.warns(UserWarning, match="stray quotes as text: 2, 3."):
        corpus = load("stray.tsv", 'label\ttext\na\t"Best" film\nb\t"so bad\na\tfine\nb\treally"\n')
    assert corpus.texts == ['"Best" film', '"so bad', "fine", 'really"']


def test_the_last_column_keeps_its_separators(load):
    with pytest.warns(UserWarning, match="extra fields as part of the text: 2."):
        corpus = load("a.csv", "9001,1,很满意\n9002,0,太慢了,不会再买\n9003,1,不错", text=3, label=2)
    assert (corpus.texts[1], list(corpus.repaired.values())) == ("太慢了,不会再买", [[2]])


def test_rows_above_the_header_are_reported_if_they_could_be_data(load):
    with pytest.warns(UserWarning, match="above the header: 1."):
        assert load("a.csv", f"Exported,2027-01-04\n{CSV}").texts == TEXTS


def test_line_numbers_across_blocks_and_line_breaks(load):
    texts = [f"第{row}条\n评论" if row % 1000 == 7 else f"第{row}条评论" for row in range(20_000)]
    corpus = load("long.csv", delimited([("text", "label"), *((text, "x") for text in texts)]))
    assert corpus.texts == texts
    assert corpus.rows == [2 + row + (row + 992) // 1000 for row in range(20_000)]


def test_many_unclosed_quotes_are_refused(load, monkeypatch):
    monkeypatch.setattr("sklearn_textsel.corpus._records._MAX_LINES_READ_AGAIN", 10_000)
    with pytest.raises(ValueError, match=r"a\.csv, line \d+: too many quotes"):
        load("a.csv", "label,text\n" + 'a","\n' * 1000)


def test_a_very_long_text(load):
    assert len(load("long.csv", f'label,text\na,"{"长," * 200_000}"\n').texts[0]) == 400_000
    assert csv.field_size_limit() == 131_072


def test_skipped_rows_are_counted(load):
    with pytest.warns(UserWarning, match=r"1 with no text \(6\); 3 with no label \(7, 8, 9\)"):
        corpus = load("gaps.csv", CSV + "01,\n,无标签\n#N/A,公式错误\n#SPILL!,溢出\nlabel,text\n")
    assert corpus.skipped == {"no text": [6], "no label": [7, 8, 9], "a repeated header": [10]}
    assert (corpus.unlabelled, corpus.text_columns, corpus.label_columns) == (
        ["无标签", "公式错误", "溢出"],
        ["text"],
        ["label"],
    )
    assert repr(corpus).startswith("Corpus: 4 labelled texts, 3 classes, 3 unlabelled texts")
    assert TEXTS[0] not in repr(corpus)
    assert corpus.rows == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("joined.csv", "text,label\n甲,x\n乙,y/x/x\n丙,y\n", {"label_separator": "/"}),
        ("hot.csv", "text,x,y\n甲,1,0\n乙,1,1\n丙,,1\n", {}),
        ("hot.csv", "text,x,z,y\n甲,1,5,0\n乙,1,5,1\n丙,0,5,1\n", {"label": ["x", "Y"]}),
        (
            "lists.jsonl",
            "\n".join(
                json.dumps({"text": t, "labels": list(c)}) for t, c in zip("甲乙丙", ["x", "xy", "y"], strict=True)
            ),
            {},
        ),
        ("fasttext.txt", "__label__x 甲\n__label__x, __label__y 乙\n__label__y, 丙\n", {}),
        ("fasttext.txt", "__label__x,甲\n__label__x,__label__y,乙\n__label__y,丙\n", {"separator": ","}),
        ("fasttext.txt", "__label__x 甲\n__label__x,y 乙\n__label__y 丙\n", {"label_separator": ","}),
        ("pandas.csv", pd.DataFrame({"text": list("甲乙丙"), "labels": [["x"], ["x", "y"], ["y"]]}).to_csv(), {}),
        (
            "numpy.csv",
            delimited([("text", "label"), ("甲", "('x',)"), ("乙", "['x' 'y']"), ("丙", "[np.str_('y')]")]),
            {},
        ),
        ("none.csv", "text,label\n甲,x/-\n乙,y/x\n丙,y\n", {"label_separator": "/", "none_label": "-"}),
        (
            "lists.parquet",
            pd.DataFrame({"text": list("甲乙丙"), "labels": [["x"], ["x", "y"], ["y"]]}).to_parquet(),
            {},
        ),
        ("fasttext.txt", "__label__x 甲\n__label__x __label__y 乙\n丙 __label__y\n", {}),
    ],
    ids=range(12),
)
def test_multi_label(load, name, content, options):
    corpus = load(name, content, **options)
    assert (corpus.texts, corpus.labels.tolist(), corpus.classes) == (
        list("甲乙丙"),
        [[1, 0], [1, 1], [0, 1]],
        ["x", "y"],
    )


def test_several_text_columns_and_merged_cells(load):
    book = openpyxl.Workbook()
    for row in [["标题", "正文", "类别"], ["甲", "乙", "x"], ["丙", None, None]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(data := io.BytesIO())
    corpus = load("merged.xlsx", data.getvalue(), text=["标题", "正文"])
    assert (corpus.texts, corpus.labels) == (["甲\n\n乙", "丙"], ["x", "x"])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "title,body,label\n甲,乙,x\n", {}, "text= from its columns: 'title', 'body', 'label'"),
        ("a.csv", "text,author,city\n甲,乙,丙\n", {}, "label= from its columns"),
        ("a.csv", CSV, {"text": "review"}, "no column 'review'"),
        ("a.csv", CSV, {"text": "label", "label": "label"}, "both text and label"),
        ("a.csv", "text,label\n甲,x\n乙,丙,y\n", {}, "line 3 has 3 fields"),
        ("a.csv", "text,label\n甲,x\n乙,x/y\n丙,y\n", {}, "label_separator='/'"),
        ("a.csv", "text,label\n甲,物流\n乙,价格\n丙,物流#价格\n", {}, "line 4 .*label_separator='#'"),
        ("a.csv", "text,label\n" + "甲,a\n乙,b\n" * 9000 + "丙,a/b\n", {}, "line 18002 .*label_separator='/'"),
        ("a.csv", "text,label\n甲,a、b\n乙,b、a\n", {}, "label_separator='、'"),
        ("a.csv", "text,label\n甲,a/b\n乙,|\n", {"label_separator": "/"}, r"line 3.*none_label='\|'"),
        ("a.txt", "__label__财经,股市 上涨\n", {}, "line 1 .*separator=','"),
        ("a.jsonl", '{"text": "甲", "labels": [1, 0, 0]}\n{"text": "乙", "labels": [0, 1]}', {}, "line 1 .*a 0 or a 1"),
        ("a.csv", "标题,评价内容,标签\n好,房间很干净,好评\n", {}, "both '标题' and '评价内容'.*text="),
        ("a.csv", "title,review_text,label\nok,fine,x\n", {}, "both 'title' and 'review_text'"),
        ("a.csv", "title,story,label\nok,it was fine for us,x\n", {}, "both 'title' and 'story'"),
        ("a.csv", "很好,好评\n太差,差评\n", {}, "header=True or header=False"),
        ("a.csv", "refund,question\nI love it a lot,praise\nthis is no good,complaint\n", {}, "header=True"),
        ("a.csv", "甲,乙;1\n丙,丁;1\n", {}, "separator=',' or separator=';'"),
        (
            "a.csv",
            ("text,label\n" + "the room was very clean,好\nit was too slow for me,差\n" * 9).encode("gbk"),
            {},
            "'cp1252' for .*ºÃ.*'gb18030' for .*好",
        ),
        (
            "a.csv",
            ("text,label\n" + "這家飯店的房間很乾淨，價格是€一百,好\n" * 9).encode("cp950"),
            {},
            "'cp950' for .*飯店",
        ),
        (
            "a.parquet",
            pd.DataFrame({"text": ["很好".encode("gbk")], "label": "x"}).to_parquet(),
            {},
            "row 1 .*encoding=",
        ),
        ("a.xlsx", workbook([("label", "text"), *ROWS], ROWS), {}, "sheet=: '表0', '表1'"),
        ("a.csv", "", {}, "no rows"),
        ("a.csv", f"```csv\n{CSV}```", {}, "code fence"),
        ("a.csv", CSV.encode("gbk"), {"encoding": "utf-8"}, "not utf-8 text"),
        (
            "a.csv",
            CSV.encode().replace("干".encode(), b"\xff"),
            {},
            r"a\.csv can be read in two ways.*encoding='utf-8' for .*房间",
        ),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-12], {}, "not a whole gzip file"),
        ("a.jsonl", JSONL + '\n{"text": ', {}, "line 5 is not valid JSON"),
        ("a.jsonl", '{"text": ' + "[" * 200_000, {}, "too deeply"),
        ("a.xlsx", b"not a workbook", {}, "not a workbook"),
        ("a.xlsx", workbook(*[[("label", "text"), *ROWS]] * 2), {}, "sheet=: '表0', '表1'"),
        ("a.parquet", b"nothing", {}, "not a Parquet file"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_errors_name_the_cause(load, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        load(name, content, **options)


def test_a_far_stray_cell_is_refused(load):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "x"
    book.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as archive, zipfile.ZipFile(lying := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, archive.read(name).replace(b'ref="A1:XFD1048576"', b'ref="A1"'))
    for content in (data, lying):
        with pytest.raises(ValueError, match="reaches cell XFD1048576"):
            load("far.xlsx", content.getvalue())


def test_western_text_is_told_from_broken_utf8(load):
    content = "label,text\na,Un café très réussi\n"
    assert load("a.csv", content.encode("cp1252")).texts == ["Un café très réussi"]
    with pytest.raises(ValueError, match="'utf-8' for 'a,Un café"):
        load("a.csv", content.encode() + b"b,\xff ok\n")


def test_look_alike_labels_are_pointed_out(load):
    with pytest.warns(UserWarning, match=r"format: '1' and '1.0'; 'Sport' and 'sport'\.$"):
        load("a.csv", "text,label\n甲,1\n乙,1.0\n丙,Sport\n丁,sport\n戊,01\n")


def test_chinese_after_megabytes_of_ascii(load):
    content = "label,text\n" + "a,plain words\n" * 100_000 + "b,房间很干净，服务周到\n"
    assert load("late.csv", content.encode("gbk")).texts[-1] == "房间很干净，服务周到"


def test_a_folder_per_class(tmp_path):
    long = "这家酒店的房间很干净，服务也很周到。\n" * 80
    files = {
        "酒店/1.txt": (long + "𠮷").encode("gb18030"),
        "酒店/2.txt": long.encode("gbk"),
        "水果/深/3.html": "<p>苹果</p>".encode("utf-16"),
        "水果/.DS_Store": b"\0\xff",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    corpus = load_corpus(tmp_path)
    assert (corpus.texts, corpus.labels) == (["<p>苹果</p>", long + "𠮷", long], ["水果", "酒店", "酒店"])
    with pytest.raises(ValueError, match="no subdirectory"):
        load_corpus(tmp_path / "酒店")


def test_broken_bytes_need_a_named_encoding(load):
    content = (CSV * 20).encode("gbk") + b"x,\xff\n"
    with pytest.raises(ValueError, match=r"a\.csv .*encoding='gb18030'"):
        load("a.csv", content)
    with pytest.warns(UserWarning, match="header"), pytest.warns(UnicodeWarning, match=r"a\.csv, line 101: 1 broken"):
        assert load("a.csv", content, encoding="gbk").texts[-1] == "\ufffd"


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("gbk", ["don’t", *["plain words"] * 100, "房间很干净，服务周到"]),
        ("cp950", [*["這家飯店的房間很乾淨，服務也很好"] * 100, "這裏很好"]),
        ("utf-16-le", ["plain words"] * 3),
    ],
)
def test_the_whole_file_decides_the_encoding(load, encoding, texts):
    assert (
        load("a.csv", delimited([("text", "label"), *((text, "x") for text in texts)]).encode(encoding)).texts == texts
    )


def test_lists_of_flags_are_labels_by_position(load):
    corpus = load("a.jsonl", '{"text": "发货快", "labels": [1, 0, 0]}\n{"text": "贵", "labels": [0, 1, 1]}')
    assert (corpus.classes, corpus.labels.tolist()) == (["0", "1", "2"], [[1, 0, 0], [0, 1, 1]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            '{"text": "甲", "label": ["a"]}\n{"text": "乙", "label": []}\n' * 2,
            "2 of 4 rows have an empty set",
        ),
        (
            "a.csv",
            "text,label\n" + "甲,好评\n" * 3000 + "乙,好平\n丙,好评\n",
            r"only one document.*'好平' \(line 3002\)",
        ),
        ("a.csv", "text,label\n" + "甲,好评\n乙,?\n" * 2, r"'\?' \(line 3\) has no letter.*none_label"),
        ("a.csv", "text,x,y\n甲,1,0\n乙,1,1\n丙,,\n丁,0,1\n", r"1 with no label \(4\)"),
    ],
    ids=range(4),
)
def test_doubtful_labels_are_pointed_out(load, name, content, message):
    with pytest.warns(UserWarning, match=message):
        load(name, content)


def test_a_folder_of_parquet_parts(tmp_path):
    frame = pd.DataFrame({"text": [f"第{row}条" for row in range(12)], "label": "x"})
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    for row in range(12):
        frame[row : row + 1].to_parquet(tmp_path / f"parts/part.{row}.parquet")
    assert load_corpus(tmp_path / "parts").texts == frame["text"].tolist()
    frame.to_parquet(tmp_path / "by-label.parquet", partition_cols=["label"])
    assert load_corpus(tmp_path / "by-label.parquet").labels == ["x"] * 12


def test_a_workbook_is_read_as_its_user_sees_it(load):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        lookup, sheet = book.add_worksheet(), book.add_worksheet()
        sheet.activate()
        lookup.hide()
        lookup.write_row(0, 0, ["text", "label"])
        lookup.write_row(1, 0, ["说明", "代码"])
        sheet.merge_range("A1:A2", "内容")
        sheet.merge_range("B1:B2", "类别")
        for row, text in enumerate(TEXTS, 2):
            sheet.write_string(row, 0, text)
            sheet.write_number(row, 1, row % 2, book.add_format({"num_format": "00"}))
        sheet.write_formula(5, 1, "=NA()", None, "#N/A")
    with pytest.warns(UserWarning, match=r"left out rows: 1 with no label \(6\)\.$"):
        corpus = load("a.xlsx", data.getvalue())
    assert (corpus.texts, corpus.labels, corpus.rows) == (TEXTS[:3], ["00", "01", "00"], [3, 4, 5])


def test_an_ods_sheet_keeps_merged_labels_and_leading_zeros(load):
    def text(value, more=""):
        return f'<table:table-cell office:value-type="string"{more}><text:p>{value}</text:p></table:table-cell>'

    def row(*cells, n=1):
        return f'<table:table-row table:number-rows-repeated="{n}">{"".join(cells)}</table:table-row>'

    gap, covered = '<table:table-cell table:number-columns-repeated="2"/>', "<table:covered-table-cell/>"
    seven = '<table:table-cell office:value-type="float" office:value="7"><text:p>007</text:p></table:table-cell>'
    rows = [
        row(gap, n=2),
        row(gap, text("text"), text("label")),
        row(gap, text("很甜"), seven, n=2),
        row(gap, text("房间很大"), text("酒店", ' table:number-rows-spanned="3"')),
        row(gap, text("房间干净"), covered),
        row(gap, text("前台热情"), covered),
        row(gap, text("很新鲜"), seven),
    ]
    notes = row(text("说明", ' table:number-rows-spanned="9"'))
    sheets = f'<table:table table:name="notes">{notes}</table:table><table:table table:name="data">{"".join(rows)}'
    with zipfile.ZipFile(SHEETS / "reviews.ods") as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(?s)<table:table .*(?=</table:table>)", sheets.encode(), old.read(name)))
    corpus = load("merged.ods", data.getvalue())
    assert corpus.labels == ["007", "007", "酒店", "酒店", "酒店", "007"]
    assert corpus.rows == [4, 5, 6, 7, 8, 9]
