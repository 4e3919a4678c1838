"""Turn objects into records, and records into objects."""

import copy
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from scipy import stats
from sklearn.utils.metadata_routing import MetadataRequest

import sklearn_textsel

from ..utils import Storable, check_sparse_structure, from_stored_fields, stored_fields
from ._records import PACKAGE, Record, make_record, record_type

# The stored name, folder and own name of what is stored beside the public `Storable` classes.
_OTHER_TYPES = {
    "eleven_point_scorer": ("evaluation", "eleven_point_scorer"),
    "break_even_scorer": ("evaluation", "break_even_scorer"),
    "score_func": ("selection", "score_terms"),
    "blend": ("auto", "BlendedLinearClassifier"),
    "column_counter": ("auto", "ColumnCounter"),
    "coverage_weighter": ("auto", "CoverageWeighter"),
    "folds": ("evaluation", "Folds"),
    "terms": ("text", "Terms"),
    "vector_blend": ("auto", "VectorBlend"),
    "words": ("text", "Words"),
}


def _find_type(name: str) -> Any:
    """Return what has this stored name, or None. Nothing else is imported."""
    if name in _OTHER_TYPES:
        folder, own_name = _OTHER_TYPES[name]
        return getattr(import_module(f"{PACKAGE}.{folder}"), own_name)
    item = getattr(sklearn_textsel, name) if name in dir(sklearn_textsel) else None
    return item if isinstance(item, type) and issubclass(item, Storable) else None


@cache
def storable_types() -> dict[str, Any]:
    """Return our storable classes and functions by their stored names. Renaming one needs a migration."""
    return {name: item for name in (*dir(sklearn_textsel), *_OTHER_TYPES) if (item := _find_type(name))}


@cache
def _stored_names() -> dict[int, str]:
    return {id(item): name for name, item in storable_types().items()}


def to_record(value: Any) -> Any:
    """Return the record for `value`, or `value` itself if skops can store it."""
    if name := _stored_names().get(id(value)):
        return record_type(name)
    if name := _stored_names().get(id(type(value))):
        return make_record(name, stored_fields(value))
    if isinstance(value, re.Pattern):
        return make_record("pattern", {"pattern": value.pattern, "flags": value.flags})
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        # skops writes keys as JSON strings, which loses False, None and the difference between 1 and "1".
        empty = copy.copy(value)
        empty.clear()
        return make_record("mapping", {"empty": empty, "keys": list(value), "values": list(value.values())})
    if isinstance(value, MetadataRequest):
        # It points back to its estimator, which makes a cycle. Messages need only that estimator's name.
        owner = value.owner if isinstance(value.owner, str) else type(value.owner).__name__
        methods = {name: method.requests for name, method in vars(value).items() if name != "owner" and method.requests}
        return make_record("metadata_requests", {"owner": owner, "methods": methods})
    family: Any = getattr(value, "__dict__", {}).get("dist")
    if isinstance(family, stats.rv_continuous | stats.rv_discrete):
        name = vars(family)["name"]
        if type(getattr(stats, name, None)) is not type(family):
            raise ValueError("only the distributions that scipy.stats defines can be stored.")
        return make_record("distribution", {"name": name, "args": value.args, "kwds": value.kwds})
    return value


def _mapping(empty: dict[Any, Any], keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    for key, value in zip(keys, values, strict=True):
        empty[key] = value
    return empty


def _metadata_requests(owner: str, methods: dict[str, dict[str, Any]]) -> MetadataRequest:
    requests = MetadataRequest(owner=owner)
    for method, aliases in methods.items():
        for parameter, alias in aliases.items():
            getattr(requests, method).add_request(param=parameter, alias=alias)
    return requests


def _distribution(name: str, args: tuple, kwds: dict[str, Any]) -> Any:
    family = getattr(stats, name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"{name!r} is not a distribution")
    return family(*args, **kwds)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "pattern": re.compile,
    "mapping": _mapping,
    "metadata_requests": _metadata_requests,
    "distribution": _distribution,
}


class RefusedError(ValueError):
    """A whole, readable file that must not be loaded."""


def _storable_type(name: str) -> Any:
    if not (item := _find_type(name)):
        raise RefusedError(f"this release of sklearn-textsel has no storable type {name!r}.")
    return item


def from_record(value: Any) -> Any:
    """Undo :func:`to_record`, and check the arrays."""
    if isinstance(value, type) and issubclass(value, Record):
        return _storable_type(value.__name__)
    if not isinstance(value, Record):
        check_sparse_structure(value)
        return value
    name = type(value).__name__
    return (
        _BUILDERS[name](**vars(value)) if name in _BUILDERS else from_stored_fields(_storable_type(name), vars(value))
    )
