"""What the commands read: corpora, the demo's reviews, and rows to stream."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sklearn.utils import Bunch

from ..corpus import (
    Dataset,
    DocumentBatch,
    LabelledDocuments,
    ReadOptions,
    SourceLocation,
    Table,
    build_corpus,
    distinct_names,
)
from ..preprocessing import page_limit_passed
from ..segmentation import read_user_dict
from ..utils import Source
from ._output import note

if TYPE_CHECKING:
    from ..assessment import Origin

# With more classes of one document than this, in over nine rows of ten, the label column holds ids or texts.
_MAX_SINGLETON_COUNT, _MAX_SINGLETON_FRACTION = 1000, 0.9


def read_options(given: Mapping[str, Any], *, labelled: bool = True) -> ReadOptions:
    """Pick the options for reading a file from a command's parameters."""
    options = {own.name: given[own.name] for own in fields(ReadOptions) if given.get(own.name) not in (None, (), [])}
    if options.get("separator") in (r"\t", "tab"):  # A tab is hard to type in a shell.
        options["separator"] = "\t"
    return ReadOptions(**options, labelled=labelled)


def create_dataset(
    paths: Sequence[Path],
    options: ReadOptions,
    unlabelled_paths: Sequence[Path] = (),
    *,
    uses_unlabelled: bool = False,
    check_size: Callable[[DocumentBatch], None] | None = None,
) -> Dataset:
    """Return a dataset that checks its HTML documents, and calls `check_size`, for each batch that it reads."""

    def check_batch(documents: LabelledDocuments, batch: DocumentBatch) -> None:
        checked = batch.select_labelled() if documents.label_indices else batch
        check_pages(documents.table, checked.locations, checked.texts)
        if check_size:
            check_size(batch)

    return Dataset(paths, options, unlabelled_paths, uses_unlabelled=uses_unlabelled, check_batch=check_batch)


def print_dataset_summary(dataset: Dataset) -> None:
    """Print what was read from each table, and how later files changed the labels."""
    for part in dataset.parts:
        note(f"{part.documents.describe()}.")
    for sentence in dataset.describe_merge():
        note(sentence)


def load(paths: Sequence[Path], options: ReadOptions) -> Bunch:
    """Load one corpus from one or more files."""
    return load_dataset(create_dataset(paths, options), paths)


def load_dataset(dataset: Dataset, paths: Sequence[Path], *, retains_rows: bool = False) -> Bunch:
    """Read `dataset` into memory, say what was read, and add the ``name`` of its `paths`."""
    dataset.scan_files(retains_texts=True, retains_rows=retains_rows)
    print_dataset_summary(dataset)
    corpus = build_corpus(dataset)
    name, has_names = ", ".join(path.name for path in paths), dataset.parts[0].documents.table.has_names
    return Bunch(name=name, n_documents=len(corpus.texts), has_names=has_names, **corpus)


def check_labels_repeat(corpus: Bunch) -> None:
    """Raise before a long fit if nearly every row has a class of its own."""
    singleton_count = list(Counter(corpus.labels).values()).count(1) if isinstance(corpus.labels, list) else 0
    if singleton_count > max(_MAX_SINGLETON_COUNT, _MAX_SINGLETON_FRACTION * len(corpus.texts)):
        raise ValueError(
            f"{corpus.name}: {singleton_count:,} of {len(corpus.texts):,} rows have a class of their own in the label "
            f"column {', '.join(map(repr, corpus.label_columns))}. Choose a column whose values repeat with label=."
        )


def target_of(corpus: Bunch) -> Any:
    """Return the labels, with the names of a 0/1 matrix's columns."""
    import pandas as pd

    return corpus.labels if isinstance(corpus.labels, list) else pd.DataFrame(corpus.labels, columns=corpus.classes)


def model_inputs(corpus: Bunch) -> tuple[Any, Any, Any]:
    """Return the texts, the labels and the unlabelled texts as `fit` takes them, with names for their columns."""
    import pandas as pd

    if len(names := distinct_names(corpus.text_columns)) == 1:
        return corpus.texts, target_of(corpus), corpus.unlabelled or None
    # A file that has other columns than the first one gives its texts to the longest column.
    longest = find_longest_column(corpus.texts, len(names))

    def cells(text: str) -> Sequence[str]:
        own = getattr(text, "cells", ())
        return own if len(own) == len(names) else [str(text) * (place == longest) for place in range(len(names))]

    X, more = (
        pd.DataFrame(map(cells, texts), columns=names, dtype=object) for texts in (corpus.texts, corpus.unlabelled)
    )
    return X, target_of(corpus), more if len(more) else None


def find_longest_column(texts: Iterable[str], column_count: int) -> int:
    """Return the index of the text column with the most characters, over the `texts` that have all the columns."""
    rows = [cells for text in texts if len(cells := getattr(text, "cells", ())) == column_count]
    return max(range(column_count), key=lambda index: sum(len(row[index]) for row in rows))


def origin_of(corpus: Bunch) -> "Origin":
    """Describe where the texts came from, for a report."""
    from ..assessment import Origin

    places = [Path(place).name if isinstance(place, str) else place for place in corpus.rows]
    if "files" in corpus:
        places = [f"{Path(file).name} {place}" for file, place in zip(corpus.files, places, strict=True)]
    return Origin(corpus.name, places, corpus.skipped)


def check_pages(table: Table, locations: Iterable[SourceLocation], texts: Iterable[str]) -> None:
    """Refuse a page that is past a limit now, while its place in the file is known."""
    for location, text in zip(locations, texts, strict=True):
        if reason := page_limit_passed(text):
            raise ValueError(f"{table.locate(location)} {reason}")


def word_options(user_dict: Path | None, stop_words: str | None) -> dict[str, Any]:
    """Return the tokenizer's parameters. The dictionary is read now, so a saved model names no path for it."""
    entries = list(read_user_dict(user_dict)) if user_dict else None
    return {"user_dict": entries, "stop_words": None if str(stop_words).lower() == "none" else stop_words}


def create_encoder(encoder: str | None, prompt: str | None, device: str | None) -> Any:
    """Return what `TextClassifier` takes as ``encoder``."""
    if prompt is None and device is None:
        return encoder
    if encoder is None:
        raise ValueError("--prompt and --device are options of the encoder, so they need --encoder.")
    from ..embedding import create_classifier_embedder

    return create_classifier_embedder(encoder, prompt="auto" if prompt is None else prompt, device=device)


def source_of(path: str) -> Source:
    """Return a path, or standard input for "-"."""
    if path != "-":
        return path
    # A reader of its own: a thread that still waits on sys.stdin's would make Python abort at exit.
    return open(sys.stdin.fileno(), "rb", closefd=False)
