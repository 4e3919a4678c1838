"""Find a model's snapshot in the Hugging Face cache, and download the files that it lacks."""

import warnings
from contextlib import suppress
from pathlib import Path

# Weights in other formats are pickles or programs, and are never downloaded.
_FILES = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*", "coreml/*"],
}


def find_cached_snapshot(name: str, revision: str | None) -> tuple[str, Path] | None:
    """Return the repository id and the directory of a cached snapshot that has weights, without a network request."""
    from huggingface_hub import snapshot_download

    for repository_id in _list_repository_ids(name):
        with suppress(Exception):  # The client's errors have no common base class.
            directory = Path(snapshot_download(repository_id, revision=revision, local_files_only=True, **_FILES))
            if any(directory.rglob("*.safetensors")):
                return repository_id, directory
    return None


def download_snapshot(name: str, revision: str | None, advice: str) -> tuple[str, Path]:
    """Download a snapshot, and return its repository id and directory. `advice` ends the error message."""
    from huggingface_hub import snapshot_download

    cause = None
    for repository_id in _list_repository_ids(name):
        try:
            return repository_id, Path(snapshot_download(repository_id, revision=revision, **_FILES))
        except Exception as error:
            cause = error
    raise OSError(
        f"The encoder {name!r} is not a folder here, and could not be downloaded ({type(cause).__name__}). "
        f"Check the name and the network, or set HF_ENDPOINT to a mirror of the Hugging Face Hub. {advice}"
    ) from cause


def complete_snapshot(repository_id: str, directory: Path) -> None:
    """Download the missing files of a cached snapshot, at the same commit. Warn if its pooling remains unknown."""
    with suppress(OSError):
        download_snapshot(repository_id, directory.name, "")
    if not is_pooling_known(repository_id, directory):
        warnings.warn(
            f"The cached copy of the encoder {repository_id!r} has no modules.json, and the download could not be "
            "completed. Mean pooling is assumed. If the encoder declares another output, a model that is fitted now "
            "will be rejected once the cache is complete. Check the network, or set HF_ENDPOINT to a mirror.",
            stacklevel=2,
        )


def is_pooling_known(repository_id: str, directory: Path) -> bool:
    """Return whether a snapshot has ``modules.json``, or the cache records that the repository has none.

    ``AutoModel.from_pretrained`` never requests that file, so its absence alone proves nothing.
    """
    import huggingface_hub

    # The result is a path, a sentinel for a file that is known not to exist, or None.
    if huggingface_hub.try_to_load_from_cache(repository_id, "modules.json", revision=directory.name) is not None:
        return True
    with suppress(Exception):
        files = huggingface_hub.get_cached_repo_tree(repository_id, revision=directory.name)
        return all(file.path != "modules.json" for file in files)
    return False


def _list_repository_ids(name: str) -> list[str]:
    # sentence-transformers lets users omit the name of its own organisation.
    return [name] if "/" in name else [f"sentence-transformers/{name}", name]
