"""Parse the cells of the label columns."""

import ast
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from ._names import FASTTEXT_PREFIX
from ._review import REVIEW_LABEL_SEPARATOR
from ._table import ReadOptions, SourceLocation, Table, cell_text, get_cell

# One label, the labels of a multi-label row, or None for a row that has not been labelled.
Label = str | tuple[str, ...] | None

INDICATOR_VALUES = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}
_SPREADSHEET_ERROR = re.compile(
    r"#N/A|#NAME\?|#GETTING_DATA|#(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|PYTHON)!"
)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*" """.strip()
_ITEM = rf"{_QUOTED}|-?\d+(?:\.\d*)?|True|False"
_LIST = re.compile(rf"[\[({{]\s*(?:(?:np\.\w+\()?(?:{_ITEM})\)?(?:\s*,\s*|\s+|(?=[\])}}])))*[\])}}]")
# The start of an object, or of a list of containers, as JSON or as Python writes it.
_STRUCTURE = re.compile(rf"""\{{\s*(?:{_QUOTED}|-?\d+)\s*:|\{{\s*\}}$|\[\s*(?:array\()?[\[({{]\s*[-\d"'\[({{\]]""")
_LIST_START = re.compile(rf"\[\s*(?:{_QUOTED})\s*,")
_MAX_LITERAL_LENGTH = 1_000_000


def parse_label_list(text: str) -> list[str] | None:
    """Read a list as JSON, pandas or NumPy spells it. Return None for any other text."""
    if not text.startswith(("[", "('", "{'")):
        return None
    with suppress(ValueError, RecursionError):
        return list(map(cell_text, json.loads(text)))
    with suppress(ValueError, SyntaxError):
        items = re.findall(rf"np\.\w+\(|({_ITEM})", text) if _LIST.fullmatch(text) else None
        return None if items is None else [cell_text(ast.literal_eval(item)) for item in items if item]
    return None


def clean_label(typed: str) -> str:
    """Strip and normalize a label. A spreadsheet's error value is blank."""
    label = unicodedata.normalize("NFC", typed.strip())
    return "" if _SPREADSHEET_ERROR.fullmatch(label) else label


def has_label(table: Table, label_indices: Sequence[int], location: SourceLocation, row: list[Any]) -> bool:
    """Return whether `row` has a label in any of the columns `label_indices`."""
    converters = table.label_converters
    cells = (
        converters[index](location, row) if index in converters else get_cell(row, index) for index in label_indices
    )
    return any(clean_label(cell_text(cell)) not in ("", "{}") for cell in cells)


def _parse_object(text: str) -> list[str] | None:
    """Return the labels of Label Studio's ``choices`` or of spaCy's ``cats``, or None for an empty object."""
    value = None
    for parse in (json.loads, ast.literal_eval) if len(text) < _MAX_LITERAL_LENGTH else ():
        with suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            value = parse(text) if value is None else value
    if isinstance(value, dict):
        choices = value.get("choices")
        if len(value) == 1 and isinstance(choices, list) and all(isinstance(item, str) for item in choices):
            return choices or None
        # Parquet and pandas fill the keys that a row lacks with null.
        if all(score is None or (isinstance(score, int | float) and score in (0, 1)) for score in value.values()):
            is_labelled = any(score is not None for score in value.values())
            return [str(name) for name, score in value.items() if score] if is_labelled else None
    raise _build_structure_error(text)


def _build_structure_error(text: str) -> ValueError:
    return ValueError(
        f"has the structured label {text!r:.80}. A label must be a name, a list of names, "
        """{"choices": [...]}, or an object of 0 and 1 by class. Choose another column or field with label=."""
    )


def _are_flags(items: list[str]) -> bool:
    return len(items) > 1 and all(item.lower() in INDICATOR_VALUES for item in items)


def _normalize_typed_value(label: str) -> Any:
    """Return what a spreadsheet keeps of a label that looks like a number or a boolean."""
    if label.lower() in ("true", "false"):
        return label.lower()
    return float(label) if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", label) else label


class LabelReader(dict[Any, Label]):
    """The label for the text of a label cell, or for a tuple of 0/1 cells. Each distinct one is read once.

    `known_classes` are those of the earlier files, by which the cells of a review file are interpreted.
    """

    def __init__(self, table: Table, columns: list[int], options: ReadOptions, known_classes: Sequence[str]) -> None:
        self._options, self.is_fasttext = options, [table.columns[index] for index in columns] == [FASTTEXT_PREFIX]
        self._is_review, self._known_classes = table.hash_index is not None, set(known_classes)
        # The classes of a target that has a 0/1 flag for each: in columns, or in lists of equal length.
        self.flag_names = [table.columns[index] for index in columns] if len(columns) > 1 else None
        # A tool's lists hold names, also if the names are 0 and 1.
        self._reads_flag_lists = table.label_converters.keys().isdisjoint(columns)
        lists = [parse_label_list(value) or [] for index in columns for value in set(table.values(index))]
        if self._reads_flag_lists and len(set(map(len, lists))) == 1 and all(map(_are_flags, lists)):
            self.flag_names = list(map(str, range(len(lists[0]))))
        self._reads_lists = options.label_separator != "" or table.separator is None or not self._reads_flag_lists

    def __missing__(self, cell: str | tuple[str, ...]) -> Label:
        self[cell] = label = self._from_flags(cell) if isinstance(cell, tuple) else self._from_text(clean_label(cell))
        return label

    def _from_flags(self, cells: Sequence[str]) -> Label:
        flags = [INDICATOR_VALUES.get(cell.strip().lower()) for cell in cells]
        if not self.flag_names or len(flags) != len(self.flag_names) or None in flags:
            raise ValueError(f"has the labels {list(cells)!r:.80}. Every row needs a 0 or a 1 for each class.")
        return tuple(compress(self.flag_names, flags)) if "".join(cells).strip() else None

    def _from_text(self, text: str) -> Label:
        if self._reads_lists and _STRUCTURE.match(text):
            labels = _parse_object(text)
            return None if labels is None else _unwrap_single(self._collect_labels(labels))
        separator, items = self._options.label_separator, parse_label_list(text) if self._reads_lists else None
        if not text or (items is None and text == self._options.none_label and not (separator or self.is_fasttext)):
            return None
        is_unparsed_list = self._reads_lists and items is None and _LIST_START.match(text) and text.endswith("]")
        if is_unparsed_list or any(
            _STRUCTURE.match(item) or parse_label_list(item) is not None for item in items or ()
        ):
            raise _build_structure_error(text)
        if self.flag_names or (items and _are_flags(items) and len(set(items)) < len(items)):
            return self._from_flags([text] if items is None else items)
        if self.is_fasttext:
            return _unwrap_single(self._collect_labels(self._split_fasttext(text)))
        if self._is_review and items is None:
            return self._parse_review_cell(text)
        if items is None and separator:
            items = text.split(separator)
        return text if items is None else self._collect_labels(items)

    def _collect_labels(self, items: list[str]) -> tuple[str, ...]:
        labels = dict.fromkeys(map(clean_label, items))
        return tuple(label for label in labels if label not in ("", self._options.none_label))

    def _split_fasttext(self, text: str) -> list[str]:
        separator = self._options.label_separator
        if separator is None and re.search("[,，]", text):
            comma = "," if "," in text else "，"
            raise ValueError(
                f"has the label {text!r:.40}. Pass separator={comma!r} if the comma ends the label, "
                f"label_separator={comma!r} if it joins labels, or label_separator='' to keep it."
            )
        return text.replace(separator or " ", " ").split()

    def _parse_review_cell(self, text: str) -> Label:
        separator = self._options.label_separator
        if text in self._known_classes or separator == "":
            return text
        # A Chinese input method types the full-width form of the separator.
        separators = [REVIEW_LABEL_SEPARATOR, "｜", *[separator] * bool(separator)]
        items = re.split("|".join(map(re.escape, separators)), text)  # type: ignore[arg-type]
        labels = self._collect_labels([self._restore_class(clean_label(item)) for item in items])
        return labels if separator else _unwrap_single(labels) or None

    def _restore_class(self, label: str) -> str:
        """Undo what a spreadsheet does to a class when it saves CSV, such as 01 to 1, and true to TRUE."""
        if label in self._known_classes:
            return label
        matches = [
            name for name in self._known_classes if _normalize_typed_value(name) == _normalize_typed_value(label)
        ]
        return matches[0] if len(matches) == 1 else label


def _unwrap_single(labels: tuple[str, ...]) -> Label:
    """In some formats every cell is a collection, so only another count than one makes a row multi-label."""
    return labels[0] if len(labels) == 1 else labels
