"""The bytes of a model file: a skops archive of records, with a manifest beside its schema."""

import io
import json
import os
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from . import _records
from ._conversion import RefusedError
from ._migrations import FORMAT_VERSION
from ._plain import NotPlainError, describe_plain, read_plain
from ._records import LOOKUP_PREFIX, PACKAGE
from ._trusted import TRUSTED_TYPES

MAX_UNPACKED_BYTES = 8 << 30
# Larger members, and matrices, are weights, which take long to compress and hardly shrink.
_LARGEST_COMPRESSED = 4 << 20
_MANIFEST, _SCHEMA = "textsel.json", "schema.json"


def pack(records: Any, manifest: dict[str, Any]) -> bytes:
    """Return the file that holds `records`."""
    with suppress(NotPlainError):
        return _pack_plain(*describe_plain(records), manifest)

    import skops.io

    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(records))) as archive:
        members = {_MANIFEST: json.dumps(manifest), _SCHEMA: json.dumps(json.loads(archive.read(_SCHEMA)))}
        return _copy(archive, members, zipfile.ZIP_DEFLATED)


def _pack_plain(schema: dict[str, Any], files: dict[str, Any], manifest: dict[str, Any]) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest))
        archive.writestr(_SCHEMA, json.dumps(schema))
        for name, value in files.items():
            (sparse.save_npz if sparse.issparse(value) else np.save)(content := io.BytesIO(), value)
            is_stored = value.ndim == 2 or content.tell() > _LARGEST_COMPRESSED
            archive.writestr(name, content.getbuffer(), zipfile.ZIP_STORED if is_stored else None)
    return out.getvalue()


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Return the manifest. Every other member is left unread."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise RefusedError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
    manifest = json.loads(archive.read(_MANIFEST))
    if (found := manifest["format"]) > FORMAT_VERSION:
        raise RefusedError(f"it has format version {found}, newer than {FORMAT_VERSION}. Upgrade sklearn-textsel.")
    return manifest


def read_records(archive: zipfile.ZipFile, trusted: list[str]) -> Any:
    """Return the records. Only types that skops, this package or the user trusts are built."""
    with suppress(NotPlainError):
        return read_plain(archive, json.loads(archive.read(_SCHEMA)))

    import skops.io

    allowed = {*TRUSTED_TYPES, *trusted}

    def make_loadable(node: dict[str, Any]) -> dict[str, Any]:
        module, name = node.get("__module__"), node.get("__class__")
        if module == PACKAGE:
            # Whatever name the file gives, it becomes a class with no behaviour.
            node |= {"__module__": _records.__name__, "__class__": f"{LOOKUP_PREFIX}{name}"}
            allowed.add(f"{_records.__name__}.{LOOKUP_PREFIX}{name}")
        elif module in ("pathlib", "pathlib._local") and name in ("PosixPath", "WindowsPath"):
            # The module differs between Python versions, and a path of another system can only be a pure one.
            is_native = (name == "WindowsPath") == (os.name == "nt")
            node |= {"__module__": "pathlib", "__class__": "Path" if is_native else f"Pure{name}"}
        elif module == "pathlib._local":
            node["__module__"] = "pathlib"
        elif node.get("__loader__") == "DictNode":
            _repair_false_keys(node)
        return node

    schema = json.dumps(json.loads(archive.read(_SCHEMA), object_hook=make_loadable))
    plain = _copy(archive, {_SCHEMA: schema}, zipfile.ZIP_STORED)
    if unknown := sorted(set(skops.io.get_untrusted_types(data=plain)) - allowed):
        raise RefusedError(
            f"it holds untrusted types: {', '.join(unknown)}. A lambda cannot be stored. "
            "List an importable type that you trust in trusted=."
        )
    return skops.io.loads(plain, trusted=list(allowed))


def _repair_false_keys(node: dict[str, Any]) -> None:
    """skops reads a key as ``bool("false")``, which is True. Version 1 files hold such keys."""
    if "false" in node["content"]:
        key_types = (key_type["__class__"] for key_type in node["key_types"]["content"])
        node["content"] = {
            "" if key == "false" and key_type in ("bool", "bool_") else key: value
            for (key, value), key_type in zip(node["content"].items(), key_types, strict=True)
        }


def _copy(archive: zipfile.ZipFile, new_members: dict[str, str], compression: int) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", compression, compresslevel=1) as copy:
        for name, text in new_members.items():
            copy.writestr(name, text)
        for name in sorted(set(archive.namelist()) - new_members.keys()):
            content = archive.read(name)
            copy.writestr(name, content, zipfile.ZIP_STORED if len(content) > _LARGEST_COMPRESSED else compression)
    return out.getvalue()
