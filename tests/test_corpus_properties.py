"""What a library writes is read back exactly, and nothing that is typed gives an unclear error."""

import csv

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from sklearn_textsel import load_corpus

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::UnicodeWarning")

PIECES = [
    "text",
    "label",
    "问题",
    "类别",
    "房间很干净",
    "love it",
    "7",
    ",",
    ";",
    "|",
    "\t",
    '"',
    "\n",
    "\r\n",
    " ",
    "=",
]
cells = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).map(str.strip).filter(bool)
LABELS = [["好评", "差评"], ["0", "1", "01"], ["question", "text", "问题"], ['a "b"', "c,d", "e\nf"]]
NAMES = [("text", "label"), ("内容", "类别"), ("顾客原话", "去向"), None]


@st.composite
def tables(draw):
    """Return the header or None, the rows, and the positions of the text and the label."""
    labels, names = draw(st.sampled_from(LABELS)), draw(st.sampled_from(NAMES))
    rows = draw(st.lists(st.tuples(cells, st.sampled_from(labels), cells), min_size=1, max_size=30))
    order = draw(st.permutations(range(draw(st.integers(2, 4)))))
    header = names and [(*names, "id", "备注")[column] for column in order]
    rows = [
        [(text, label, f"A{row:03}", note)[column] for column in order] for row, (text, label, note) in enumerate(rows)
    ]
    # A row that equals the header is dropped as a repeat of it.
    assume(header not in rows)
    return header, rows, order.index(0), order.index(1)


def with_csv_writer(path, header, rows, separator, line_end, encoding):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=line_end).writerows([header, *rows] if header else rows)


def with_pandas(path, header, rows, separator, line_end, encoding):
    options = {"sep": separator, "lineterminator": line_end, "encoding": encoding}
    pd.DataFrame(rows).to_csv(path, header=header or False, index=False, **options)


def with_xlsxwriter(path, header, rows, *_):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header, *rows] if header else rows):
            sheet.write_row(number, 0, row)


@pytest.mark.parametrize("write", [with_csv_writer, with_pandas, with_xlsxwriter])
@settings(max_examples=200)
@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
)
def test_a_written_table_is_read_back(tmp_path_factory, write, table, separator, line_end, encoding):
    header, rows, text, label = table
    path = tmp_path_factory.mktemp("table") / ("table.xlsx" if write is with_xlsxwriter else "table.csv")
    write(path, header, rows, separator, line_end, encoding)
    is_familiar = header is not None and header[text] in ("text", "内容")
    if not is_familiar:
        # Nobody can tell a header from a first row in which a column's name stands alone, and for the only time.
        names = [
            (place, cell) for place, cell in enumerate(rows[0]) if cell in ("text", "label", "问题", "类别", "question")
        ]
        assume(all(cell in [row[place] for row in rows[1:] if row != rows[0]] for place, cell in names))
    options = {} if is_familiar else {"text": text + 1, "label": label + 1}
    answers = {
        "header=": {"header": bool(header)},
        "separator=": {"separator": separator},
        "encoding=": {"encoding": encoding},
        "quoting=": {"quoting": True},
    }
    while True:
        try:
            corpus = load_corpus(path, **options)
            break
        except ValueError as error:
            # Each question names the option that settles it. A familiar header leaves only two open.
            (asked,) = (option for option in answers if option in str(error))
            assert asked == "encoding=" or (asked == "quoting=" and separator in "\t|") or not is_familiar
            options |= answers.pop(asked)
    assert (corpus.texts, corpus.labels) == ([row[text] for row in rows], [row[label] for row in rows])
    assert not corpus.repaired


def count_accounted_rows(corpus):
    return len(corpus.texts) + sum(map(len, corpus.skipped.values()))


unquoted_texts = st.lists(st.sampled_from(['"', '"', "很好", "fine", " ", "5", ","]), max_size=4).map("".join)


@settings(max_examples=500)
@given(
    st.lists(st.tuples(unquoted_texts, st.sampled_from(["a", "b", "b", ""])), min_size=1, max_size=12),
    st.sampled_from([1, -1]),
    st.sampled_from(["tsv", "txt"]),
)
def test_tab_separated_rows_are_read_or_reported(tmp_path_factory, rows, order, suffix):
    """The rows are written without quoting, as ``"\\t".join`` writes them."""
    rows = [("正文", "a"), *((f"{text[:1]}x{text[1:]}", label) for text, label in rows)]
    path = tmp_path_factory.getbasetemp() / f"unquoted.{suffix}"
    path.write_text("".join("\t".join(row[::order]) + "\n" for row in [("text", "label"), *rows]), "utf-8")
    literal = load_corpus(path, quoting=False)
    assert list(zip(literal.texts, literal.labels, strict=True)) == [(text.strip(), y) for text, y in rows if y]
    assert count_accounted_rows(literal) == len(rows)
    try:
        corpus = load_corpus(path)
    except ValueError as error:
        assert "quoting=False" in str(error)  # noqa: PT017
    else:
        assert (corpus.labels, corpus.rows, corpus.skipped) == (literal.labels, literal.rows, literal.skipped)


parquet_rows = st.lists(
    st.tuples(st.sampled_from(["很好", "slow", None]), st.sampled_from(["01", "1", "007", "a/b=c", None])), max_size=5
)


@settings(max_examples=100)
@given(st.lists(st.tuples(parquet_rows, st.booleans(), st.booleans()), min_size=1, max_size=4), st.booleans())
def test_parquet_directory_rows_are_read_or_reported(tmp_path_factory, partitions, is_partitioned_by_label):
    directory, written = tmp_path_factory.mktemp("parquet"), []
    for index, (rows, is_upper_case, is_reversed) in enumerate([*partitions, ([("很好", "1")], False, False)]):
        rows = [(text and f"{text}{index}-{row_index}", label) for row_index, (text, label) in enumerate(rows)]
        columns = {"id": list(range(len(rows))), "text": [row[0] for row in rows], "label": [row[1] for row in rows]}
        names = list(columns)[:: -1 if is_reversed else 1]
        table = pa.table({name.upper() if is_upper_case else name: columns[name] for name in names})
        if is_partitioned_by_label:
            label_index = names.index("label")
            table = table.set_column(label_index, table.column_names[label_index], table[label_index].cast("string"))
            parquet.write_to_dataset(table, directory, partition_cols=[table.column_names[label_index]])
        else:
            parquet.write_table(table, directory / f"part-{index}.parquet")
        written += rows
    corpus = load_corpus(directory)
    assert sorted(zip(corpus.texts, corpus.labels, strict=True)) == sorted(row for row in written if all(row))
    assert sorted(corpus.unlabelled) == sorted(text for text, label in written if text and not label)
    assert count_accounted_rows(corpus) == len(written)


@settings(max_examples=200)
@given(
    st.lists(st.dictionaries(st.sampled_from("甲乙丙丁戊"), st.sampled_from(["a", "b", ""]), min_size=1), min_size=2)
)
def test_merged_files_equal_a_dictionary_update(tmp_path_factory, files):
    files, expected = [*files[:5], {"己": "a"}], {}
    paths = [tmp_path_factory.getbasetemp() / f"merged-{index}.csv" for index in range(len(files))]
    for path, labels in zip(paths, files, strict=True):
        path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in labels.items()), "utf-8")
        expected |= {text: label or expected.get(text, "") for text, label in labels.items()}
    corpus = load_corpus(paths)
    assert list(zip(corpus.texts, corpus.labels, strict=True)) == [item for item in expected.items() if item[1]]
    assert corpus.unlabelled == [text for text, label in expected.items() if not label]
    assert corpus.classes == sorted(set(corpus.labels))
    assert count_accounted_rows(corpus) == sum(map(len, files))


SCRAPS = [
    *PIECES,
    "\r",
    "\0",
    '""',
    "sep=",
    "__label__",
    "{",
    "}",
    "[",
    "]",
    '{"text":',
    "'",
    "#N/A",
    "\ufeff",
    "text,label\n",
]
typed = st.lists(st.sampled_from([piece.encode() for piece in SCRAPS]) | st.binary(max_size=2), max_size=30).map(
    b"".join
)


@settings(max_examples=500)
@given(
    typed,
    st.sampled_from(["csv", "tsv", "txt", "json", "arff", "zip", "xls"]),
    st.sampled_from([{}, {"header": True}, {"text": 2}, {"separator": "好"}]),
)
def test_any_bytes_give_a_corpus_or_an_error_that_names_the_file(tmp_path_factory, content, suffix, options):
    (path := tmp_path_factory.getbasetemp() / f"typed.{suffix}").write_bytes(content)
    try:
        corpus = load_corpus(path, **options)
    except ValueError as error:
        assert str(path) in str(error)  # noqa: PT017
    else:
        assert len(corpus.texts) == len(corpus.labels) == len(corpus.rows) > 0
