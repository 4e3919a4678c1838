"""Find an encoder's files, on disk or on the Hugging Face Hub, and check that they hold only data."""

import json
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeVar

from ._hub import complete_snapshot, download_snapshot, find_cached_snapshot, is_pooling_known

Result = TypeVar("Result")
_MODULES = ("Transformer", "StaticEmbedding", "Pooling", "WeightedLayerPooling", "Dense", "LayerNorm", "Normalize")


class Source(NamedTuple):
    """The folder of an encoder, and the name and revision that find it again. A user's folder has no revision."""

    folder: Path
    name: str
    revision: str | None


def require_extra() -> None:
    """Say how to install sentence-transformers, if it is missing."""
    if find_spec("sentence_transformers") is None:
        raise ImportError(
            "A pretrained encoder needs sentence-transformers. "
            'In the clone of sklearn-textsel, run: pip install ".[encoder]"'
        )


def load_source(
    name: str, revision: str | None, advice: str, load: Callable[[Source], Result], *, verifies_output: bool = False
) -> Result:
    """Find a directory or a hub name, check its files, and return the result of `load`.

    `advice` ends the error message if nothing is found. `load` raises ValueError for unusable files.
    `verifies_output` means that `load` also detects wrong pooling, so any cached snapshot may be tried.
    """
    require_extra()

    def check_and_load(source: Source) -> Result:
        _check_files(source)
        return load(source)

    path = Path(name).expanduser()
    if name and path.is_dir():
        return check_and_load(Source(path.absolute(), str(path.absolute()), None))
    if path.is_absolute() or name.startswith(".") or not name:
        raise FileNotFoundError(f"The encoder's folder {name!r} does not exist. {advice}")
    # A cached snapshot comes first, so that a fit needs no network and does not change when the hub does.
    cached = find_cached_snapshot(name, revision)
    repository_id, directory = cached or download_snapshot(name, revision, advice)
    source = Source(directory, repository_id, directory.name)
    if cached:
        if verifies_output or is_pooling_known(repository_id, directory):
            # Another library or an interrupted download may have left the snapshot incomplete.
            with suppress(ValueError):
                return check_and_load(source)
        complete_snapshot(repository_id, directory)
    return check_and_load(source)


def read_modules(directory: Path) -> list[tuple[str, Path]]:
    """Return the type and the directory of each module in ``modules.json``. A plain transformers model has none."""
    listing = directory / "modules.json"
    try:
        modules = json.loads(listing.read_bytes()) if listing.exists() else []
        return [(str(module["type"]), directory / module["path"]) for module in modules]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{listing} is damaged ({error}).") from None


def _check_files(source: Source) -> None:
    """sentence-transformers would read a pickle for a module that has no safetensors file."""
    modules = read_modules(source.folder)
    kinds, folders = [module_type for module_type, _ in modules], [directory for _, directory in modules]
    if not modules and (pooling_directory := next(source.folder.glob("[0-9]_Pooling"), None)):
        raise ValueError(
            f"The encoder {source.name!r} has {pooling_directory.name} but no modules.json, so its pooling would be "
            f"ignored. Add the model's modules.json, or remove {pooling_directory.name} to use mean pooling."
        )
    for kind in kinds:
        if not (kind.startswith("sentence_transformers.") and kind.rpartition(".")[2] in _MODULES):
            raise ValueError(f"The encoder {source.name!r} needs the code of {kind!r}. Only standard modules are run.")
    with_weights = [*(folders[:1] or [source.folder]), *(own for own in folders if any(own.glob("*.bin")))]
    for folder in with_weights:
        if not any(folder.glob("model*.safetensors")):
            raise ValueError(
                f"The encoder {source.name!r} has no model.safetensors in {folder}. Other formats can run code, so "
                "they are not read. If you trust the model, convert it with SentenceTransformer(name).save(folder)."
            )
