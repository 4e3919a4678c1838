"""The bytes of a file or of an archive member, decompressed within a size limit."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import IO

# A gzip file may unpack to this size, or to this multiple of its own size. Natural text compresses by less than 10.
MAX_GZIP_BYTES, MAX_GZIP_RATIO = 1 << 30, 100
# The limit on a zip archive, a workbook and a Parquet file that is loaded at once.
MAX_UNPACKED_BYTES = 4 << 30
_GZIP_MAGIC = b"\x1f\x8b"
_SCAN_BYTES = 1 << 22


@dataclass(frozen=True)
class BinaryFile:
    """A named source of bytes. `size` is None for a named pipe, which can be opened only once."""

    name: str
    open_stream: Callable[[], IO[bytes]]
    size: int | None
    # Whether `open_stream` gives the unpacked bytes of a regular file, in which a reader can seek quickly.
    is_seekable: bool = False

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "BinaryFile":
        """Refer to the file at `path` without opening it."""
        name, size = os.fspath(path), os.path.getsize(path) if os.path.isfile(path) else None
        return cls(name, lambda: open(path, "rb"), size, size is not None and not name.lower().endswith(".gz"))

    @property
    def is_gzip(self) -> bool:
        """Whether the name ends in ``.gz``."""
        return self.name.lower().endswith(".gz")

    @property
    def _max_gzip_bytes(self) -> int:
        return max(MAX_GZIP_BYTES, MAX_GZIP_RATIO * (self.size or 0))

    def iter_blocks(self, block_size: int) -> Iterator[bytes]:
        """Yield the unpacked bytes, at most `block_size` at a time."""
        is_checked = not self.is_gzip or self.size is None
        for block, expansion in self._iter_unpacked(block_size):
            # Measuring the size takes a second pass, so it runs only for a file that compresses unusually well.
            if not is_checked and expansion > _SCAN_BYTES:
                self._check_unpacked_size(self._max_gzip_bytes)
                is_checked = True
            yield block

    def read_into_memory(self) -> io.BytesIO:
        """Return the unpacked bytes as a seekable stream."""
        if self.is_gzip and self.size is not None:
            self._check_unpacked_size(min(MAX_UNPACKED_BYTES, self._max_gzip_bytes))
        content = io.BytesIO()
        content.writelines(block for block, _ in self._iter_unpacked(_SCAN_BYTES))
        content.seek(0)
        return content

    def _check_unpacked_size(self, max_bytes: int) -> None:
        byte_count = 0
        for block, _ in self._iter_unpacked(_SCAN_BYTES):
            if (byte_count := byte_count + len(block)) > max_bytes:
                raise ValueError(
                    f"{self.name} unpacks to over {max_bytes >> 20:,} MB, the limit for a gzip file of its size. "
                    "Unpack it first."
                )

    def _iter_unpacked(self, block_size: int) -> Iterator[tuple[bytes, int]]:
        """Yield each block, with the number of bytes so far in excess of `MAX_GZIP_RATIO`."""
        try:
            with self.open_stream() as raw:
                # pandas names a Parquet file .gz when it compresses only the pages inside it.
                is_packed = self.is_gzip and raw.peek(2).startswith(_GZIP_MAGIC)  # type: ignore[attr-defined]
                is_measured = is_packed and self.size is not None
                with gzip.open(raw) if is_packed else nullcontext(raw) as stream:
                    while block := stream.read(block_size):
                        yield block, stream.tell() - MAX_GZIP_RATIO * raw.tell() if is_measured else 0
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
            container = "gzip file" if self.is_gzip else "zip member"
            raise ValueError(f"{self.name} is not a whole {container}: {error}.") from None
