"""What the commands read and write."""

import csv
import datetime
import io
import json
import os
import resource
import signal
import subprocess
import sys
import time

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from sklearn_textsel import load_corpus
from sklearn_textsel.cli import main

COMMAND = [sys.executable, "-m", "sklearn_textsel"]


@pytest.fixture(scope="module")
def model(tmp_path_factory, reviews):
    path = tmp_path_factory.mktemp("files") / "train.csv"
    pd.DataFrame({"text": reviews[0], "附言": "没有什么要说的", "去向": reviews[1]}).to_csv(path, index=False)
    assert (
        main(
            ["train", str(path), "-o", str(path.with_name("model")), "--no-assess", "--text", "text", "--label", "去向"]
        )
        == 0
    )
    return path.with_name("model")


@pytest.fixture
def predict(run, model, tmp_path):
    def write_and_predict(content, *options, name="new.csv", status=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return run("predict", model, tmp_path / name, *options, status=status)

    return write_and_predict


def table_of(output, **options):
    return list(csv.reader(io.StringIO(output.removeprefix("\ufeff"), newline=""), **options))


def test_a_model_remembers_its_columns_and_says_what_it_read(run, model):
    path = model.with_name("train.csv")
    assert json.loads(run("evaluate", model, path, "--json"))["accuracy"] > 0.95
    details = f"Read 240 rows from {path} (utf-8, separator ',', header in line 1): text 'text'; "
    assert run.err.startswith(f"{details}label '去向'; 3 classes.\n")
    run("predict", model, path)
    assert run.err == f"{details}the model has 3 classes.\n"
    run("terms", path, "--text", 1, "--label", 3)
    assert run.err.startswith(f"{details}label '去向'; 3 classes.\n")
    run("segment", path)
    assert run.err == f"Read 241 lines from {path} (utf-8).\n"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("A001,房间前台\nA002,苹果香蕉\n", [], [["1", "2"], ["A001", "房间前台"], ["A002", "苹果香蕉"]]),
        ("A001,房间前台\nA002,苹果香蕉\n", ["--text", 2], [["1", "2"], ["A001", "房间前台"], ["A002", "苹果香蕉"]]),
        (
            "甲,房间前台\n乙,苹果香蕉\n",
            ["--no-header", "--text", 2],
            [["1", "2"], ["甲", "房间前台"], ["乙", "苹果香蕉"]],
        ),
        (
            "id, text,\n01, 房间前台 ,VIP\n2,苹果香蕉,\n",
            [],
            [["id", " text", ""], ["01", " 房间前台 ", "VIP"], ["2", "苹果香蕉", ""]],
        ),
        ("text\n房间,前台\n苹果,香蕉\n", [], [["text"], ["房间,前台"], ["苹果,香蕉"]]),
        ("7::房间前台\n8::苹果香蕉\n", ["--separator", "::"], [["1", "2"], ["7", "房间前台"], ["8", "苹果香蕉"]]),
    ],
    ids=range(6),
)
def test_every_row_gets_a_label_and_keeps_its_cells(predict, content, options, expected):
    rows = table_of(predict(content, *options))
    assert [row[:-3] for row in rows] == expected
    assert [row[-3] for row in rows] == ["predicted", "酒店", "水果"]


def test_a_doubtful_first_row_is_a_question(predict):
    assert "Pass --header or --no-header" in predict("甲,房间前台\n乙,苹果香蕉\n", "--text", 2, status=1)


def test_utf_16_without_a_byte_order_mark(predict):
    assert json.loads(predict("hello there\n".encode("utf-16-le"), "--json", name="new.txt"))["text"] == "hello there"


@pytest.mark.parametrize("start", ["", "sep=;\n", "评论汇总\n\n"])
def test_a_pipe_gives_the_same_rows_as_a_path(predict, model, start):
    content = f'{start}单号;Text\nA1;"房间;\n前台"\nA2;苹果,香蕉\n'
    piped = subprocess.run([*COMMAND, "predict", model], input=content.encode(), capture_output=True, check=True)
    assert table_of(piped.stdout.decode()) == table_of(predict(content))
    assert [row[1] for row in table_of(predict(content))] == ["Text", "房间;\n前台", "苹果,香蕉"]


ROWS = [["007", "房间前台", "=1+1"], ["1e5", "苹果香蕉", "<r><t>x</t></r>"], ["https://a.cn", "屏幕\n电池", "a\tb\x1b"]]
READERS = {
    "csv": lambda path: pd.read_csv(path, dtype=str),
    "tsv": lambda path: pd.read_csv(path, dtype=str, sep="\t"),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "ndjson": lambda path: pd.read_json(path, lines=True, dtype=False),
    "XLSX": lambda path: pd.read_excel(path, dtype=object, engine="calamine"),
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("suffix", READERS)
def test_the_output_has_the_named_format(predict, tmp_path, suffix):
    predict(
        pd.DataFrame(ROWS, columns=["id", "text", "more"]).to_csv(index=False), "-o", path := tmp_path / f"out.{suffix}"
    )
    written = READERS[suffix](path)
    # Only in CSV and TSV does a formula need an apostrophe to stay text.
    expected = [[f"'{cell}" if cell[0] == "=" and suffix.endswith("sv") else cell for cell in row] for row in ROWS]
    assert written[["id", "text", "more"]].to_numpy().tolist() == expected
    assert written["predicted"].tolist() == ["酒店", "水果", "手机"]


def test_a_workbooks_cells_pass_through_as_their_user_sees_them(predict, tmp_path):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text", "price", "day", "stock", "typed"])
        sheet.write_number(1, 0, 7, book.add_format({"num_format": "00000"}))
        sheet.write_row(1, 1, ["房间前台", 2.5, day := datetime.datetime(2027, 1, 4, 9, 30)])
        sheet.write_formula(1, 4, "=NA()", None, "#N/A")
        sheet.write_string(1, 5, "=1+1")
    predict(data.getvalue(), "-o", tmp_path / "out.xlsx", name="new.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells[:7]] == ["00007", "房间前台", 2.5, day, "#N/A", "=1+1", "酒店"]
    assert "".join(cell.data_type for cell in cells[:8]) == "ssndsssn"


def test_parquet_keeps_its_types_and_finds_those_of_json(predict, tmp_path):
    table = pa.table(
        {"text": pa.array(["房间".encode()], pa.binary()), "n": pa.array([None], pa.int8()), "tags": [["a"]]}
    )
    parquet.write_table(table, data := io.BytesIO())
    predict(data.getvalue(), "-o", path := tmp_path / "out.parquet", name="new.parquet")
    assert parquet.read_table(path).select(table.column_names) == table
    rows = [{"text": "房间", "n": 1, "mixed": 1}] * 6000 + [{"text": "苹果", "n": 1.5, "mixed": "a", "late": True}]
    predict("\n".join(map(json.dumps, rows)), "-o", path, name="new.jsonl")
    written = parquet.read_table(path).select(["n", "mixed", "late"]).to_pylist()
    assert [written[0], written[-1]] == [{"n": 1, "mixed": "1", "late": None}, {"n": 1.5, "mixed": "a", "late": True}]


def test_nothing_is_cut_to_fit_a_workbook(predict, tmp_path, monkeypatch):
    error = predict(f"text\n房间\n{'😀' * 17_000}\n", "-o", tmp_path / "out.xlsx", status=1)
    assert "row 3 would have 17,000 characters under 'text'" in error
    monkeypatch.setattr("sklearn_textsel.corpus._workbook_writing.MAX_ROWS", 3)
    assert "more than Excel's 3 rows" in predict("text\n甲\n乙\n丙\n", "-o", tmp_path / "out.xlsx", status=1)
    assert os.listdir(tmp_path) == ["new.csv"]


def test_a_refused_page_gets_a_note_and_stops_no_other(run, predict, tmp_path):
    content = "text,label\n" + "房间前台,酒店\n" * 5500 + "<html>" + "<div>" * 10_001 + "深,水果\n苹果香蕉,水果\n"
    assert [(row[2], row[-1]) for row in table_of(predict(content))[-2:]] == [("", "past a limit"), ("水果", "")]
    assert "new.csv, line 5502 nests" in run.err
    assert "new.csv, line 5502 nests" in run("train", tmp_path / "new.csv", "-o", tmp_path / "model", status=1)


def test_an_output_that_cannot_be_written_is_found_first(run, model):
    # Not even root can make a file there.
    error = run("train", model.with_name("train.csv"), "-o", "/proc/model", status=1)
    assert error.startswith("textsel: Cannot write /proc/model: ")
    assert ".part" not in error


def test_standard_output_by_name_is_appended_to(model, tmp_path):
    (log := tmp_path / "log.txt").write_text("earlier\n")
    with log.open("ab") as stream:
        command = [*COMMAND, "predict", model, "--json", "-o", "/dev/stdout"]
        subprocess.run(command, input="房间前台\n".encode(), stdout=stream, check=True)
    assert log.read_text("utf-8").startswith('earlier\n{"text": "房间前台"')


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_command_leaves_no_file(model, tmp_path, signal_number):
    command, reset_handler = [*COMMAND, "predict", model, "-o", tmp_path / "out.csv"], (signal_number, signal.SIG_DFL)
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(*reset_handler)) as process:
        process.stdin.write("房间前台\n".encode())
        process.stdin.flush()
        while process.poll() is None and not sum(path.stat().st_size for path in tmp_path.iterdir() if path.exists()):
            time.sleep(0.05)
        process.send_signal(signal_number)
        assert process.wait() == 128 + signal_number
    assert os.listdir(tmp_path) == []


def test_a_closed_pipe_ends_quietly(model):
    command = [*COMMAND, "predict", model, model.with_name("train.csv")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_raw_output_has_no_byte_order_mark_and_no_apostrophe(predict):
    content = "text,phone\n@hotel 房间,+86 138 0000 0000\n"
    assert predict(content).startswith("\ufefftext,phone,predicted,probability,note\r\n'@hotel 房间,'+86 138")
    assert predict(content, "--raw").startswith("text,phone,predicted,probability,note\r\n@hotel 房间,+86 138")


@pytest.mark.parametrize("gap", [0, 6000])
@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [value]], ids=["scalar", "list"])
def test_long_integers_and_floats_share_a_parquet_column(predict, tmp_path, gap, wrap):
    values = [wrap(1234567890123456789), *[wrap(1)] * gap, wrap(1.5)]
    content = "\n".join(json.dumps({"text": "房间", "id": value}) for value in values)
    predict(content, "-o", tmp_path / "out.parquet", name="new.jsonl")
    assert parquet.read_table(tmp_path / "out.parquet")["id"].to_pylist() == list(map(json.dumps, values))


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "xlsx", "csv"])
def test_nested_json_is_written_up_to_the_limit(predict, tmp_path, suffix):
    def build_line(depth):
        return f'{{"text": "房间", "deep": {"[" * depth}1{"]" * depth}}}\n'

    predict(build_line(99), "-o", path := tmp_path / f"out.{suffix}", name="new.jsonl")
    assert str(READERS.get(suffix, READERS["XLSX"])(path)["deep"][0]) == "[" * 99 + "1" + "]" * 99
    error = predict(build_line(600), "-o", path, name="new.jsonl", status=1)
    assert error.endswith("line 1 nests JSON too deeply, past the limit of 100 levels.\n")


@pytest.mark.parametrize(("name", "max_bytes"), [("a.xlsx", 4000), ("a.xlsx", 200), ("a.parquet", 200), ("a.csv", 60)])
def test_a_full_disk_gives_one_line_and_keeps_the_old_file(model, tmp_path, name, max_bytes):
    (output := tmp_path / name).write_text("old")
    result = subprocess.run(
        [*COMMAND, "predict", model, "-o", output],
        input="房间前台\n苹果香蕉\n".encode(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
    )
    assert (result.returncode, result.stderr.decode()) == (1, f"textsel: Cannot write {output}: File too large.\n")
    assert (os.listdir(tmp_path), output.read_text()) == ([name], "old")


def test_messages_keep_file_names_and_values_as_typed(run, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--label" not in run("info", "label=sports.textsel", status=1)
    assert "label=sports.textsel" in run.err
    (tmp_path / "my text=1.csv").write_text("a,text=2,x label=y\n1,2,3\n")
    assert run("predict", model, "./my text=1.csv", status=1).startswith("textsel: ./my text=1.csv has no column")
    assert run.err.endswith("Choose with --text= from its columns: 'a', 'text=2', 'x label=y'.\n")


def test_nested_fields_are_read_but_not_added_to_the_output(predict):
    record = {"id": 1, "data": {"text": "房间前台"}}
    (row,) = map(json.loads, predict(json.dumps(record), "--json", name="new.jsonl").splitlines())
    assert list(row.items())[:3] == [*record.items(), ("predicted", "酒店")]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_declared_class_names_survive_prediction(predict, tmp_path, suffix):
    features = {"label": {"names": ["水果", "酒店"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"text": ["房间", "苹果", "屏幕"], "label": [1, 0, -1]}, metadata=metadata)
    parquet.write_table(table, content := io.BytesIO())
    predict(content.getvalue(), "-o", path := tmp_path / f"out.{suffix}", name="new.parquet")
    corpus = load_corpus(path)
    assert (corpus.labels, corpus.unlabelled) == (["酒店", "水果"], ["屏幕"])
