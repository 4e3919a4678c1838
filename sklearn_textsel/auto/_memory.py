"""The memory that `TextClassifier.fit` requires, and the memory that this process can allocate."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ._recipe import MAX_WEIGHTS

# These were calibrated against the peak resident memory of fits on seven corpora, with 2 to 10,000 classes.
# The fixed part is for the segmenter's dictionary and for compiling the kernels.
_FIXED_BYTES, _BYTES_PER_CHARACTER, _BYTES_PER_ROW = 210_000_000, 60, 1200
# Only a corpus of up to about this many characters gets the search over longer n-grams.
_SEARCH_CHARACTER_COUNT, _SEARCH_BYTES_PER_CHARACTER = 3_300_000, 120
# Heaps' law: the vocabulary grows with the square root of the corpus. This is for Chinese with the longer n-grams.
_HEAPS_COEFFICIENT, _MAX_TERMS_PER_CHARACTER = 1100, 3
# Dense arrays of terms by classes, of rows by classes, and of classes by classes.
_BYTES_PER_WEIGHT, _BYTES_PER_SCORE, _BYTES_PER_CLASS_PAIR = 14, 4, 16

_PROC_DIRECTORY = Path("/proc/self")


class _CgroupInterface(NamedTuple):
    """The names of one cgroup version's limit files, and its memory.stat keys that count unreclaimable memory."""

    limit_files: tuple[str, ...]
    usage_keys: tuple[str, ...]


# By filesystem type. Above memory.high, the kernel throttles the process instead of killing it.
_CGROUP_INTERFACES = {
    "cgroup": _CgroupInterface(("memory.limit_in_bytes",), ("total_rss", "total_shmem")),
    "cgroup2": _CgroupInterface(("memory.max", "memory.high"), ("anon", "shmem")),
}


def estimate_fit_memory(character_count: int, row_count: int, class_count: int) -> int:
    """Return an upper estimate of the bytes that `TextClassifier.fit` allocates at its peak.

    It excludes the texts themselves, an encoder and unlabelled texts, and assumes at most two threads.
    """
    term_count = min(_HEAPS_COEFFICIENT * math.isqrt(character_count), _MAX_TERMS_PER_CHARACTER * character_count)
    return (
        _FIXED_BYTES
        + _BYTES_PER_CHARACTER * character_count
        + _SEARCH_BYTES_PER_CHARACTER * min(character_count, _SEARCH_CHARACTER_COUNT)
        + _BYTES_PER_ROW * row_count
        + _BYTES_PER_WEIGHT * min(term_count * class_count, MAX_WEIGHTS)
        + _BYTES_PER_SCORE * row_count * class_count
        + _BYTES_PER_CLASS_PAIR * class_count**2
    )


def get_available_memory() -> int:
    """Return the bytes that this process can allocate, within the limits of its cgroup and that cgroup's ancestors."""
    # Prediction imports this package, and does not need psutil.
    import psutil

    byte_counts = [psutil.virtual_memory().available]
    # Only Linux has the files in _PROC_DIRECTORY.
    with suppress(OSError):
        for directory, interface in _iter_cgroup_directories():
            byte_counts += (limit - _read_usage(directory, interface) for limit in _read_limits(directory, interface))
    return max(min(byte_counts), 0)


def _read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").splitlines()


def _iter_cgroup_directories() -> Iterator[tuple[Path, _CgroupInterface]]:
    """Yield the directory of this process's memory cgroup, and of each ancestor that is mounted."""
    cgroup_paths = {}
    for line in _read_lines(_PROC_DIRECTORY / "cgroup"):
        hierarchy_id, controllers, path = line.split(":", 2)
        if hierarchy_id == "0" or "memory" in controllers.split(","):
            cgroup_paths["cgroup2" if hierarchy_id == "0" else "cgroup"] = PurePosixPath(path)
    for line in _read_lines(_PROC_DIRECTORY / "mountinfo"):
        mount_fields, _, filesystem_fields = line.partition(" - ")
        filesystem_type = filesystem_fields.partition(" ")[0]
        if filesystem_type not in cgroup_paths:
            continue
        # A container may mount only a subtree. The v1 mounts of other controllers have no memory files.
        mount_root, mount_point = map(_unescape_mount_path, mount_fields.split(" ")[3:5])
        if cgroup_paths[filesystem_type].is_relative_to(mount_root):
            relative_path = cgroup_paths[filesystem_type].relative_to(mount_root)
            # ".." means that the process is outside its cgroup namespace, so these limits do not apply to it.
            if ".." not in relative_path.parts:
                for ancestor in (relative_path, *relative_path.parents):
                    yield Path(mount_point, ancestor), _CGROUP_INTERFACES[filesystem_type]


def _unescape_mount_path(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)


def _read_limits(directory: Path, interface: _CgroupInterface) -> list[int]:
    limits = []
    for name in interface.limit_files:
        # The file is absent without the memory controller, and holds "max" without a limit.
        with suppress(OSError, ValueError):
            limits.append(int((directory / name).read_text("ascii")))
    return limits


def _read_usage(directory: Path, interface: _CgroupInterface) -> int:
    """Return the bytes in use in a cgroup and its descendants, without the page cache that the kernel can reclaim."""
    try:
        statistics = dict(map(str.split, _read_lines(directory / "memory.stat")))
    except OSError:
        return 0
    return sum(int(statistics.get(key, 0)) for key in interface.usage_keys)
