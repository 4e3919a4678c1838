"""JSON Lines, and JSON documents that hold a table."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

from ..utils import join_within_limit
from ._names import FAMILIAR_NAMES
from ._records import Lines
from ._table import Batch, Table, key_of

MAX_NESTING_DEPTH = 100
# Each row has a cell for every key of the file.
MAX_KEY_COUNT = 16_384


def open_json(lines: Lines) -> Table:
    """Open a file with an object on each line, or one JSON value."""
    name = lines.file.name
    headings: list[str] = []
    too_deep = f"nests JSON too deeply, past the limit of {MAX_NESTING_DEPTH} levels"

    def parse(text: str, number: int) -> Any:
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            hint = " Comments are not JSON." if text.lstrip().startswith(("//", "#")) else ""
            where = f"line {number + text.count(chr(10), 0, min(error.pos, len(text.rstrip())))}"
            raise ValueError(f"{name}, {where} is not valid JSON: {error.msg} at column {error.colno}.{hint}") from None
        except (RecursionError, ValueError):
            raise ValueError(f"{name}, line {number} {too_deep}, or has too long a number.") from None
        may_be_deep = len(text) > 2 * MAX_NESTING_DEPTH and text.count("[") + text.count("{") > MAX_NESTING_DEPTH
        if may_be_deep and _exceeds_depth(value):
            raise ValueError(f"{name}, line {number} {too_deep}.")
        return value

    def batch(numbers: Sequence[int], records: list[Any]) -> Batch:
        for number, record in zip(numbers, records, strict=True):
            if not isinstance(record, dict):
                raise ValueError(f'{name}, {unit} {number} is not a JSON object such as {{"text": ..., "label": ...}}.')
        headings[:] = dict.fromkeys(chain(headings, *records))
        if len(headings) > MAX_KEY_COUNT:
            raise ValueError(f"{name} has over {MAX_KEY_COUNT:,} distinct keys, the limit, by {unit} {numbers[-1]}.")
        return numbers, [list(map(record.get, headings)) for record in records]

    first, *others = [line.strip() for line in lines if line.strip()] or ["{}"]
    is_document = first.startswith("[") or (first.startswith("{") and not first.endswith("}"))
    if is_document or (
        not others and _records_in(parse(first, 1)) and not (lines.read_more() and "".join(lines).strip() != first)
    ):
        value = parse(join_within_limit(name, ("\n".join([*block, ""]) for _, block in lines.blocks())), 1)
        unit, records = "item", value if isinstance(value, list) else _records_in(value) or [value]
        return Table(name, headings, iter([batch(range(1, len(records) + 1), records)]), unit, ["JSON"], lines.file)
    unit = "line"
    batches = (
        batch(
            numbers, [parse(line, number) if line.strip() else {} for number, line in zip(numbers, block, strict=True)]
        )
        for numbers, block in lines.blocks()
    )
    return Table(name, headings, batches, unit, ["JSON Lines"], lines.file)


def _exceeds_depth(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING_DEPTH + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return False
        level = list(chain.from_iterable(item.values() if type(item) is dict else item for item in containers))
    return True


def _records_in(value: Any) -> list[Any] | None:
    """Return the rows of an object that holds a whole table, in any of the forms that pandas writes."""
    if not (isinstance(value, dict) and value and all(isinstance(part, dict | list) for part in value.values())):
        return None
    if isinstance(value.get("data"), dict) and "annotations" in value:
        return None  # One task of Label Studio.
    if isinstance(rows := value.get("data"), list):
        names = value.get("columns")
        return [
            dict(zip(map(str, names), row, strict=False)) if names and isinstance(row, list) else row for row in rows
        ]
    parts = [part if isinstance(part, dict) else dict(enumerate(part)) for part in value.values()]
    if not FAMILIAR_NAMES.isdisjoint(map(key_of, parts[0])) or (all(map(str.isdecimal, value)) and "0" not in parts[0]):
        return list(value.values())
    return [
        {name: part.get(key) for name, part in zip(value, parts, strict=True)} for key in dict.fromkeys(chain(*parts))
    ]
