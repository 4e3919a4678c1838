"""Open a file of any supported format as one or more tables."""

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..utils import BinaryFile, Source, TextFile, join_within_limit
from ._annotation_tools import recognize_export
from ._arff import open_arff
from ._delimited import open_delimited
from ._fasttext import FASTTEXT_LABEL, open_fasttext
from ._json import open_json
from ._listing import ListedFile, list_archive, list_directory
from ._names import HASH_COLUMN
from ._nested import add_nested_columns
from ._parquet import open_parquet
from ._records import Lines
from ._review import recognize_review
from ._table import SAMPLE_ROWS, ReadOptions, Table, in_row_batches
from ._workbook import open_workbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_LEADING_BLANK_LINES = 1_000_000
_NOT_TEXT = {*WORKBOOK_SUFFIXES, *".7z .doc .docx .gif .jpeg .jpg .parquet .pdf .png .pptx .rar .spacy .zip".split()}  # noqa: SIM905
_JSON_START = re.compile(r'\s*(?:\{\s*(?:"|\}\s*$|$)|\[\s*(?:\{|\]\s*$|$))')
_DOCUMENTATION = re.compile(
    r"(?:read[-_ ]?me|licen[cs]e|copying|changelog|citation|notice)\b|.*(?:说明\.\w+|\.md|\.pdf|\.docx?)$",
    re.IGNORECASE,
)


def open_tables(source: Source, options: ReadOptions) -> Iterator[Table]:
    """Open a file, a directory, an archive or a byte stream. Only `options.label_source` gives several tables."""
    if options.label_source not in (None, "file", "sheet"):
        raise ValueError(f"label_source={options.label_source!r} is not supported. Pass 'file' or 'sheet'.")
    if options.label_source and options.label is not None:
        raise ValueError("The labels come either from label= or from label_source=. Pass only one.")
    if not isinstance(source, str | os.PathLike):
        tables = _open_file(source, options)
    elif not os.path.exists(name := os.fspath(source)):
        raise FileNotFoundError(f"There is no file or directory {name}.")
    elif os.path.isdir(name):
        tables = _open_collection(name, list_directory(Path(name)), options, is_archive=False)
    elif get_suffix(name) == ".zip":
        files = list_archive(BinaryFile.from_path(name), options.encoding)
        tables = _open_collection(name, files, options, is_archive=True)
    else:
        tables = _open_file(BinaryFile.from_path(name), options)
    for table in tables:
        if HASH_COLUMN in table.columns:
            recognize_review(table)
        else:
            recognize_export(table, options)
        if table.separator is None:
            add_nested_columns(table, options)
        yield table


def get_suffix(name: str) -> str:
    """Return the lower-case extension of `name`, before any ``.gz``."""
    return Path(name.lower().removesuffix(".gz")).suffix


def _open_file(source: Any, options: ReadOptions) -> Iterator[Table]:
    file = TextFile(source, options.encoding)
    name, suffix = file.name, get_suffix(file.name)
    table_options = replace(options, labelled=False) if options.label_source else options
    if suffix in WORKBOOK_SUFFIXES:
        tables = open_workbook(name, source.read_into_memory(), table_options)
    elif options.sheet is not None:
        raise ValueError(f"{name} is not a workbook, so it has no sheet {options.sheet!r}.")
    elif suffix == ".parquet":
        tables = iter([open_parquet(name, [((), source)], options.encoding)])
    elif suffix in _NOT_TEXT:
        raise ValueError(f"{name} is a {suffix} file. Use CSV, TSV, xlsx, JSON Lines, Parquet or plain text.")
    else:
        tables = iter([_open_text(file, table_options, suffix)])
    for table in tables:
        if options.label_source == "file":
            table.source_label = Path(re.sub(r"(?i)\.gz$", "", name)).stem
        elif options.label_source and suffix not in WORKBOOK_SUFFIXES and HASH_COLUMN not in table.columns:
            raise ValueError(f"{name} is not a workbook, which label_source='sheet' requires.")
        yield table


def _open_text(file: TextFile, options: ReadOptions, suffix: str) -> Table:
    # Rows from a pipe must be answered before more arrive, so the lines that have arrived decide the format.
    lines, first_line, checked_count = Lines(file), "", 0
    while (not first_line or (len(lines) < SAMPLE_ROWS and not file.is_stream)) and lines.read_more():
        first_line, checked_count = first_line or next(filter(str.strip, lines[checked_count:]), ""), len(lines)
        if not first_line and checked_count > MAX_LEADING_BLANK_LINES:
            raise ValueError(f"{file.name} starts with over {MAX_LEADING_BLANK_LINES:,} blank lines, the limit.")
    if first_line.startswith("```"):
        raise ValueError(f"{file.name} starts with a Markdown code fence. Delete the lines of ```.")
    if suffix == ".arff" or first_line.lower().startswith("@relation "):
        return open_arff(lines)
    if suffix in (".jsonl", ".ndjson", ".json") or (options.separator is None and _JSON_START.match(first_line)):
        return open_json(lines)
    if FASTTEXT_LABEL.search(first_line) and suffix != ".csv":
        return open_fasttext(lines, options.separator)
    return open_delimited(lines, options, suffix)


def _open_collection(name: str, files: list[ListedFile], options: ReadOptions, *, is_archive: bool) -> Iterator[Table]:
    """Open the files of a directory or an archive: Parquet partitions, data files, or a subdirectory for each class."""
    data_files = [listed for listed in files if listed.directories or not _DOCUMENTATION.match(listed.base_name)]
    # As in pyarrow, a leading underscore marks metadata and unfinished output, such as Spark's _temporary.
    partitions = [
        listed
        for listed in data_files
        if not any(component.startswith("_") for component in (*listed.directories, listed.base_name))
    ]
    if options.label_source or (is_archive and len(data_files) == 1 and "=" not in "".join(data_files[0].directories)):
        if not data_files:
            raise ValueError(f"{name} has no data files.")
        # A class may have a name such as "notice", so its file must not be skipped silently.
        if options.label_source == "file" and len(data_files) < len(files):
            skipped_names = ", ".join(repr(listed.base_name) for listed in files if listed not in data_files)
            message = f"{name}: skipped as documentation: {skipped_names}. To read one as a class, list the files."
            warnings.warn(message, stacklevel=2)
        for listed in data_files:
            yield from _open_file(listed.file, options)
    elif partitions and all(get_suffix(listed.base_name) == ".parquet" for listed in partitions):
        partitions.sort(key=lambda listed: [piece.zfill(20) for piece in re.split(r"(\d+)", listed.file.name)])
        yield open_parquet(name, partitions, options.encoding)
    elif any(listed.directories for listed in files) or not (options.labelled or _has_tables(data_files, is_archive)):
        yield _open_class_directories(name, files, options)
    else:
        listing = ", ".join(repr(listed.base_name) for listed in data_files[:10]) or "none"
        advice = " If each file holds one class, pass label_source='file'." if options.labelled else ""
        raise ValueError(
            f"{name} has no subdirectory for each class.{advice} "
            f"Otherwise {'unpack it and ' * is_archive}name the files to read. Its data files: {listing}."
        )


def _has_tables(files: list[ListedFile], is_archive: bool) -> bool:
    return is_archive and any(get_suffix(listed.base_name) in (".csv", ".tsv", ".jsonl", ".json") for listed in files)


def _open_class_directories(name: str, files: list[ListedFile], options: ReadOptions) -> Table:
    details = ["a directory"]

    def read_row(listed: ListedFile) -> list[Any]:
        label, path = "".join(listed.directories[:1]), listed.file.name
        if options.labelled and not label:
            return [None, label, path]  # A README or a licence.
        if Path(path).suffix.lower() in _NOT_TEXT:
            raise ValueError(f"{path} is not a text or HTML file. Convert it, or move it away.")
        text = join_within_limit(path, (file := TextFile(listed.file, options.encoding)).blocks())
        if file.encoding and file.encoding not in details:
            details.append(file.encoding)
        return [text, label, path]

    batches = in_row_batches(((listed.file.name, read_row(listed)) for listed in files), 100)
    table = Table(name, ["text", "label", "file"], batches, "file", details, has_names=False)
    table.default_text, table.default_label = [0], [1]
    return table
