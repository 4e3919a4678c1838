"""Archives, ARFF, Parquet directories, several files, and a file or a sheet for each class."""

import datetime
import io
import zipfile

import pandas as pd
import pytest
import xlwt
from workbook_builders import Number, build_ods, build_xls, build_xlsb, build_xlsx, build_zip

from sklearn_textsel import load_corpus

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CSV = "text,label\n房间很干净,酒店\n苹果很甜,水果\n"
PAIRS = [("房间很干净", "酒店"), ("苹果很甜", "水果")]


def get_pairs(corpus):
    return list(zip(corpus.texts, corpus.labels, strict=True))


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [directory / name for name in contents]


@pytest.mark.parametrize(
    "members",
    [
        {"data.csv": CSV.encode("gbk"), "README.txt": "notes", "__MACOSX/._data.csv": "\0"},
        {"export/": "", "export/data.csv": CSV, "export/数据说明.txt": "notes", "export/LICENSE": "MIT"},
        {"README.md": "notes", "data/train.csv": CSV},
        {"data.xlsx": build_xlsx(dict(enumerate([("text", "label"), *PAIRS])))},
        {"data.parquet": pd.DataFrame(PAIRS, columns=["text", "label"]).to_parquet()},
        {f"t/label={label}/0.parquet": pd.DataFrame({"text": [text]}).to_parquet() for text, label in PAIRS},
        {"corpus/readme": "notes", **{f"corpus/{label}/1.txt": text for text, label in PAIRS}},
        {f"{label}\\1.txt": text for text, label in PAIRS},
    ],
    ids=range(8),
)
def test_zip_archives(load, members):
    assert sorted(get_pairs(load("a.zip", build_zip(members)))) == PAIRS


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_zip_member_names_in_a_system_encoding(load, encoding):
    classes = {"酒店住宿": "a", "新鲜水果": "b"}
    content = build_zip({f"{fill * len(name.encode(encoding))}/1.txt": "文本" for name, fill in classes.items()})
    for name, fill in classes.items():
        content = content.replace(fill.encode() * len(name.encode(encoding)), name.encode(encoding))
    assert load("a.zip", content).classes == sorted(classes)


def test_unreadable_zip_archives_name_the_cause(load):
    with pytest.raises(ValueError, match=r"label_source='file'.*'test\.csv', 'train\.csv'"):
        load("a.zip", build_zip({"train.csv": CSV, "test.csv": CSV}))
    with pytest.raises(ValueError, match="not a zip archive"):
        load("a.zip", build_zip({"a.csv": CSV})[:-30])
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", CSV)
    with pytest.raises(ValueError, match=r"a\.zip/a\.csv is not a whole zip member"):
        load("a.zip", content.getvalue().replace(b"label", b"LABEL"))


ARFF = r"""% Saved by Weka
@relation 'reviews'

@attribute	contents string
@ATTRIBUTE day DATE "yyyy-MM-dd"
@attribute @@class@@ {neg,'very pos'}

@data
'It\'s fine;\n50\% \"off\", a\\b','2027-01-04','very pos'
"太慢了",?,neg
% a comment
'not labelled',?,?
{0 'sparse row', 2 'very pos'}
"""


def test_arff(load):
    corpus = load("a.arff", ARFF.replace("{0 'sparse row',", "{0 'sparse row', 1 ?,"))
    assert get_pairs(corpus) == [
        ('It\'s fine;\n50% "off", a\\b', "very pos"),
        ("太慢了", "neg"),
        ("sparse row", "very pos"),
    ]
    assert (corpus.rows, corpus.unlabelled) == ([9, 10, 13], ["not labelled"])
    with pytest.raises(ValueError, match=r"a\.arff, line 10 is not valid ARFF: BadNominalValue"):
        load("a.arff", ARFF.replace("?,neg", "?,5%x"))


def test_a_file_for_each_class(tmp_path):
    paths = write_files(
        tmp_path,
        {
            "pos.xls": build_xls({0: ["房间干净，很好"], 1: ["还行"]}),
            "neg.txt": "太慢了,差评\n\n还行\n".encode("gbk"),
            "01.csv": "id,text\n1,一般\n",
        },
    )
    expected = [("房间干净，很好", "pos"), ("还行", "pos"), ("太慢了,差评", "neg"), ("还行", "neg"), ("一般", "01")]
    corpus = load_corpus(paths, label_source="file")
    assert (get_pairs(corpus), corpus.rows, corpus.label_columns) == (expected, [1, 2, 1, 3, 2], [])
    assert corpus.files == [str(paths[index]) for index in (0, 0, 1, 1, 2)]
    assert sorted(get_pairs(load_corpus(tmp_path, label_source="file"))) == sorted(expected)
    for source in (paths, tmp_path):
        with pytest.raises(ValueError, match="label_source='file'"):
            load_corpus(source)
    with pytest.raises(ValueError, match="label_source='name' is not supported"):
        load_corpus(paths, label_source="name")


def test_every_line_of_a_class_file_is_a_text(load):
    lines = ["Review", '"Best phone', "slow", 'screen is 5"']
    assert load("pos.txt", "\n".join(lines), label_source="file").texts == lines


def test_a_class_file_that_is_named_like_documentation_is_reported(tmp_path):
    paths = write_files(tmp_path, {"notice.txt": "停水通知", "order.txt": "请尽快发货"})
    with pytest.warns(UserWarning, match=r"skipped as documentation: 'notice\.txt'"):
        assert load_corpus(tmp_path, label_source="file").classes == ["order"]
    assert load_corpus(paths, label_source="file").classes == ["notice", "order"]


def test_the_sheet_option_reaches_a_later_workbook(tmp_path):
    sheets = [{0: ["text", "label"], 1: [text, "x"]} for text in "甲乙"]
    paths = write_files(tmp_path, {"a.csv": CSV, "b.xlsx": build_xlsx(*sheets, titles=["一月", "二月"])})
    assert load_corpus(paths, sheet="二月").texts[2:] == ["乙"]


def test_a_sheet_for_each_class(load):
    content = build_xlsx({0: ["评论"], 1: ["很好"], 2: ["不错"]}, {}, {0: ["太差"]}, titles=["好评", "空", "差评"])
    assert get_pairs(load("a.xlsx", content, label_source="sheet")) == [
        ("很好", "好评"),
        ("不错", "好评"),
        ("太差", "差评"),
    ]
    with pytest.raises(ValueError, match="label_source='sheet'"):
        load("a.xlsx", content)


def test_a_later_file_relabels_and_a_blank_erases_nothing(tmp_path):
    contents = {
        "a.csv": "text,label\n甲,x\n甲,x\n乙,typo\n丙,\n丙,\n丁,y\n",
        "fix.csv": "Label;Text\ny;甲\ny; 乙 \nx;丙\n;丁\n",
    }
    with pytest.warns(UserWarning, match=r"fix\.csv changes the label of 3 rows and labels 1 unlabelled rows"):
        corpus = load_corpus(write_files(tmp_path, contents))
    assert get_pairs(corpus) == [("甲", "y"), ("甲", "y"), ("乙", "y"), ("丙", "x"), ("丁", "y")]
    assert (corpus.classes, corpus.unlabelled, corpus.rows) == (["x", "y"], ["丙"], [2, 3, 4, 5, 7])


@pytest.mark.parametrize("options", [{}, {"label": "topic"}, {"label": 2}])
def test_a_later_file_needs_the_first_ones_columns(tmp_path, options):
    paths = write_files(tmp_path, {"t.csv": "text,topic\n甲,x\n", "s.csv": "text,sentiment\n乙,y\n"})
    with pytest.raises(ValueError, match=r"s\.csv has no column 'topic'"):
        load_corpus(paths, **options)


def test_column_numbers_bind_in_every_file_without_a_header(tmp_path):
    contents = {"a.tsv": "x\t备注很长很长\t甲\n", "b.tsv": "y\t乙\t另一段很长的文本\n", "c.tsv": "y\t一段文本\n"}
    first, second, narrow = write_files(tmp_path, contents)
    options = {"text": 3, "label": 1, "header": False}
    assert load_corpus([first, second], **options).texts == ["甲", "另一段很长的文本"]
    with pytest.raises(ValueError, match=r"c\.tsv .*gives its text from '3'"):
        load_corpus([first, narrow], **options)


def test_parquet_directories(tmp_path):
    def build_partition(**columns):
        return pd.DataFrame(columns).to_parquet()

    first, second = build_partition(text=["甲"], label=[None]), build_partition(Label=[7], Text=["乙"])
    write_files(tmp_path, {"0.parquet": first, "1.parquet": second, "_temporary/0/1.parquet": second})
    write_files(tmp_path, {"2.parquet": build_partition(text=["丙"]), "README.md": "notes"})
    corpus = load_corpus(tmp_path)
    assert (get_pairs(corpus), corpus.unlabelled) == ([("乙", "7")], ["甲", "丙"])
    with pytest.raises(ValueError, match=r"2\.parquet has no column 'label'"):
        load_corpus(tmp_path, label="label")
    write_files(tmp_path, {"2.parquet": build_partition(原话=["丙"], label=["x"])})
    with pytest.raises(ValueError, match=r"2\.parquet has no column 'text'"):
        load_corpus(tmp_path)


DECIMAL_ROWS = dict(
    enumerate(
        [("text", "label"), ("甲", Number(1.1, 1)), ("乙", Number(1.1, 2)), ("丙", Number(2.0, 1)), ("丁", "1.10")]
    )
)


@pytest.mark.parametrize(("suffix", "build"), [("xlsx", build_xlsx), ("xls", build_xls), ("ods", build_ods)])
def test_decimal_labels_are_read_as_displayed(load, suffix, build):
    assert load(f"a.{suffix}", build(DECIMAL_ROWS)).labels == ["1.1", "1.10", "2.0", "1.10"]


def test_decimal_labels_that_xlsb_cannot_distinguish_raise(load):
    with pytest.raises(ValueError, match=r"row 3 .*Save it as \.xlsx"):
        load("a.xlsb", build_xlsb(DECIMAL_ROWS))
    assert load("a.xlsb", build_xlsb({index: DECIMAL_ROWS[index] for index in (0, 1)})).labels == ["1.1"]


def test_an_xls_sheet_is_read_as_displayed(load):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row_index, text in enumerate(["text", "甲", "乙", "丙", "丁", "戊"]):
        sheet.write(row_index, 0, text)
    sheet.write(0, 1, "label")
    sheet.write_merge(1, 2, 1, 1, 7, xlwt.easyxf(num_format_str="000"))
    sheet.write(3, 1, datetime.date(2027, 1, 4), xlwt.easyxf(num_format_str="yyyy-mm-dd"))
    sheet.write(4, 1, True)
    sheet.row(5).set_cell_error(1, "#N/A!")
    book.add_sheet("hidden").write(0, 0, "text")
    book.get_sheet(1).visibility = 1
    book.save(content := io.BytesIO())
    corpus = load("a.xls", content.getvalue())
    assert (corpus.labels, corpus.unlabelled) == (["007", "007", "2027-01-04", "True"], ["戊"])
    with pytest.raises(ValueError, match="not a workbook that can be read"):
        load("a.xls", content.getvalue()[:700])


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("euc-kr", ["배송이 너무 느려요", "방이 깨끗하고 직원이 친절했어요"]),
        ("cp1251", ["Доставка была очень медленной", "Номер чистый и персонал вежливый"]),
        ("cp932", ["配送がとても遅かったです", "部屋はきれいでスタッフも親切でした"]),
        ("euc-jp", ["配送がとても遅かったです", "部屋はきれいでスタッフも親切でした"]),
    ],
)
def test_other_legacy_encodings(load, encoding, texts):
    assert load("a.csv", f"text,label\n{texts[0]},a\n{texts[1]},b\n".encode(encoding)).texts == texts


def test_quotation_marks_across_tab_separated_lines_are_ambiguous(load):
    content = 'a\t"Best phone\nb\tslow\na\tfine\nb\tscreen is 5"\n'
    with pytest.raises(ValueError, match=r"lines 1 to 4 are either 4 rows or one quoted text.*quoting=False"):
        load("a.tsv", content)
    with pytest.raises(ValueError, match="lines 20002 to 20005"):
        load("a.txt", "label\ttext\n" + "a\tfine\n" * 20_000 + content)
    assert load("a.tsv", content, quoting=False).texts == ['"Best phone', "slow", "fine", 'screen is 5"']
    assert len(load("a.tsv", f"label\ttext\n{content}", quoting=True).texts) == 1
    assert len(load("a.csv", f"label\ttext\n{content}".replace("\t", ",")).texts) == 1
    assert load("a.tsv", 'label\ttext\na\t"two\nlines"\n').texts == ["two\nlines"]


@pytest.mark.parametrize(
    "labels",
    [["物流,物流##延误"], ["物流,延误", "价格,延误"], ["price; staff", "price; room"], ["a, b", "b, c"], ["x|y", "y"]],
)
def test_lists_of_labels_are_not_classes(load, labels):
    content = "label\ttext\n" + "".join(f"{label}\t发货慢\n" for label in labels)
    with pytest.raises(ValueError, match="label_separator="):
        load("a.tsv", content)
    assert load("a.tsv", content, label_separator="").labels == labels


@pytest.mark.parametrize(
    "labels", [["Yes, always", "Yes, often", "Yes"], ["物流/延误", "物流/破损"], ["物流##延误", "物流"]]
)
def test_phrases_and_paths_are_classes(load, labels):
    assert load("a.tsv", "label\ttext\n" + "".join(f"{label}\t发货慢\n" for label in labels)).labels == labels


def test_an_inferred_label_column_must_repeat(load):
    content = "".join(f"{row}_!_101_!_news_{row % 2}_!_球队夺冠_!_球队,{chr(0x5000 + row % 45)}\n" for row in range(50))
    with pytest.raises(ValueError, match=r"inferred to be the label, but 40 of its 50 values.*separator="):
        load("toutiao.txt", content)
    assert load("toutiao.txt", content, separator="_!_", text=4, label=3).classes == ["news_0", "news_1"]


def test_a_row_of_blank_flags_is_unlabelled(load):
    corpus = load("a.csv", "text,x,y\n甲,1,\n乙,,\n丙,,1\n")
    assert (corpus.labels.tolist(), corpus.unlabelled) == ([[1, 0], [0, 1]], ["乙"])
