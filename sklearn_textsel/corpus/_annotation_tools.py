"""Recognise the exports of Label Studio, Prodigy, spaCy and doccano, and read their labels as each tool means them."""

import re
from collections import Counter
from functools import partial
from typing import Any

from ._names import TEXT_NAMES
from ._table import ReadOptions, SourceLocation, Table, cell_text, get_cell, key_of

_LABEL_STUDIO_KEYS = {"annotation_id", "annotator", "lead_time"}
_LABEL_STUDIO_METADATA = _LABEL_STUDIO_KEYS | {"id", "created_at", "updated_at", "agreement", "history"}
_PRODIGY_ANSWERS = {"accept", "reject", "ignore"}
_PRODIGY_LABEL_COLUMNS: tuple[str, ...] = ("accept", "label", "cats")
# A number sign that ends a label, as in C#, does not separate.
_DOCCANO_SEPARATOR = re.compile(r"#(?!#|$)")


def recognize_export(table: Table, options: ReadOptions) -> None:
    """If `table` is a tool's export, set its default columns and its label converters."""
    columns = set(table.columns)
    tasks_index = table.find_index("annotations" if "annotations" in columns else "completions")
    if tasks_index is not None and table.separator is None and _has_objects(table, "data"):
        _configure_label_studio_tasks(table, tasks_index)
    elif columns >= _LABEL_STUDIO_KEYS:
        _configure_label_studio_rows(table)
    elif "answer" in columns and columns & set(_PRODIGY_LABEL_COLUMNS) and _has_prodigy_answers(table):
        _configure_prodigy(table, options)
    elif columns >= {"id", "text", "Comments"} or (
        table.columns[:3] == ["id", "data", "label"] and not table.separator
    ):
        _configure_doccano(table)
    elif "label" not in columns and _has_objects(table, "cats"):
        table.details.append("spaCy")
        table.default_label = [table.columns.index("cats")]


def _has_objects(table: Table, name: str) -> bool:
    index = table.find_index(name)
    return index is not None and any(value.startswith("{") for value in table.values(index))


def _load_all_rows(table: Table) -> list[list[Any]]:
    """Return every row, and leave `table.batches` to be read again."""
    table.batches = iter(batches := list(table.batches))
    return [row for _, rows in batches for row in rows]


def _simplify_labels(labels: Any) -> Any:
    """These tools write a list also for a single-label project, and an empty one for a row without annotation."""
    if not isinstance(labels, list) or len(labels) > 1 or any(isinstance(label, dict | list) for label in labels):
        return labels
    return labels[0] if labels else None


def _configure_label_studio_rows(table: Table) -> None:
    """The CSV and JSON-MIN exports have a row for each annotation, and a column for each tag and each data field."""
    table.details.append("Label Studio")
    table.ignored_indices |= {index for index, name in enumerate(table.columns) if name in _LABEL_STUDIO_METADATA}
    candidates = [
        index
        for index, name in enumerate(table.columns)
        if index not in table.ignored_indices and key_of(name) not in TEXT_NAMES
    ]
    with_choices = [index for index in candidates if any(cell.startswith('{"choices"') for cell in table.values(index))]
    if len(candidates := with_choices or candidates) == 1:
        table.default_label = candidates


def _configure_label_studio_tasks(table: Table, tasks_index: int) -> None:
    """Add a column for each ``Choices`` tag. It has the tag's name, as in the CSV export."""
    table.details.append("Label Studio")
    # The first tasks may all be unannotated, and a JSON document is in memory already.
    rows = _load_all_rows(table) if table.unit == "item" else table.sample
    tag_names = dict.fromkeys(
        tag_name
        for row in rows
        for annotation in _get_objects(get_cell(row, tasks_index))
        for tag_name in _collect_choices(annotation)
    )
    table.ignored_indices |= set(range(len(table.headings))) - {table.columns.index("data")}
    for tag_name in tag_names:
        select_choices = partial(_select_choices, tasks_index, tag_name)
        name = f"annotations.{tag_name}" if tag_name in table.headings else tag_name
        index = table.add_derived_column(name, lambda row, select=select_choices: select(row)[0])  # type: ignore[misc]
        table.label_converters[index] = partial(_report_disagreement, table, select_choices)
        table.default_label = [index] if len(tag_names) == 1 else []


def _get_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _collect_choices(annotation: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """Return the choices by tag name. Those with a ``start`` classify a span, not the text."""
    choices = {}
    for result in _get_objects(annotation.get("result")):
        value = result.get("value")
        if isinstance(value, dict) and isinstance(value.get("choices"), list) and "start" not in value:
            choices[str(result.get("from_name", "label"))] = tuple(sorted(map(cell_text, value["choices"])))
    return choices


def _select_choices(tasks_index: int, tag_name: str, row: list[Any]) -> tuple[Any, bool]:
    """Return the label of the ground truth or of the most annotations, and whether the annotations are tied."""
    annotations = [
        annotation
        for annotation in _get_objects(get_cell(row, tasks_index))
        if not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]
    annotations = [annotation for annotation in annotations if annotation.get("ground_truth")] or annotations
    votes = Counter(filter(None, (_collect_choices(annotation).get(tag_name) for annotation in annotations)))
    ranked = votes.most_common(2)
    is_tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
    return None if is_tied or not ranked else _simplify_labels(list(ranked[0][0])), is_tied


def _report_disagreement(table: Table, select_choices: Any, location: SourceLocation, row: list[Any]) -> Any:
    label, is_tied = select_choices(row)
    if is_tied:
        table.record_repair("read as unlabelled, because their annotations disagree", location)
    return label


def _has_prodigy_answers(table: Table) -> bool:
    answers = set(table.values(table.columns.index("answer")))
    return bool(answers) and answers <= _PRODIGY_ANSWERS


def _configure_prodigy(table: Table, options: ReadOptions) -> None:
    table.details.append("Prodigy")
    text_index, answer_index, config_index, session_index = map(
        table.find_index, ("text", "answer", "config", "_session_id")
    )
    indices = {name: table.columns.index(name) for name in _PRODIGY_LABEL_COLUMNS if name in table.columns}
    table.default_label = list(indices.values())[:1]

    def get_task_key(row: list[Any]) -> tuple[str, str]:
        return cell_text(get_cell(row, text_index)), cell_text(get_cell(row, session_index))

    # A binary task asks about one label, so a text with several labels is in several rows.
    accepted: dict[tuple[str, str], dict[str, None]] = {}
    if options.labelled and "label" in indices and text_index is not None:
        for row in _load_all_rows(table):
            if get_cell(row, answer_index) == "accept" and isinstance(label := get_cell(row, indices["label"]), str):
                accepted.setdefault(get_task_key(row), {})[label] = None

    def convert_label(name: str, location: SourceLocation, row: list[Any]) -> Any:
        cell, config = get_cell(row, indices[name]), get_cell(row, config_index)
        if cell_text(get_cell(row, answer_index)).strip() != "accept":
            table.record_repair("read as unlabelled, because their answer is not 'accept'", location)
            return None
        if name == "label" and len(labels := accepted.get(get_task_key(row), ())) > 1:
            return list(labels)
        is_multiple_choice = isinstance(config, dict) and config.get("choice_style") == "multiple"
        return cell if is_multiple_choice else _simplify_labels(cell)

    table.label_converters |= {index: partial(convert_label, name) for name, index in indices.items()}


def _configure_doccano(table: Table) -> None:
    # An intent detection project has its classes under "cats".
    index = table.find_index("cats" if "cats" in table.columns else "label")
    if index is None:
        return

    def convert_label(location: SourceLocation, row: list[Any]) -> Any:
        if table.separator is None:
            return _simplify_labels(row[index])
        labels = _DOCCANO_SEPARATOR.split(row[index])
        # doccano adds no spaces, so "Issue #2" is one label.
        is_joined = len(labels) > 1 and all(labels) and labels == list(map(str.strip, labels))
        return labels if is_joined else row[index]

    table.details.append("doccano")
    table.default_label, table.label_converters[index] = [index], convert_label
