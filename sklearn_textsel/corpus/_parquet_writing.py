"""Write rows to a Parquet file."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from ._table import cell_text, distinct_names

_MAX_LIST_DEPTH = 8


@contextmanager
def write_parquet(stream: BinaryIO, known_schema: Any) -> Iterator[Callable[[list[str], list[list[Any]]], None]]:
    """Yield a function that adds rows. A column whose values have no type in common is written as text."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise ImportError("Parquet files need pyarrow: pip install pyarrow") from None

    known_types = {field.name: field.type for field in known_schema or ()}
    types: dict[str, Any] = {}
    batch_sizes: list[int] = []

    def common_type(earlier: Any, values: Sequence[Any]) -> Any:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            schemas = (pa.schema({"column": kind}) for kind in (earlier, pa.array(values).type))
            kind = pa.unify_schemas(list(schemas), promote_options="permissive").types[0]
            # Parquet cannot hold every JSON object, such as an empty one, and its readers limit the nesting.
            return pa.string() if "struct" in str(kind) or str(kind).count("<") > _MAX_LIST_DEPTH else kind
        return pa.string()

    def write(names: list[str], rows: list[list[Any]]) -> None:
        columns = {name: [row[place] for row in rows] for place, name in enumerate(distinct_names(names))}
        for name, values in columns.items():
            types[name] = known_types.get(name) or common_type(types.get(name, pa.null()), values)
        pickle.dump(columns, waiting)
        batch_sizes.append(len(rows))

    def as_array(values: list[Any], kind: Any) -> Any:
        if kind == pa.string():
            values = [
                None if value is None else cell_text(value).encode("utf-8", "backslashreplace") for value in values
            ]
        return pa.array(values, kind)

    # The types are known only after the last row, so the rows wait on disk.
    with tempfile.TemporaryFile() as waiting:
        yield write
        waiting.seek(0)
        float_columns = {name for name in types if "double" in str(types[name]) and name not in known_types}
        # An integer above 2**53, such as a 19-digit id, has no exact float, so its column is written as text.
        for _ in batch_sizes if float_columns else ():
            for name, values in pickle.load(waiting).items():
                try:
                    as_array(values if name in float_columns else [], types[name])
                except (pa.ArrowException, OverflowError):
                    types[name] = pa.string()
        waiting.seek(0)
        schema = pa.schema({name: pa.string() if kind == pa.null() else kind for name, kind in types.items()})
        schema = schema.with_metadata(getattr(known_schema, "metadata", None) or {})
        with parquet.ParquetWriter(stream, schema) as writer:
            for size in batch_sizes:
                columns = pickle.load(waiting)
                arrays = [as_array(columns.get(own.name, [None] * size), own.type) for own in schema]
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
