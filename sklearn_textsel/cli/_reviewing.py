"""Tables of texts for a person to look at: suspect labels and changed answers."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from ..corpus import shorten_text, write_rows
from ._loading import origin_of
from ._output import note, print_table

# The terminal shows this many rows and characters.
N_SHOWN, _SHOWN_LENGTH = 20, 40


def with_places(table: pd.DataFrame, corpus: Bunch) -> pd.DataFrame:
    """Replace the positions in `table` with the rows of the user's files."""
    rows, has_files = table["row"].tolist(), "files" in corpus
    table = table.assign(row=[corpus.rows[row] for row in rows])
    if has_files:
        table.insert(0, "file", [corpus.files[row] for row in rows])
    if "conflicts_with" in table:
        names = origin_of(corpus).places if has_files else corpus.rows
        table["conflicts_with"] = [[names[row] for row in own] for own in table["conflicts_with"]]
    return table


def format_cells(table: pd.DataFrame, keeps_lists: bool) -> list[list[Any]]:
    """Return the rows of `table`, with rounded numbers and, unless `keeps_lists`, lists as text."""

    def cell(value: Any) -> Any:
        if isinstance(value, list):
            return value if keeps_lists else " | ".join(map(str, value))
        return round(value, 4) if isinstance(value, float) else value

    return [list(map(cell, row)) for row in table.astype(object).to_numpy().tolist()]


def write_texts(table: pd.DataFrame, output: Path | None, file_format: str) -> None:
    """Write the table to a file or to standard output."""
    table = table.assign(text=list(map(shorten_text, table["text"])))
    with write_rows(output, file_format) as write:
        write(list(table), format_cells(table, file_format in ("jsonl", "parquet")))
    if output:
        note(f"Wrote {len(table):,} rows to {output}.")


def print_texts(table: pd.DataFrame) -> None:
    """Print the table, with the start of each text as its last column."""
    texts = (" ".join(text[:1000].split()) for text in table["text"])
    prefixes = [text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…" for text in texts]
    table = table.drop(columns="text").assign(text=prefixes)
    print_table(list(table), format_cells(table, False))
