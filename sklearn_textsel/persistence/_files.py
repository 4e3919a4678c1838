"""Save and load models."""

import io
import os
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypedDict, cast

import numpy as np
from sklearn.base import BaseEstimator

from ..embedding import TextEmbedder
from ..utils import write_atomically
from ._archive import pack, read_manifest, read_records
from ._conversion import RefusedError, from_record, to_record
from ._migrations import FORMAT_VERSION, MIGRATIONS
from ._records import PACKAGE, map_values

if TYPE_CHECKING:
    import pandas as pd

# A model's terms depend on these libraries, so pyproject.toml pins them. pip can still be made to replace them.
_PINNED = ("jieba", "opencc", "PyStemmer")


class ModelInfo(TypedDict):
    """What :func:`model_info` returns."""

    format: int
    written_by: dict[str, str]
    created: str | None
    model: str | None
    encoders: list[dict[str, str | None]]
    text_columns: list[str]
    label_columns: list[str]
    scores: dict[str, float | str]
    thresholds: dict[str, list[float]]


@cache
def _installed_versions() -> dict[str, str]:
    return {name: version(name) for name in (PACKAGE, "scikit-learn", *_PINNED)}


def save_model(
    model: object,
    path: str | os.PathLike[str],
    *,
    trusted: Iterable[str] = (),
    text_columns: Sequence[str] = (),
    label_columns: Sequence[str] = (),
    scores: Mapping[str, float | str] | None = None,
    thresholds: "pd.DataFrame | None" = None,
) -> None:
    """Write a pipeline of our steps and scikit-learn's, or any one of them, atomically.

    The file is loaded once before it is written, so a step that would not load is refused now.

    Parameters
    ----------
    model : estimator
        The estimator or pipeline to save, fitted or not.
    path : str or path
        The file to write.
    trusted : sequence of str, default=()
        Full names of further types to allow, such as ``"mypackage.MyStep"``. Loading needs them again.
    text_columns : sequence of str, default=()
        The columns that the model was trained on, as :func:`load_corpus` reports them.
    label_columns : sequence of str, default=()
        The columns that the model was trained on, as :func:`load_corpus` reports them.
    scores : dict, default=None
        The model's measured scores, by name. :func:`model_info` returns them.
    thresholds : DataFrame, default=None
        :attr:`Assessment.thresholds`, which ``textsel predict --precision`` needs.
    """
    trusted = list(trusted)
    manifest = {
        "format": FORMAT_VERSION,
        "written_by": _installed_versions(),
        "created": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "model": type(model).__name__,
        "text_columns": _names(text_columns),
        "label_columns": _names(label_columns),
        "scores": {name: np.asarray(score).tolist() for name, score in (scores or {}).items()},
        "thresholds": {} if thresholds is None else {name: list(map(float, thresholds[name])) for name in thresholds},
    }

    def checked_file(part: Any) -> bytes:
        encoders = []

        def convert(value: Any) -> Any:
            if _is_fitted_embedder(value):
                encoders.append({"name": value.source_, "revision": value.revision_, "fingerprint": value.fingerprint_})
            return to_record(value)

        records = map_values(part, before=convert)
        content = pack(records, manifest | {"encoders": encoders})
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _read_model(archive, read_manifest(archive)["format"], trusted)
        return content

    try:
        content = checked_file(model)
    except Exception as error:
        raise ValueError(f"Cannot save {_name_failing_step(model, checked_file)}: {error}") from error
    with write_atomically(path) as file:
        file.write(content)


def _is_fitted_embedder(value: Any) -> bool:
    return isinstance(value, TextEmbedder) and hasattr(value, "source_")


def _find_embedders(model: Any) -> list[TextEmbedder]:
    embedders = []

    def collect_embedder(value: Any) -> Any:
        if isinstance(value, TextEmbedder):
            embedders.append(value)
        return value

    map_values(model, before=collect_embedder)
    return embedders


def _names(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns))


def _name_failing_step(model: Any, save: Callable[[Any], bytes]) -> str:
    for name, step in getattr(model, "steps", ()):
        try:
            save(step)
        except Exception:
            return f"step {name!r}, {_name_failing_step(step, save)}"
    return type(model).__name__


def load_model(
    path: str | os.PathLike[str],
    *,
    trusted: Iterable[str] = (),
    encoder: str | os.PathLike[str] | None = None,
    device: str | None = None,
) -> BaseEstimator:
    """Read a file from :func:`save_model`. No code from the file runs, and only listed types are built.

    Parameters
    ----------
    path : str or path
        The file.
    trusted : sequence of str, default=()
        Full names of further types to allow.
    encoder : str or path, default=None
        A folder with a copy of the model's pretrained encoder, to read instead of the hub or the original folder.
    device : str, default=None
        The torch device for the model's pretrained encoder, such as "cpu". By default, a GPU if there is one. The
        device that the model was fitted on is ignored.

    Returns
    -------
    model : estimator
        The object that was saved.
    """
    with _open(path) as archive:
        manifest = read_manifest(archive)
        model = _read_model(archive, manifest["format"], list(trusted))
        embedders = _find_embedders(model)
        saved_with = manifest["written_by"]
    for embedder in embedders:
        embedder.set_params(device=device)
        if _is_fitted_embedder(embedder) and (encoder is not None or device is not None):
            embedder.load(encoder, device=device)
    for name in _PINNED:
        if name in saved_with and saved_with[name] != _installed_versions()[name]:
            message = (
                f"{path} was saved with {name} {saved_with[name]}, but {_installed_versions()[name]} is installed. "
                f"The model's answers may change. Run: pip install {name}=={saved_with[name]}"
            )
            warnings.warn(message, stacklevel=2)
    return model


def model_info(path: str | os.PathLike[str]) -> ModelInfo:
    """Read what a model file records about itself, without loading the model.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    info : dict
        ``format``, the format version; ``written_by``, the versions of the libraries; ``created``, the time in
        ISO 8601 form; ``model``, the name of its type; ``encoders``, the name, revision and fingerprint of each
        pretrained encoder that it needs; and ``text_columns``, ``label_columns``, ``scores`` and ``thresholds``, as
        given to :func:`save_model`. What the file does not record is None or empty.
    """
    with _open(path) as archive:
        manifest = read_manifest(archive)
    absent: dict[str, Any] = {
        "created": None,
        "model": None,
        "encoders": [],
        "text_columns": [],
        "label_columns": [],
        "scores": {},
        "thresholds": {},
    }
    return cast(ModelInfo, absent | manifest)


@contextmanager
def _open(path: str | os.PathLike[str]) -> Iterator[zipfile.ZipFile]:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
                yield archive
        except RefusedError as error:
            raise ValueError(f"Cannot load {path}: {error}") from None
        except Exception as error:  # Damage can surface anywhere between the zip reader and an estimator.
            raise ValueError(f"{path} is damaged, or is not a model file from save_model ({error}).") from error


def _read_model(archive: zipfile.ZipFile, format_version: int, trusted: list[str]) -> Any:
    records = read_records(archive, trusted)
    for older in range(format_version, FORMAT_VERSION):
        records = MIGRATIONS[older](records)
    return map_values(records, after=from_record)
