"""Labels that a person types into the files of ``suggest`` and ``audit`` reach ``train``, and are never overwritten."""

import json

import openpyxl
import pandas as pd
import pytest

import sklearn_textsel as ts
from sklearn_textsel.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, new_reviews):
    texts, y = new_reviews(90, signal=0.7)
    texts[5], texts[6] = f"{texts[5]}\r\n" + "很长😀" * 12_000, f"={texts[6]}"
    path = tmp_path_factory.mktemp("review") / "labelled.csv"
    pd.DataFrame({"单号": [f"{row:03}" for row in range(90)], "留言": texts, "部门": y, "row": "input"}).to_csv(
        path, index=False
    )
    return path


@pytest.fixture(scope="module")
def model(labelled):
    path = labelled.with_name("model")
    assert main(["train", str(labelled), "-o", str(path), "--no-assess", "--text", "留言", "--label", "部门"]) == 0
    return path


@pytest.fixture
def pool(new_reviews):
    texts = new_reviews(12, 1)[0]
    texts[0] += "很长😀" * 12_000
    pd.DataFrame({"留言": texts, "城市": "杭州", "content": "其他"}).to_csv("pool.csv", index=False)
    return texts


def read_review(name):
    return (pd.read_excel if name.endswith("xlsx") else pd.read_csv)(name, dtype=str, keep_default_na=False)


def edit_review(name, column, values_by_index, encoding="gb18030"):
    """Change cells by row index, as a spreadsheet program would."""
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(name)
        column_number = [cell.value for cell in book.active[1]].index(column) + 1
        for row_index, value in values_by_index.items():
            book.active.cell(row_index + 2, column_number).value = value
        book.save(name)
    else:
        frame = read_review(name)
        frame.loc[list(values_by_index), column] = list(values_by_index.values())
        frame.to_csv(name, index=False, encoding=encoding)


def load_labels(*paths, **options):
    corpus = ts.load_corpus(list(paths), **{"text": "留言", "label": "部门"} | options)
    return dict(zip(corpus.texts, corpus.labels, strict=True))


def count_training_rows(run, *arguments):
    summary = json.loads(run("train", *arguments, "-o", "new-model", "--no-assess", "--json"))
    return summary["documents"], summary["unlabelled"]["given"]


@pytest.mark.parametrize("name", ["next.xlsx", "next.csv"])
def test_no_command_replaces_typed_labels(run, labelled, model, pool, tmp_path, name):
    suggest = "suggest", model, "pool.csv", "-o", name
    run(*suggest)
    run(*suggest)
    edit_review(name, "部门", {3: "酒店"})
    content, columns = (tmp_path / name).read_bytes(), ("--text", "留言", "--label", "部门")
    for command in (
        suggest,
        ("audit", labelled, "-o", name, *columns),
        ("predict", model, "pool.csv", "-o", name),
        ("train", labelled, "-o", name, *columns),
        ("evaluate", model, labelled, "--report", name),
        ("compare", labelled, "-o", name, *columns),
    ):
        assert "labels were typed. Choose another name to keep them, or pass --overwrite" in run(*command, status=1)
    assert (tmp_path / name).read_bytes() == content
    run(*suggest, "--overwrite")
    assert set(read_review(name)["部门"]) == {""}


def test_a_rearranged_review_file_and_any_labelled_table_are_protected(run, model, pool):
    run("suggest", model, "pool.csv", "-o", "next.csv")
    frame = read_review("next.csv").assign(部门="酒店")
    frame.insert(list(frame).index("部门") + 1, "notes", "")
    frame.to_csv("next.csv", index=False)
    assert "--overwrite" in run("suggest", model, "pool.csv", "-o", "next.csv", status=1)
    frame[["留言", "部门"]].iloc[1:4].map(lambda text: text[:50]).to_excel("mine.xlsx", index=False)
    assert "mine.xlsx has labels" in run("suggest", model, "pool.csv", "-o", "mine.xlsx", status=1)


def test_the_workbook_has_every_column_and_an_open_drop_down_list(run, model, pool):
    run("suggest", model, "pool.csv", "-o", "next.xlsx")
    book = openpyxl.load_workbook("next.xlsx")
    assert [cell.value for cell in book.active[1]] == ["row", "留言", "部门", "textsel_hash", "城市", "content"]
    (rule,) = book.active.data_validations.dataValidation
    assert (rule.type, str(rule.sqref), bool(rule.showErrorMessage)) == ("list", "C2:C13", False)
    title, cell_range = rule.formula1.split("!")
    assert {cell.value for (cell,) in book[title][cell_range.replace("$", "")]} == {"酒店", "水果", "手机"}
    assert book.active.column_dimensions["C"].number_format == "@"


@pytest.mark.parametrize("name", ["next.xlsx", "next.csv"])
@pytest.mark.parametrize("is_in_memory", [True, False])
def test_suggested_rows_are_matched_to_their_input(run, labelled, model, pool, monkeypatch, name, is_in_memory):
    run("suggest", model, "pool.csv", "-o", name)
    long_index = read_review(name)["row"].tolist().index("2")
    edit_review(name, "部门", {long_index: "新类别", (long_index + 1) % 12: "新类别"})
    if not is_in_memory:
        monkeypatch.setattr("sklearn_textsel.cli._large_files.estimate_fit_memory", lambda *counts: float("inf"))
    arguments = labelled, name, "--unlabelled", "pool.csv", "--text", "留言", "--label", "部门"
    assert count_training_rows(run, *arguments) == (92, 10 * is_in_memory)
    assert "shortened" not in run.err
    assert "新类别" in ts.load_model("new-model").classes_
    # The complete text was trained on, so it is not suggested again.
    if is_in_memory:
        assert len(run("suggest", "new-model", "pool.csv", "--json").splitlines()) == 10


def test_a_shortened_text_without_its_input_is_reported(run, model, pool):
    run("suggest", model, "pool.csv", "-o", "next.xlsx")
    edit_review("next.xlsx", "部门", dict.fromkeys(range(12), "酒店"))
    with pytest.warns(UserWarning, match="these rows have a shortened text"):
        assert len(ts.load_corpus("next.xlsx").texts) == 12


@pytest.mark.parametrize("name", ["suspects.xlsx", "suspects.csv"])
def test_audit_corrections_override_their_input_rows(run, labelled, name):
    audit = "audit", labelled, "-o", name, "--text", "留言", "--label", "部门"
    run(*audit)
    run(*audit)
    review, expected = read_review(name), load_labels(labelled)
    assert list(review)[:4] == ["textsel_row", "留言", "部门", "textsel_hash"]
    assert sorted(zip(review["单号"], review["row"], strict=True)) == [(f"{row:03}", "input") for row in range(90)]
    assert load_labels(labelled, name) == expected

    indices, texts = [review["单号"].tolist().index(f"{row:03}") for row in range(9)], list(expected)
    edit_review(
        name, "部门", {indices[5]: "新类别", indices[6]: "新类别", indices[7]: "", indices[8]: "新类别"}, "utf-8"
    )
    edit_review(name, "留言", {indices[8]: "an edited text"})
    assert "--overwrite" in run(*audit, status=1)
    expected |= dict.fromkeys([texts[5], texts[6], texts[8]], "新类别")
    with pytest.warns(UserWarning, match=r"differ from their input rows, whose texts are used: \d+\.$"):
        assert load_labels(labelled, name) == expected
    assert count_training_rows(run, labelled, name, *audit[4:]) == (90, 0)
    assert f"{name} changes the label of 3 rows of earlier files." in run.err

    # The untouched rows of an older audit do not undo a newer correction.
    pd.DataFrame({"留言": [texts[0]], "部门": ["更新"]}).to_csv("fix.csv", index=False)
    assert load_labels(labelled, "fix.csv", name) == expected | {texts[0]: "更新"}


def test_several_labels_in_a_review_cell(run, labelled, model, pool):
    run("suggest", model, "pool.csv", "-o", "next.xlsx")
    edit_review("next.xlsx", "部门", {0: "酒店 | 新类别", 1: "水果｜手机"})
    corpus = ts.load_corpus([labelled, "next.xlsx"], text="留言", label="部门")
    frame = pd.DataFrame(corpus.labels[-2:], columns=corpus.classes)
    assert [set(row[row == 1].index) for _, row in frame.iterrows()] == [{"酒店", "新类别"}, {"水果", "手机"}]
    edit_review("next.xlsx", "部门", {1: "水果，手机"})
    with pytest.raises(ValueError, match=r"row 3 .*label_separator='，'"):
        load_labels(labelled, "next.xlsx")


def test_classes_survive_a_spreadsheets_conversions(run, new_reviews):
    texts, y = new_reviews(60)
    y = [f"{label}{row % 2}" for row, label in enumerate(y)]
    names = dict(zip(sorted(set(y)), ["01", "1.1", "1.10", "3/4", "+", "true"], strict=True))
    pd.DataFrame({"留言": texts, "部门": list(map(names.get, y))}).to_csv("a.csv", index=False)
    run("audit", "a.csv", "-o", "suspects.csv")
    conversions = {"01": "1", "1.10": "1.1", "3/4": "03/04/27", "true": "TRUE"}
    read_review("suspects.csv").replace(conversions).to_csv("suspects.csv", index=False)
    assert load_labels("a.csv", "suspects.csv") == load_labels("a.csv")


@pytest.mark.parametrize("name", ["next.xlsx", "next.csv"])
def test_blank_rows_of_flag_columns_stay_unlabelled(run, new_reviews, pool, name):
    texts, y = new_reviews(60)
    pd.get_dummies(pd.Series(y), dtype=int).assign(留言=texts).to_csv("flags.csv", index=False)
    count_training_rows(run, "flags.csv")
    run("suggest", "new-model", "pool.csv", "-n", 10, "-o", name)
    edit_review(name, "酒店", {0: "1", 4: "1"})
    assert count_training_rows(run, "flags.csv", name) == (62, 8)


@pytest.mark.parametrize("source", ["fastText", "no header", "class files", "class directories", "Label Studio"])
@pytest.mark.parametrize("command", ["suggest", "audit"])
def test_the_loop_works_from_every_kind_of_source(run, new_reviews, tmp_path, source, command):
    rows, arguments = list(zip(*new_reviews(45), strict=True)), ["data"]
    if source in ("fastText", "no header"):
        lines = (f"__label__{label} {text}" if source == "fastText" else f"{label}\t{text}" for text, label in rows)
        (tmp_path / "data").write_text("\n".join(lines), "utf-8")
    elif source == "Label Studio":
        results = ([{"result": [{"from_name": "kind", "value": {"choices": [label]}}]}] for _, label in rows)
        tasks = [
            {"data": {"text": text}, "annotations": result} for (text, _), result in zip(rows, results, strict=True)
        ]
        (tmp_path / "data").write_text(json.dumps(tasks), "utf-8")
    else:
        arguments += ["--label-source", "file"] * (source == "class files")
        for index, (text, label) in enumerate(rows):
            path = tmp_path / "data" / (f"{label}.txt" if source == "class files" else f"{label}/{index}.txt")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                print(text, file=file)
    count_training_rows(run, *arguments)
    label_column = "kind" if source == "Label Studio" else "label"
    pd.DataFrame({"text": new_reviews(5, 1)[0]}).to_csv("pool.csv", index=False)
    run(command, *(arguments if command == "audit" else ["new-model", "pool.csv"]), "-o", "review.xlsx")
    edit_review("review.xlsx", label_column, {0: "新类别", 1: "新类别"})
    assert count_training_rows(run, *arguments, "review.xlsx") == ((45, 0) if command == "audit" else (47, 3))
    assert "新类别" in ts.load_model("new-model").classes_


def test_an_unedited_audit_of_hyphenated_classes_needs_no_option(run, new_reviews, tmp_path):
    texts, y = new_reviews(45)
    tags = {"酒店": "__label__bread __label__starter", "水果": "__label__bread-starter", "手机": "__label__eggs"}
    (tmp_path / "a.txt").write_text("\n".join(f"{tags[label]} {text}" for text, label in zip(texts, y, strict=True)))
    run("audit", "a.txt", "-o", "suspects.xlsx")
    for paths in (["a.txt", "suspects.xlsx"], ["suspects.xlsx"]):
        assert ts.load_corpus(paths).classes == ["bread", "bread-starter", "eggs", "starter"]


def test_an_added_column_is_protected_and_reported(run, labelled, model, pool):
    run("suggest", model, "pool.csv", "-o", "next.xlsx")
    book = openpyxl.load_workbook("next.xlsx")
    book.active["H1"], book.active["H2"] = "类别", "酒店"
    for _ in range(30):
        (book["notes"] if "notes" in book else book.create_sheet("notes")).append(["a", "b"])
    book.save("next.xlsx")
    assert "--overwrite" in run("suggest", model, "pool.csv", "-o", "next.xlsx", status=1)
    with pytest.warns(UserWarning, match=r"1 column\(s\) were added .*read only from '部门'"):
        assert len(load_labels(labelled, "next.xlsx")) == 90


def test_a_trained_model_binds_its_column_in_python(model):
    frame = pd.DataFrame({"其他": ["苹果香蕉" * 5], "留言": ["房间前台"]})
    assert ts.load_model(model).predict(frame).tolist() == ["酒店"]
    with pytest.raises(ValueError, match="留言"):
        ts.load_model(model).predict(frame[["其他"]])


def test_the_models_columns_are_binding(run, new_reviews, tmp_path):
    texts, y = new_reviews(60, signal=0.8)
    frame = pd.DataFrame({"title": texts, "body": "没有别的要说的话了" * 9, "topic": y})
    frame.to_csv("a.csv", index=False)
    count_training_rows(run, "a.csv", "--text", "title", "--text", "body")
    expected = [json.loads(line)["predicted"] for line in run("predict", "new-model", "a.csv", "--json").splitlines()]
    frame.set_axis(["headline", "content", "sentiment"], axis=1).to_csv("renamed.csv", index=False)
    frame.to_csv("unnamed.csv", index=False, header=False)
    for arguments in (["renamed.csv"], ["unnamed.csv", "--no-header"]):
        assert "reads its text from 'title', 'body'" in run("predict", "new-model", *arguments, status=1)
        output = run("predict", "new-model", *arguments, "--text", 1, "--text", 2, "--json")
        assert [json.loads(line)["predicted"] for line in output.splitlines()] == expected
    assert "no column 'topic'" in run("evaluate", "new-model", "renamed.csv", "--text", 1, "--text", 2, status=1)
    assert "no column 'title'" in run(
        "train", "a.csv", "--unlabelled", "renamed.csv", "--text", "title", "--text", "body", "-o", "m", status=1
    )
    # Plain texts stand for the longest column, also in a review file.
    (tmp_path / "plain.txt").write_text("\n".join(new_reviews(5, 1)[0]), "utf-8")
    run("suggest", "new-model", "plain.txt", "-o", "next.csv")
    assert list(read_review("next.csv"))[:4] == ["row", "title", "body", "topic"]
