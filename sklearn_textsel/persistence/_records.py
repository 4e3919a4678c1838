"""Records: the stored form of our types, and of the values that skops cannot store whole.

A record is a name and plain fields, with no behaviour. In a file its type is ``sklearn_textsel.NAME``.
"""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGE = "sklearn_textsel"
# No real name in this module can start with this.
LOOKUP_PREFIX = "record:"


class Record:
    """A stored object. Its class has the stored name, and its attributes are the fields."""


@cache
def record_type(name: str) -> type[Record]:
    """Return the class of the records with this name. The class itself stands for one of our classes or functions."""
    return type(name, (Record,), {"__module__": PACKAGE})


def make_record(name: str, fields: Mapping[str, Any]) -> Record:
    """Return a record with these fields."""
    record = record_type(name)()
    vars(record).update(fields)
    return record


def __getattr__(name: str) -> type[Record]:
    # skops looks up each type that a file names as an attribute of a module.
    if not name.startswith(LOOKUP_PREFIX):
        raise AttributeError(name)
    return record_type(name.removeprefix(LOOKUP_PREFIX))


def map_values(
    root: Any, *, before: Callable[[Any], Any] | None = None, after: Callable[[Any], Any] | None = None
) -> Any:
    """Return `root` with every value inside it replaced. `root` is not changed, and shared values stay shared.

    `before` sees a value before its parts are replaced, and `after` sees it afterwards.
    """
    done: dict[int, tuple[Any, Any]] = {}

    def visit(value: Any) -> Any:
        if type(value) in (str, int, float, bool, type(None)):
            return value
        if id(value) not in done:
            # The original is kept alive, so that no other object gets its id. A cycle leads back to it.
            done[id(value)] = value, value
            result = _map_parts(before(value) if before else value, visit)
            done[id(value)] = value, after(result) if after else result
        return done[id(value)][1]

    return visit(root)


def _map_parts(value: Any, visit: Callable[[Any], Any]) -> Any:
    """Return `value` itself if `visit` changes none of its parts, and otherwise a copy with the new parts."""

    def visit_all(parts: Iterable[Any]) -> list[Any] | None:
        old = list(parts)
        new = list(map(visit, old))
        return new if any(a is not b for a, b in zip(old, new, strict=True)) else None

    if isinstance(value, list | tuple | set | frozenset):
        if parts := visit_all(value):
            return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
    elif isinstance(value, dict):
        if parts := visit_all(value.values()):
            value = copy.copy(value)
            for key, part in zip(list(value), parts, strict=True):
                value[key] = part
    elif isinstance(value, np.ndarray):
        if value.dtype == object and (parts := visit_all(np.asarray(value).flat)):
            value = value.copy()
            np.asarray(value).flat[:] = np.fromiter(parts, object, len(parts))
    elif isinstance(value, partial):
        if parts := visit_all([value.func, value.args, value.keywords]):
            return partial(parts[0], *parts[1], **parts[2])
    elif hasattr(value, "__dict__") and not isinstance(value, type | FunctionType | ModuleType):
        attributes = vars(value)
        if parts := visit_all(attributes.values()):
            value = copy.copy(value)
            vars(value).update(zip(attributes, parts, strict=True))
    return value
