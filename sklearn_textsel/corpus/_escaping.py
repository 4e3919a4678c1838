"""Spell users' text so that it stays text: in a terminal, in JSON and in a spreadsheet."""

import json
import math
import re
from typing import Any

# Controls that a terminal would obey, and those that reorder what it shows.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def printable(text: str) -> str:
    """Spell out control characters."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    is_missing = type(value).__name__ == "NAType" or (isinstance(value, float) and not math.isfinite(value))
    return None if is_missing else value


def to_json(value: Any) -> str:
    """Return one line of strict JSON, with Chinese left readable."""
    line = json.dumps(_plain(value), ensure_ascii=False, default=str)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def spreadsheet_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape_spreadsheet_cell(text: str) -> str:
    """Undo :func:`spreadsheet_cell`."""
    return text[1:] if text.startswith("'") and spreadsheet_cell(text[1:]) == text else text
