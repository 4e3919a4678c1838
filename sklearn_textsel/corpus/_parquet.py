"""Parquet files, and directories of their partitions."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import compress
from typing import Any
from urllib.parse import unquote

from ..utils import MAX_LINE_BYTES, BinaryFile
from ._names import LABEL_NAMES
from ._table import SAMPLE_ROWS, Batch, SourceLocation, Table, key_of

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_HUGGING_FACE_KEY = b"huggingface"
_CANONICAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")
# A column's normalized name, and the number of earlier columns of its file with that name.
_ColumnKey = tuple[str, int]


def open_parquet(name: str, partitions: Sequence[tuple[Sequence[str], BinaryFile]], encoding: str | None) -> Table:
    """Open the partitions of one table. Each comes with its directory names, where ``label=sports`` is a cell."""
    try:
        import pyarrow as pa
    except ImportError:
        raise ImportError("Parquet files need pyarrow: pip install pyarrow") from None

    schemas = []
    for _, file in partitions:
        with _open_partition(file) as reader:
            schemas.append(reader.schema_arrow)
    constants = _parse_directory_cells([directories for directories, _ in partitions])
    fields = [
        [*schema, *(pa.field(key, pa.int32() if isinstance(value, int) else pa.string()) for key, value in extra)]
        for schema, extra in zip(schemas, constants, strict=True)
    ]
    # A cell in a directory name replaces a column of the same name in the file.
    column_keys = [
        [*_build_column_keys(schema.names), *((key_of(key), 0) for key, _ in extra)]
        for schema, extra in zip(schemas, constants, strict=True)
    ]
    columns: dict[_ColumnKey, list[Any]] = {}
    for keys, partition_fields in zip(column_keys, fields, strict=True):
        for key, field in zip(keys, partition_fields, strict=True):
            columns.setdefault(key, []).append(field)

    def iter_batches() -> Iterator[Batch]:
        row_count = 0
        for (_, file), keys, extra in zip(partitions, column_keys, constants, strict=True):
            with _open_partition(file) as reader:
                for batch in reader.iter_batches(SAMPLE_ROWS):
                    values = [_convert_column(column, encoding) for column in batch.columns]
                    by_key = dict(zip(keys, values + [[value] * len(batch) for _, value in extra], strict=True))
                    cells = zip(*(by_key.get(key) or [None] * len(batch) for key in columns), strict=True)
                    yield range(row_count + 1, (row_count := row_count + len(batch)) + 1), list(map(list, cells))

    # A column whose type differs between partitions is left out, so that a writer infers its type.
    common_schema = pa.schema(
        versions[0].with_type(types.pop())
        for versions in columns.values()
        if len(types := {field.type for field in versions} - {pa.null()}) == 1
    )
    headings = [versions[0].name for versions in columns.values()]
    table = Table(name, headings, iter_batches(), "row", ["Parquet"], arrow_schema=common_schema)
    for (_, file), keys in zip(partitions, column_keys, strict=True):
        for index, key in enumerate(columns):
            if key not in keys:
                table.missing_partitions.setdefault(index, file.name)
    _apply_class_names(table, schemas)
    return table


@contextmanager
def _open_partition(file: BinaryFile) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    try:
        with file.open_stream() if file.is_seekable else file.read_into_memory() as stream:
            reader = parquet.ParquetFile(stream)
            for group in map(reader.metadata.row_group, range(reader.num_row_groups)):
                if group.total_byte_size > MAX_LINE_BYTES * max(1, group.num_rows):
                    raise ValueError(f"{file.name} has a row of over {MAX_LINE_BYTES >> 20} MB, the limit.")
            yield reader
    except (ArrowException, OSError, EOFError) as error:
        raise ValueError(f"{file.name} is not a Parquet file that can be read: {error}") from None


def _build_column_keys(names: list[str]) -> Iterator[_ColumnKey]:
    counts: Counter[str] = Counter()
    for key in map(key_of, names):
        yield key, counts[key]
        counts[key] += 1


def _parse_directory_cells(directories: list[Sequence[str]]) -> list[list[tuple[str, Any]]]:
    """Return each partition's (column, value) pairs. A column is of integers only if none has a form such as 01."""
    pairs = [[tuple(map(unquote, name.split("=", 1))) for name in names if "=" in name] for names in directories]
    text_columns = {
        key
        for partition in pairs
        for key, value in partition
        if value != _NULL_PARTITION and not _CANONICAL_INTEGER.fullmatch(value)
    }

    def parse_value(key: str, value: str) -> str | int | None:
        return None if value == _NULL_PARTITION else value if key in text_columns else int(value)

    return [[(key, parse_value(key, value)) for key, value in partition] for partition in pairs]


def _convert_column(column: Any, encoding: str | None) -> list[Any]:
    def decode_value(value: Any) -> Any:
        with suppress(UnicodeError):
            return value.decode(encoding or "utf-8") if isinstance(value, bytes) else value
        return value

    return list(map(decode_value, column.to_pylist())) if "binary" in str(column.type) else column.to_pylist()


def _apply_class_names(table: Table, schemas: list[Any]) -> None:
    """Read the integers of each ``ClassLabel`` column of Hugging Face's datasets as the declared names."""
    declarations = list(map(_read_class_names, schemas))
    if declaring_schemas := list(compress(schemas, declarations)):
        metadata = {_HUGGING_FACE_KEY: declaring_schemas[0].metadata[_HUGGING_FACE_KEY]}
        table.arrow_schema = table.arrow_schema.with_metadata(metadata)
    for index, key in enumerate(map(key_of, table.headings)):
        if versions := {declaration[key] for declaration in declarations if key in declaration}:
            table.label_converters[index] = partial(_convert_class_ids, table, index, list(versions))
            table.class_id_indices.append(index)
    if len(table.label_converters) == 1 and LABEL_NAMES.isdisjoint(map(key_of, table.headings)):
        table.default_label = list(table.label_converters)


def _read_class_names(schema: Any) -> dict[str, tuple[str, ...]]:
    class_names = {}
    with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
        for column, feature in json.loads(schema.metadata[_HUGGING_FACE_KEY])["info"]["features"].items():
            # A list of labels is declared as [feature], or as a Sequence or List with the key "feature".
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                class_names[key_of(column)] = tuple(map(str, feature["names"]))
    return class_names


def _convert_class_ids(
    table: Table, index: int, versions: list[tuple[str, ...]], location: SourceLocation, row: list[Any]
) -> Any:
    if len(versions) > 1:
        raise ValueError(f"The partitions of {table.name} declare different class names for {table.columns[index]!r}.")

    def get_name(class_id: Any) -> Any:
        if not isinstance(class_id, int | float):
            return class_id
        if class_id != -1 and class_id not in range(len(versions[0])):
            raise ValueError(
                f"{table.locate(location)} has the class id {class_id}, but {len(versions[0])} names are declared."
            )
        return None if class_id == -1 else versions[0][int(class_id)]

    if not isinstance(cell := row[index], list):
        return get_name(cell)
    return [name for name in map(get_name, cell) if name is not None] or (None if cell else [])
