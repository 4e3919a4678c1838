"""``textsel train`` on files that do not fit in memory."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sklearn.utils import Bunch

from ..auto import TextClassifier, estimate_fit_memory, get_available_memory
from ..corpus import DocumentBatch, ReadOptions
from ..streaming import fit_and_survey
from ..targets import get_row_classes
from ._loading import create_dataset, print_dataset_summary
from ._output import note

# A partitioned fit starts with an in-memory fit of a sample, so it saves nothing below this estimate.
_MIN_PARTITIONED_BYTES = 300 << 20


class InsufficientMemoryError(Exception):
    """The labelled rows that have been read need more memory for `fit` than is available."""


def create_memory_check(paths: Sequence[Path]) -> Callable[[DocumentBatch], None] | None:
    """Return a function that adds up the batches, and raises `InsufficientMemoryError`. A pipe cannot be read again."""
    if not all(path.is_file() or path.is_dir() for path in paths):
        return None
    available_bytes = max(get_available_memory(), _MIN_PARTITIONED_BYTES)
    character_count, row_count, classes = 0, 0, set[str]()

    def check_memory(batch: DocumentBatch) -> None:
        nonlocal character_count, row_count
        _, _, texts, labels = batch.select_labelled()
        character_count, row_count = character_count + sum(map(len, texts)), row_count + len(texts)
        classes.update(*map(get_row_classes, set(labels)))
        if estimate_fit_memory(character_count, row_count, len(classes)) > available_bytes:
            raise InsufficientMemoryError

    return check_memory


def fit_in_parts(
    model: TextClassifier, paths: Sequence[Path], unlabelled_paths: Sequence[Path], options: ReadOptions
) -> Bunch:
    """Fit `model` on the files, and return a corpus that holds a sample of their documents."""
    if model.encoder is not None:
        raise ValueError("The texts do not fit in memory, which --encoder needs. Leave it out, or give fewer texts.")
    # This pass reports an error in a file before the long work. A review row may have its text in an unlabelled file.
    (dataset := create_dataset(paths, options, unlabelled_paths)).scan_files()
    print_dataset_summary(dataset)
    note("The texts do not fit in memory, so they are fitted in parts. Rows without a label are not used.")

    def iter_batches() -> Iterator[tuple[list[str], list[Any]]]:
        for _, batch in dataset.iter_batches():
            _, _, texts, labels = batch.select_labelled()
            if dataset.is_multilabel:
                labels = list(map(get_row_classes, labels))
            yield list(map(str, texts)), labels

    survey = fit_and_survey(model, iter_batches, "text", "label")
    labels, first = survey.sample_labels().as_given(), dataset.parts[0].documents
    return Bunch(
        name=f"a sample of {', '.join(path.name for path in paths)}",
        texts=survey.texts,
        labels=labels if dataset.is_multilabel else labels.tolist(),
        classes=survey.classes.tolist(),
        rows=[f"sample {row + 1}" for row in range(len(labels))],
        unlabelled=[],
        n_documents=survey.n_documents,
        text_columns=first.text_columns,
        label_columns=first.label_columns,
        has_names=first.table.has_names,
        skipped=dataset.skipped,
    )
