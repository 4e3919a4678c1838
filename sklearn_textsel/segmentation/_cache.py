"""Tables that take a while to build, kept between runs."""

import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..utils import cache_folders, write_cache_file

Arrays = dict[str, NDArray]
_VARIABLE = "TEXTSEL_CACHE_DIR"


def cached_arrays(build: Callable[[], Arrays], source: Path) -> Callable[[], Arrays]:
    """Wrap `build` so that it runs again only when its own file or `source` changes."""

    def load() -> Arrays:
        # Copying an installation into an image changes its paths and times, so only the contents count.
        stamp = zlib.crc32(Path(build.__code__.co_filename).read_bytes() + source.read_bytes())
        name = f"{build.__name__.strip('_')}-{stamp:08x}.npz"
        for folder in cache_folders(_VARIABLE):
            # The archive has checksums, so any damage ends in one exception or another.
            with suppress(Exception), (folder / name).open("rb") as stream, np.load(stream) as archive:
                if set(archive["names"]) < set(archive):
                    return {str(own): archive[own] for own in archive["names"]}
        arrays = build()
        np.savez(content := io.BytesIO(), names=list(arrays), **arrays)  # type: ignore[arg-type]
        write_cache_file(_VARIABLE, name, content.getvalue())
        return arrays

    return load
