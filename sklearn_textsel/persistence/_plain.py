"""Read and write a skops archive of records, containers and arrays, such as a TextClassifier's, without skops.

Importing skops loads all of scikit-learn, and torch and Dask if they are installed. It takes seconds.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np
from scipy import sparse

from ._records import PACKAGE, Record, make_record

Node = dict[str, Any]
# The version of skops's format that is written here. Later releases of skops read earlier versions.
_PROTOCOL = 2
_STR_TYPE = {"__class__": "str", "__module__": "builtins", "__loader__": "TypeNode"}


class NotPlainError(Exception):
    """There is a value that only skops can read or write."""


def read_plain(archive: zipfile.ZipFile, schema: Node) -> Any:
    """Return the value that `schema` describes. Values that were shared stay shared."""
    built: dict[int, Any] = {}

    def value_of(node: Node) -> Any:
        if node["__loader__"] == "JsonNode":
            return json.loads(node["content"])
        if (key := node.get("__id__")) is None:
            raise NotPlainError
        if key not in built:
            built[key] = build(node)
        return built[key]

    def build(node: Node) -> Any:
        match node["__loader__"], node["__module__"], node["__class__"], node.get("type"):
            case "ListNode", "builtins", "list", _:
                return list(map(value_of, node["content"]))
            case "TupleNode", "builtins", "tuple", _:
                return tuple(map(value_of, node["content"]))
            case "DictNode", "builtins", "dict", _ if all(
                own["__class__"] == "str" for own in node["key_types"]["content"]
            ):
                return {name: value_of(part) for name, part in node["content"].items()}
            case "ObjectNode", module, name, _ if module == PACKAGE and node.get("content"):
                return make_record(name, value_of(node["content"]))
            case "NdArrayNode", "numpy", name, "numpy":
                array = np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
                return array if name == "ndarray" else array[()]
            case "NdArrayNode", "numpy", "ndarray", "json" if len(node["shape"].get("content", ())) == 1:
                return np.fromiter(map(value_of, node["content"]), object)
            case "SparseMatrixNode", _, "csc_matrix" | "csr_matrix", "scipy":
                return sparse.load_npz(io.BytesIO(archive.read(node["file"])))
        raise NotPlainError

    return value_of(schema)


def describe_plain(root: Any) -> tuple[Node, dict[str, Any]]:
    """Return the schema of `root`, and its arrays and sparse matrices by the names of their files."""
    files: dict[str, Any] = {}
    # Each value is kept alive, so that no other gets its id.
    seen: dict[int, tuple[Any, int]] = {}

    def node_of(value: Any) -> Node:
        kind, number = type(value), seen.setdefault(id(value), (value, len(seen) + 1))[1]
        return {"__class__": kind.__name__, "__module__": kind.__module__, "__id__": number} | details(value, number)

    def details(value: Any, number: int) -> Node:
        kind = type(value)
        if kind in (str, int, float, bool, type(None)):
            return {"__class__": "str", "__loader__": "JsonNode", "content": json.dumps(value), "is_json": True}
        if kind in (list, tuple):
            return {"__loader__": f"{kind.__name__.title()}Node", "content": list(map(node_of, value))}
        if kind is dict and all(type(key) is str for key in value):
            key_types = node_of([]) | {"content": [_STR_TYPE] * len(value)}
            content = {key: node_of(part) for key, part in value.items()}
            return {"__loader__": "DictNode", "content": content, "key_types": key_types}
        if isinstance(value, Record):
            return {"__loader__": "ObjectNode", "content": node_of(vars(value))}
        if (kind is np.ndarray or isinstance(value, np.number | np.bool_)) and not value.dtype.hasobject:
            files[name := f"{number}.npy"] = value
            return {"__loader__": "NdArrayNode", "type": "numpy", "file": name}
        if kind in (sparse.csc_matrix, sparse.csr_matrix):
            files[name := f"{number}.npz"] = value
            return {"__loader__": "SparseMatrixNode", "type": "scipy", "file": name}
        raise NotPlainError

    return node_of(root) | {"protocol": _PROTOCOL}, files
