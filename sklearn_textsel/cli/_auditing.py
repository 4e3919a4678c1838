"""``textsel audit``."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from ..assessment import assess
from ..auto import TextClassifier
from ..corpus import HASH_COLUMN, Dataset, ReviewLayout, ReviewRow, build_token, hash_text, write_review_file
from ..evaluation import SingletonClassWarning
from ._loading import find_longest_column, model_inputs
from ._output import note
from ._reviewing import N_SHOWN, format_cells, print_texts, with_places, write_texts


def audit(
    dataset: Dataset, corpus: Bunch, options: dict[str, Any], n: int | None, output: Path | None, file_format: str
) -> None:
    """Rank the rows of `corpus`, which was built from `dataset`, with the likeliest wrong label first."""
    X, y, unlabelled = model_inputs(corpus)
    warnings.simplefilter("ignore", SingletonClassWarning)  # The reader has named these classes, with their rows.
    assessment = assess(TextClassifier(**options), X, y, cv="internal", unlabelled=unlabelled)
    if file_format in ("jsonl", "parquet"):
        write_texts(with_places(_add_tokens(assessment.suspects(n), corpus), corpus), output, file_format)
    elif output:
        _write_review(dataset, corpus, assessment.suspects(n), output, file_format)
    else:
        print_texts(with_places(assessment.suspects(n or N_SHOWN), corpus))
        note(f"These are the likeliest wrong labels of {assessment.n_scored:,}. -o FILE writes them all.")


def _add_tokens(suspects: pd.DataFrame, corpus: Bunch) -> pd.DataFrame:
    rows = zip(suspects["row"], suspects["label"], strict=True)
    count = suspects.shape[1] + 1 + ("files" in corpus)
    tokens = [build_token(hash_text(corpus.texts[index]), ["text"], ["label"], [label], count) for index, label in rows]
    suspects.insert(list(suspects).index("label") + 1, HASH_COLUMN, tokens)
    return suspects


def _write_review(dataset: Dataset, corpus: Bunch, suspects: pd.DataFrame, output: Path, file_format: str) -> None:
    labelled_rows = [
        ReviewRow(part.documents, part.documents.label_indices, cells, text, label, {}, {})
        for part, batch in dataset.iter_batches()
        for cells, text, label in zip(batch.rows, batch.texts, batch.labels, strict=True)
        if label is not None
    ]
    table = with_places(suspects, corpus).drop(columns=["text", "label"])
    rows = []
    for index, cells in zip(suspects["row"], format_cells(table, keeps_lists=False), strict=True):
        details = dict(zip(table.columns, cells, strict=True))
        location = {name: details.pop(name) for name in ("file", "row") if name in details}
        rows.append(labelled_rows[index]._replace(location=location, details=details))
    layout = ReviewLayout.from_columns(corpus.text_columns, corpus.label_columns, corpus.classes)._replace(
        main_column_index=find_longest_column(corpus.texts, len(corpus.text_columns)),
        label_separator=dataset.parts[0].options.label_separator,
    )
    write_review_file(output, file_format, layout, rows, shortens_texts=True)
    note(f"Wrote {len(rows):,} rows to {output}. Correct the labels in it, then give it last to textsel train.")
