"""Labelled files or directories, in memory."""

import os
import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

from sklearn.utils import Bunch

from ..targets import encode_label_lists, get_row_classes
from ._dataset import Dataset
from ._labels import first_of
from ._table import Columns, ReadOptions, SourceLocation


class Corpus(Bunch):
    """What :func:`load_corpus` returns. It prints as a summary, not as all its texts."""

    def __repr__(self) -> str:
        counts = {"labelled texts": self.texts, "classes": self.classes, "unlabelled texts": self.unlabelled}
        counts |= {f"rows left out with {reason}": places for reason, places in self.skipped.items()}
        return "\n".join(
            [
                f"Corpus: {', '.join(f'{len(items):,} {name}' for name, items in counts.items())}",
                f"  text columns: {first_of(self.text_columns)}; label columns: {first_of(self.label_columns)}",
                f"  classes: {first_of([f'{name!r:.30}' for name in self.classes])}",
                f"  keys: {', '.join(self)}",
            ]
        )


def load_corpus(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    text: Columns = None,
    label: Columns = None,
    label_separator: str | None = None,
    none_label: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    quoting: bool | None = None,
    label_source: str | None = None,
) -> Corpus:
    """Read labelled texts.

    Reads CSV, TSV, workbooks, JSON, Parquet, ARFF, label-tab-text in either order, fastText's format, the exports
    of annotation tools, or a directory with a subdirectory of text or HTML files for each class. Any of them may be
    gzipped or in a zip archive. If the file could be read in two ways, the error names the parameter that settles it.

    Parameters
    ----------
    path : str, path or list of paths
        The file or directory. Several are read by the first one's columns. If they share a text, it counts once,
        with the last label that is not blank.
    text : column or list of columns, default=None
        By name, or by number from 1. Several are joined, such as a title and a body. A nested JSON field has a
        dotted name, such as "data.text".
    label : column or list of columns, default=None
        Several are a 0/1 column for each label.
    label_separator : str, default=None
        Splits a cell into several labels. "" insists that cells are whole labels.
    none_label : str, default=None
        A label that means "no label", such as "-". "" insists that every label is a class.
    separator : str, default=None
        The string between columns. By default, a tab, comma, semicolon or vertical bar is detected.
    header : bool, default=None
        Whether the table has a row of column names. Detected by default.
    sheet : str or int, default=None
        A workbook's sheet, by name or by position from 0.
    encoding : str, default=None
        Detected by default.
    quoting : bool, default=None
        False reads quotation marks as text, and True as in CSV. By default, they are read as in CSV, but a
        tab-separated file whose quoted lines could also be rows raises an error.
    label_source : {"file", "sheet"}, default=None
        Take the label of each row from the name of its file or sheet, instead of from a column.

    Returns
    -------
    corpus : Bunch
        ``texts``; ``labels``, a list of strings as typed, or a 0/1 matrix for multi-label data; ``classes``,
        sorted or in the order of the label columns; ``rows``, each text's line, row or file; ``unlabelled``, the
        texts that have no label; ``text_columns`` and ``label_columns``, by name; ``skipped``, the rows left
        out, by reason; and ``repaired``, the lines of a broken file, by what was done. The last two also raise
        a warning. With several files or sheets, ``files`` names the one that each text comes from.
    """
    options = ReadOptions(
        text, label, label_separator, none_label, separator, header, sheet, encoding, quoting, label_source
    )
    dataset = Dataset([path] if isinstance(path, str | os.PathLike) else list(path), options)
    dataset.scan_files(retains_texts=True)
    corpus = build_corpus(dataset)
    if any(part.merge_state and part.merge_state.changed_count for part in dataset.parts):
        warnings.warn(" ".join(dataset.describe_merge()), stacklevel=2)
    if len(corpus.text_columns) > 1:
        corpus.update(texts=list(map(str, corpus.texts)), unlabelled=list(map(str, corpus.unlabelled)))
    return corpus


def build_corpus(dataset: Dataset) -> Corpus:
    """Collect the rows of a dataset that has been scanned."""
    rows: list[SourceLocation] = []
    texts: list[str] = []
    labels: Any = []
    files: list[str] = []
    unlabelled: list[str] = []
    for part, batch in dataset.iter_batches():
        if None in batch.labels:
            unlabelled += compress(batch.texts, (label is None for label in batch.labels))
            batch = batch.select_labelled()
        rows += batch.locations
        texts += batch.texts
        labels += batch.labels
        files += [part.documents.table.name] * len(batch.texts)
    if dataset.is_multilabel:
        labels = encode_label_lists(list(map(get_row_classes, labels)), dataset.classes).as_target()
    has_several_files = len(dataset.parts) > 1 and (dataset.parts[1].options.labelled or len(set(files)) > 1)
    return Corpus(
        texts=texts,
        labels=labels,
        classes=dataset.classes,
        rows=rows,
        unlabelled=unlabelled,
        text_columns=dataset.parts[0].documents.text_columns,
        label_columns=dataset.parts[0].documents.label_columns,
        skipped=dataset.skipped,
        repaired=dataset.repaired,
        **({"files": files} if has_several_files else {}),
    )
