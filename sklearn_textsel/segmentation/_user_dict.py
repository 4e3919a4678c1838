"""Read a user's dictionary from a file, a list or a dict."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from ..utils import read_lines

Entry = tuple[str, int | None, str | None]
UserDict = str | os.PathLike[str] | Iterable[str | Sequence[str | int | None]] | Mapping[str, object] | None

MAX_WORD_LENGTH = 1000
MAX_CHARACTERS = 7_000_000
# jieba's line is "word [frequency] [tag]" with single spaces. People also type tabs and several spaces.
_LINE = re.compile(r"(.+?)(?:[ \t\u3000]+([0-9]+))?(?:[ \t\u3000]+([a-z]+))?")


def _entry(where: str, word: Any, *details: Any) -> Entry:
    frequencies = [detail for detail in details if isinstance(detail, Integral) and int(detail) >= 0]
    tags = [detail for detail in details if isinstance(detail, str)]
    n_given = sum(detail is not None for detail in details)
    if not (isinstance(word, str) and word.strip()) or n_given != bool(frequencies) + bool(tags):
        raise ValueError(
            f"{where} is {(word, *details)!r:.80}. An entry is a word, then optionally a whole "
            "frequency of 0 or more and a tag."
        )
    if len(word) > MAX_WORD_LENGTH:
        raise ValueError(f"{where} is longer than {MAX_WORD_LENGTH:,} characters. Give one word per entry.")
    return str(word), int(frequencies[0]) if frequencies else None, str(tags[0]) if tags else None


def read_user_dict(source: UserDict) -> tuple[Entry, ...]:
    """Return the (word, frequency, tag) entries of `source`, in order."""
    entries = []
    if isinstance(source, str | os.PathLike):
        for number, line in enumerate(map(str.strip, read_lines(source)), 1):
            where = f"{source}, line {number}"
            if found := _LINE.fullmatch(line[: 2 * MAX_WORD_LENGTH]):
                entries.append(_entry(where, found[1], found[2] and int(found[2]), found[3]))
    elif isinstance(source, Mapping):
        for word, details in source.items():
            listed = details if isinstance(details, tuple | list) else [details]
            entries.append(_entry("An entry of user_dict", word, *listed))
    elif source is not None:
        # An entry's frequency can depend on those before it, and a set's order changes between runs.
        items = sorted(source, key=str) if isinstance(source, set | frozenset) else source
        for number, item in enumerate(items):
            fields = item if isinstance(item, tuple | list) and item else [item]
            entries.append(_entry(f"user_dict[{number}]", *fields))
    if sum(len(word) for word, _, _ in entries) > MAX_CHARACTERS:
        raise ValueError(f"user_dict is over the limit of {MAX_CHARACTERS:,} characters.")
    return tuple(entries)
