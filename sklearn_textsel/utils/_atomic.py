"""The one way that files are written."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_OPEN_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(?:dev|proc/self)/fd/(\d+)")


def _open_in_place(path: Path) -> BinaryIO | None:
    """Open a pipe, a device or one of this process's own streams. These must not be replaced by a file."""
    if found := _OPEN_DESCRIPTOR.fullmatch(os.path.abspath(path)):
        # Opening the name again would erase a log that the shell appends to.
        return open(os.dup(int(found[2] or {"out": 1, "err": 2}[found[1]])), "wb")
    return path.open("wb") if path.exists() and not path.is_file() else None


@contextmanager
def _draft_for(path: Path) -> Iterator[tuple[Path, BinaryIO]]:
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.part")
    try:
        try:
            stream = draft.open("xb")
        except OSError as error:
            cause = error.strerror if draft.parent.is_dir() else "its folder does not exist"
            raise type(error)(f"Cannot write {path}: {cause}.") from None
        with stream:
            yield draft, stream
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(f"Cannot write {path}: {os.strerror(error.errno)}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: Path) -> None:
    """Raise the error now that writing `path` would raise after the work is done."""
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if not _OPEN_DESCRIPTOR.fullmatch(os.path.abspath(path)) and (path.is_file() or not path.exists()):
        with _draft_for(path):
            pass


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    if stream := _open_in_place(Path(path)):
        with stream:
            yield stream
        return
    target = Path(path).resolve()
    with _draft_for(Path(path)) as (draft, stream):
        if target.exists():
            shutil.copymode(target, draft)
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        stream.close()
        draft.replace(target)
