"""What the commands print, and checks on the files that they write."""

import math
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..corpus import printable
from ..utils import check_writable


def note(message: str) -> None:
    """Put one line on standard error."""
    print(printable(message), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, numbers to the right. Nothing is cut short."""
    from rich.cells import cell_len

    listed = [list(row) for row in rows]
    to_right = [any(not isinstance(row[column], str) for row in listed) for column in range(len(headings))]
    cells = [[_spell(value) for value in row] for row in [headings, *listed]]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(headings))]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        print(
            "  ".join(
                gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, to_right, strict=True)
            ).rstrip()
        )


def _spell(value: Any) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.4f}"
    return printable(str(value))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    """Refuse, before any work, an output that cannot be written, or that would replace an input or typed labels."""
    taken = [Path("/dev/stdin" if str(path) == "-" else path) for path in inputs if path is not None]
    for output in filter(None, outputs):
        for other in taken:
            is_same = output.is_file() and other.exists() and os.path.samefile(output, other)
            if is_same or (output.resolve().is_relative_to(other.resolve()) and not output.is_char_device()):
                raise ValueError(
                    f"Writing {output} would change {other}, which this command uses. Choose another name."
                )
        check_writable(output)
        if output.is_file() and not overwrite:
            from ..corpus import has_typed_labels

            if has_typed_labels(output):
                raise _build_overwrite_error(output, "is a review file in which labels were typed")
        taken.append(output)


def check_review_output(output: Path | None, label_columns: Sequence[str], overwrite: bool) -> None:
    """Refuse to replace any table that has labels in `label_columns` with a review file."""
    from ..corpus import has_any_labels

    if output and not overwrite and has_any_labels(output, label_columns):
        raise _build_overwrite_error(output, "has labels")


def _build_overwrite_error(output: Path, cause: str) -> FileExistsError:
    return FileExistsError(f"{output} {cause}. Choose another name to keep them, or pass --overwrite to discard them.")


def free_names(names: list[str], taken: list[str]) -> list[str]:
    """Lengthen our column names until they clash with none of the input's."""
    while set(names) & set(taken):
        names = [f"textsel_{name}" for name in names]
    return names
