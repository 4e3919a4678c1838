"""``textsel suggest``."""

from pathlib import Path

from ..assessment import suggest
from ..corpus import Documents, ReviewLayout, ReviewRow, find_existing_label_columns, has_label, write_review_file
from ._loading import check_pages
from ._output import note
from ._saved_model import SavedModel


def suggest_rows(model: SavedModel, documents: Documents, n: int, output: Path | None, file_format: str) -> None:
    """Write the rows to label next, with an empty label column, in a form that ``textsel train`` reads."""
    table, rows = documents.table, list(documents.rows())
    note(f"{documents.describe()}.")
    check_pages(table, (location for _, (location, _) in rows), (text for text, _ in rows))
    label_indices = find_existing_label_columns(table, model.info["label_columns"])
    label_indices = [index for index in label_indices if index not in documents.text_positions]
    labelled_texts, candidates = [], []
    for text, (location, cells) in rows:
        if has_label(table, label_indices, location, cells):
            labelled_texts.append(text)
        else:
            candidates.append(ReviewRow(documents, label_indices, cells, text, None, {"row": location}, {}))
    indices = suggest(model.predictor.estimator, [row.text for row in candidates], n, labelled=labelled_texts)
    if len(indices) < n:
        note(f"Only {len(indices):,} distinct texts have no label yet.")

    # The columns get the names that they have in the training file, so that both files can be read together.
    text_columns = model.info["text_columns"] or model.predictor.columns or documents.text_columns
    label_columns = model.info["label_columns"] or [table.columns[index] for index in label_indices]
    layout = ReviewLayout.from_columns(text_columns, label_columns, model.predictor.classes)
    layout = layout._replace(main_column_index=model.predictor.main_column_index)
    write_review_file(output, file_format, layout, [candidates[index] for index in indices], shortens_texts=False)
    if output:
        advice = " Fill in the labels, then give it last to textsel train." if len(indices) else ""
        note(f"Wrote {len(indices):,} rows to {output}.{advice}")
