"""``textsel predict``."""

import warnings
from itertools import compress
from pathlib import Path
from typing import Any

from ..auto import Predictor, answer_columns
from ..corpus import Documents, write_rows
from ..text import RefusedTextError
from ..utils import in_batches
from ._output import free_names, note
from ._saved_model import SavedModel


def _shown(name: str, values: list[Any], is_multilabel: bool, file_format: str) -> list[Any]:
    if name.startswith("probability"):
        return [value and round(value, 4) for value in values]
    if name == "predicted" and is_multilabel:
        return [(labels or []) if file_format in ("jsonl", "parquet") else "|".join(labels or ()) for labels in values]
    return values


def threshold_for(model: SavedModel, precision: float) -> float:
    """Return the probability at which the model's own assessment assures `precision`."""
    import pandas as pd

    from ..assessment import find_threshold

    if not model.info["thresholds"]:
        raise ValueError(
            f"{model.path} records no measured precision. Train it again without --no-assess, or use --min-probability."
        )
    row = find_threshold(pd.DataFrame(model.info["thresholds"]), precision)
    note(
        f"For a precision of {100 * precision:g}%, a label needs a probability of {row.min_probability:.4f}. "
        f"About {row.coverage:.0%} of texts like the training ones reach it."
    )
    return float(row.min_probability)


def predict(
    model: Predictor,
    documents: Documents,
    output: Path | None,
    file_format: str,
    top: int,
    min_probability: float | None,
    is_raw: bool,
) -> None:
    """Write one row for each input row. With `is_raw`, delimited cells are not escaped for spreadsheets."""
    table = documents.table

    def answered(batch: list[Any]) -> tuple[list[str], list[list[Any]]]:
        def warn(error: RefusedTextError) -> None:
            place, _ = batch[error.row][1]
            warnings.warn(f"{table.locate(place)} {error.reason} It gets no label.", stacklevel=1)

        columns = answer_columns(model, [text for text, _ in batch], top, min_probability, model.classes, warn)
        shown = (_shown(name, values, model.multilabel, file_format) for name, values in columns.items())
        # Only Parquet can declare the names of class ids, so the other formats get the names themselves.
        for index in table.class_id_indices if file_format != "parquet" else ():
            for _, (location, cells) in batch:
                cells[index] = table.label_converters[index](location, cells)
        headings = table.headings.copy()
        rows = [
            [*cells, *[None] * (len(headings) - len(cells)), *answer]
            for (_, (_, cells)), *answer in zip(batch, *shown, strict=True)
        ]
        headings += free_names(list(columns), table.columns)
        if table.derived_indices:
            is_written = [index not in table.derived_indices for index in range(len(headings))]
            return list(compress(headings, is_written)), [list(compress(row, is_written)) for row in rows]
        return headings, rows

    header = answered([])
    with write_rows(output, file_format, arrow_schema=table.arrow_schema, is_raw=is_raw) as write:
        write(*header)
        for batch in in_batches(documents.rows(), is_live=bool(table.file and table.file.is_stream)):
            write(*answered(batch))
    note(f"{documents.describe()}; the model has {len(model.classes):,} classes.")
