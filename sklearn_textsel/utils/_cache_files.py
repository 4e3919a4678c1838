"""Where compiled kernels and prepared tables are kept between runs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ._atomic import write_atomically


def cache_folders(variable: str) -> Iterator[Path]:
    """Yield the folder that an environment variable names, or else the package's own and then the user's."""
    if chosen := os.environ.get(variable):
        yield Path(chosen)
        return
    # Every user of an installation can read this one, whoever filled it.
    yield Path(__file__).parent.parent / "__pycache__" / "textsel"
    import platformdirs

    yield Path(platformdirs.user_cache_dir("sklearn-textsel"))


def writable_cache_folder(variable: str) -> Path | None:
    """Return the first of the folders that exists or can be made, and that this user may write to."""
    for folder in cache_folders(variable):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def write_cache_file(variable: str, name: str, content: bytes) -> None:
    """Keep `content` for later runs. A failure costs only their time."""
    if folder := writable_cache_folder(variable):
        with suppress(OSError), write_atomically(folder / name) as file:
            file.write(content)
