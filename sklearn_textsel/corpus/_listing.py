"""List the files of a directory or of a zip archive."""

import io
import os
import re
import zipfile
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, NamedTuple

from ..utils import MAX_UNPACKED_BYTES, BinaryFile, TextFile

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
_UTF8_NAME_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


class ListedFile(NamedTuple):
    """A file, and the names of the directories between the root and the file."""

    directories: tuple[str, ...]
    file: BinaryFile

    @property
    def base_name(self) -> str:
        """The name of the file without its directories."""
        return os.path.basename(self.file.name)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES


def list_directory(root: Path) -> list[ListedFile]:
    """Return the visible files below `root`, in sorted order."""
    files: list[ListedFile] = []
    for directory, subdirectories, names in os.walk(root, onerror=_raise_error, followlinks=True):
        subdirectories[:] = sorted(filter(_is_visible, subdirectories))
        directories = Path(directory).relative_to(root).parts
        paths = (Path(directory, name) for name in sorted(filter(_is_visible, names)))
        files += (ListedFile(directories, BinaryFile.from_path(path)) for path in paths)
    return files


def _raise_error(error: OSError) -> None:
    raise error  # By default, os.walk skips a directory that it cannot read, and a class would disappear.


def list_archive(file: BinaryFile, encoding: str | None) -> list[ListedFile]:
    """Return the visible members of a zip archive, without the directories that enclose them all."""
    try:
        archive = zipfile.ZipFile(file.name if file.is_seekable else file.read_into_memory())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise ValueError(f"{file.name} is not a zip archive that can be read: {error}.") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"{file.name} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB, the limit. Unpack it first.")
    files = []
    for member, path in zip(archive.infolist(), _decode_names(file.name, archive, encoding), strict=True):
        *directories, base_name = components = [name for name in re.split(r"[/\\]", path) if name != "."] or [""]
        if base_name and all(map(_is_visible, components)):
            name = "/".join([file.name, *components])
            open_stream = partial(_open_member, name, archive, member)
            files.append(ListedFile(tuple(directories), BinaryFile(name, open_stream, member.file_size)))
    # A directory such as label=sports holds a cell, also if it is the only one.
    levels = zip(*(listed.directories for listed in files), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1 and "=" not in names[0], levels)))
    files.sort(key=lambda listed: (listed.directories, listed.file.name))
    return [listed._replace(directories=listed.directories[depth:]) for listed in files]


def _open_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise ValueError(f"{name} is encrypted. Unpack the archive first.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile does not bound the output of one read for the other methods.
        raise ValueError(f"{name} is compressed by another method than Deflate. Unpack the archive first.")
    return archive.open(member)


def _decode_names(name: str, archive: zipfile.ZipFile, encoding: str | None) -> list[str]:
    """Return the members' paths. Windows writes them in the system's encoding, which zipfile reads as cp437."""
    paths = [member.filename.replace("\n", " ") for member in archive.infolist()]
    indices = [index for index, member in enumerate(archive.infolist()) if not member.flag_bits & _UTF8_NAME_FLAG]
    content = "".join(f"{paths[index]}\n" for index in indices).encode("cp437")
    names_file = BinaryFile(f"{name} (its file names)", lambda: io.BytesIO(content), len(content))
    try:
        decoded = "".join(TextFile(names_file).blocks())
    except ValueError:
        # `encoding` describes the contents, which often differ from the names, so it is not tried first.
        if encoding is None:
            raise
        decoded = "".join(TextFile(names_file, encoding).blocks())
    for index, path in zip(indices, decoded.split("\n"), strict=False):
        paths[index] = path
    return paths
