"""The exports of annotation tools and surveys, in the forms that their documentation and source code give."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from workbook_builders import build_xlsx, build_zip

from sklearn_textsel import load_corpus

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def to_json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def get_labels_by_text(corpus):
    """A multi-label row is a set, and an unlabelled one None."""
    labels = corpus.labels
    if not isinstance(labels, list):
        labels = [{name for name, flag in zip(corpus.classes, row, strict=True) if flag} for row in labels]
    return dict.fromkeys(corpus.unlabelled) | dict(zip(corpus.texts, labels, strict=True))


def build_annotation(*choices, tag="sentiment", **fields):
    result = {"from_name": tag, "to_name": "text", "type": "choices", "value": {"choices": list(choices)}}
    return {"id": 1, "result": [result] * bool(choices), "was_cancelled": False, "ground_truth": False} | fields


def build_tasks(annotations_by_text, field="text"):
    return [
        {"id": index, "annotations": annotations, "predictions": [build_annotation("P")], "file_upload": "a.csv"}
        | {"data": {field: text, "rank": index}, "meta": {}, "created_at": "2027-01-04T09:00:00Z"}
        for index, (text, annotations) in enumerate(annotations_by_text.items())
    ]


@pytest.mark.parametrize("field", ["text", "原话"])
def test_label_studio_json(load, field):
    tasks = {
        "很快": [build_annotation("A")],
        "取消了": [build_annotation("A", was_cancelled=True)],
        "没有标": [],
        "空的": [build_annotation()],
        "多数": [build_annotation("A"), build_annotation("B"), build_annotation("B")],
        "标准答案": [build_annotation("A", ground_truth=True), build_annotation("B"), build_annotation("B")],
        "分歧": [build_annotation("A"), build_annotation("B")],
    }
    with pytest.warns(UserWarning, match="unlabelled, because their annotations disagree: 7"):
        corpus = load("export.json", json.dumps(build_tasks(tasks, field)))
    assert get_labels_by_text(corpus) == dict.fromkeys(tasks) | {"很快": "A", "多数": "B", "标准答案": "A"}
    assert (corpus.text_columns, corpus.label_columns) == ([f"data.{field}"], ["sentiment"])


def test_label_studio_json_with_several_choices_and_tags(load):
    unannotated = {f"第{index}条": [] for index in range(1500)}
    tasks = build_tasks(unannotated | {"甲": [build_annotation("A", "B")], "乙": [build_annotation("C")]})
    assert load("a.json", json.dumps(tasks)).labels.tolist() == [[1, 1, 0], [0, 0, 1]]
    tasks = build_tasks({"甲": [build_annotation("A", tag="x")], "乙": [build_annotation("C", tag="y")]})
    with pytest.raises(ValueError, match=r"Choose with label=.*'x', 'y'"):
        load("a.json", json.dumps(tasks))
    assert get_labels_by_text(load("a.json", json.dumps(tasks), label="y")) == {"甲": None, "乙": "C"}


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_label_studio_csv_and_minimal_json(load, suffix):
    cells = {"甲": "A", "乙": {"choices": ["A", "B"]}, "丙": {"choices": ["C", "A"]}, "丁": None}
    metadata = {"annotation_id": 7, "annotator": "1", "created_at": "2027-01-04T09:00:00Z", "id": 3, "lead_time": 1.5}
    records = [metadata | {"text": text, "choice": cell} for text, cell in cells.items()]
    frame = pd.DataFrame(records).map(lambda cell: json.dumps(cell) if isinstance(cell, dict) else cell)
    corpus = load(f"export.{suffix}", frame.to_csv(index=False) if suffix == "csv" else json.dumps(records, indent=2))
    assert get_labels_by_text(corpus) == {"甲": {"A"}, "乙": {"A", "B"}, "丙": {"A", "C"}, "丁": None}


@pytest.mark.parametrize("options", [{}, {"label": "label"}])
def test_prodigy_binary_answers(load, options):
    rows = [("甲", "A", "accept"), ("乙", "A", "reject"), ("丙", "B", "ignore"), ("丁", "B", "accept")]
    records = [{"text": text, "label": label, "answer": answer, "_task_hash": 1} for text, label, answer in rows]
    with pytest.warns(UserWarning, match="their answer is not 'accept': 2, 3"):
        corpus = load("a.jsonl", to_json_lines(records), **options)
    assert get_labels_by_text(corpus) == {"甲": "A", "乙": None, "丙": None, "丁": "B"}
    corpus = load("a.jsonl", to_json_lines([*records, records[0] | {"label": "B"}]), **options)
    assert get_labels_by_text(corpus) == {"甲": {"A", "B"}, "乙": None, "丙": None, "丁": {"B"}}


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("single", {"甲": "A", "乙": None, "丙": None, "丁": "B"}),
        ("multiple", {"甲": {"A"}, "乙": None, "丙": set(), "丁": {"B"}}),
    ],
)
def test_prodigy_choices(load, style, expected):
    rows = [("甲", ["A"], "accept"), ("乙", ["A"], "reject"), ("丙", [], "accept"), ("丁", ["B"], "accept")]
    shared = {"options": [{"id": "A", "text": "A"}, {"id": "B", "text": "B"}], "config": {"choice_style": style}}
    records = [shared | {"text": text, "accept": labels, "answer": answer} for text, labels, answer in rows]
    assert get_labels_by_text(load("a.jsonl", to_json_lines(records))) == expected


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    ("third", "expected"),
    [
        (None, {"甲": "A", "乙": "B", "丙": None}),
        ({"A": 1.0, "B": 1.0}, {"甲": {"A"}, "乙": {"B"}, "丙": {"A", "B"}}),
        ({"A": 0.0, "B": 0.0}, {"甲": {"A"}, "乙": {"B"}, "丙": set()}),
    ],
)
def test_spacy_cats(load, suffix, third, expected):
    frame = pd.DataFrame({"text": list("甲乙丙"), "cats": [{"A": 1.0, "B": 0.0}, {"A": 0.0, "B": 1.0}, third]})
    if suffix == "jsonl":
        content = frame.assign(meta=[{"source": "web"}] * 3).to_json(orient="records", lines=True)
    else:
        content = frame.to_csv(index=False) if suffix == "csv" else frame.to_parquet()
    assert get_labels_by_text(load(f"a.{suffix}", content)) == expected


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "txt"])
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_doccano_archive(load, suffix, is_multilabel):
    labels = {'好, "很"好': ["C#", "Java"] if is_multilabel else ["C#"], "乙": ["Java"], "丙": []}
    frame = pd.DataFrame({"id": [1, 2, 3], "text": list(labels), "label": list(labels.values()), "Comments": [[]] * 3})
    if suffix == "csv":
        content = frame.assign(label=frame["label"].map("#".join), Comments="").to_csv(index=False)
    elif suffix == "txt":
        lines = frame["label"].map(lambda names: " ".join(f"__label__{name}" for name in names)) + " " + frame["text"]
        content = (lines + " ").to_csv(index=False, header=False)
    else:
        content = frame.to_json(orient="records", force_ascii=False, lines=suffix == "jsonl")
    expected = {text: (set(names) if is_multilabel else names[0]) if names else None for text, names in labels.items()}
    assert get_labels_by_text(load("export.zip", build_zip({f"admin.{suffix}": content}))) == expected


def write_hugging_face_parquet(path, labels, feature):
    features = {"text": {"dtype": "string", "_type": "Value"}, "intent_id": feature}
    table = pa.table({"text": list("甲乙丙丁")[: len(labels)], "intent_id": labels, "split": ["x"] * len(labels)})
    parquet.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path
    )
    return path


CLASS_LABEL = {"names": ["neg", "neutral", "pos"], "_type": "ClassLabel"}


def test_hugging_face_class_labels(tmp_path):
    corpus = load_corpus(write_hugging_face_parquet(tmp_path / "a.parquet", [2, -1, 0, 1], CLASS_LABEL))
    assert get_labels_by_text(corpus) == {"甲": "pos", "乙": None, "丙": "neg", "丁": "neutral"}
    write_hugging_face_parquet(tmp_path / "b.parquet", [3], CLASS_LABEL)
    with pytest.raises(ValueError, match="row 5 has the class id 3, but 3 names"):
        load_corpus(tmp_path)
    write_hugging_face_parquet(tmp_path / "b.parquet", [0], CLASS_LABEL | {"names": ["pos", "neg"]})
    with pytest.raises(ValueError, match="declare different class names for 'intent_id'"):
        load_corpus(tmp_path)


@pytest.mark.parametrize("feature", [[CLASS_LABEL], {"feature": CLASS_LABEL, "_type": "List"}])
def test_hugging_face_lists_of_class_labels(tmp_path, feature):
    corpus = load_corpus(write_hugging_face_parquet(tmp_path / "a.parquet", [[0, 1], [1, 0]], feature))
    assert get_labels_by_text(corpus) == {"甲": {"neg", "neutral"}, "乙": {"neg", "neutral"}}


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    "label",
    [
        [[0, 2, "ORG"]],
        [(0, 2, "ORG")],
        [["a"], ["b"]],
        [{"start": 0, "end": 2, "labels": ["ORG"]}],
        ["a", {"b": 1}],
        {"name": "A"},
        {"A": 0.7, "B": 0.3},
        {"choices": [{"a": 1}]},
        [{"taxonomy": [["a", "b"]]}],
    ],
    ids=str,
)
def test_an_unknown_structure_is_never_a_class(load, suffix, label):
    frame = pd.DataFrame({"text": ["甲", "乙"], "label": ["A", label]})
    content = frame.to_csv(index=False) if suffix == "csv" else frame.to_json(orient="records", lines=True)
    with pytest.raises(ValueError, match=r"line [23] has the structured label .*label="):
        load(f"a.{suffix}", content)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_nested_fields_have_dotted_names(load, suffix):
    records = [{"post": {"body": text, "tag": {"name": label}}, "label": "x"} for text, label in ("甲A", "乙B")]
    content = to_json_lines(records) if suffix == "jsonl" else pd.DataFrame(records).to_parquet()
    corpus = load(f"a.{suffix}", content, label="post.tag.name")
    assert (get_labels_by_text(corpus), corpus.text_columns) == ({"甲": "A", "乙": "B"}, ["post.body"])
    with pytest.raises(ValueError, match=r"no column 'post\.title'.*'post\.body'"):
        load(f"a.{suffix}", content, text="post.title")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("options", [{"text": "Q1", "label": "Q2"}, {"text": "Any comments?", "label": "Which team?"}])
def test_qualtrics_header_rows_are_not_data(load, suffix, options):
    rows = [
        ["ResponseId", "Q1", "Q2"],
        ["Response ID", "Any comments?", "Which team?"],
        *[[json.dumps({"ImportId": name}) for name in ("_recordId", "QID1_TEXT", "QID2")]] * (suffix == "csv"),
        ["R_1", "too slow", "shipping"],
        ["R_2", "too dear", "price"],
    ]
    content = pd.DataFrame(rows).to_csv(index=False, header=False)
    corpus = load(f"a.{suffix}", content if suffix == "csv" else build_xlsx(dict(enumerate(rows))), **options)
    assert get_labels_by_text(corpus) == {"too slow": "shipping", "too dear": "price"}
    assert sum(map(len, corpus.repaired.values())) == len(rows) - 3
