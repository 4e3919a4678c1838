"""Read the named columns of one partition, which is a DataFrame, a Series, or an iterable of dicts, pairs or texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..text import describe_non_text


def check_column_names(available: Iterable[Any], names: Iterable[str | None], location: str) -> None:
    """Raise ValueError unless `available` has each of `names` exactly once. None stands for no column."""
    available = list(available)
    for name in names:
        if name is not None and (count := available.count(name)) != 1:
            raise ValueError(
                f"{location} has {'more than one' if count else 'no'} column {name!r}. "
                f"Rename one of its columns {available[:50]}, or name it in text= or label=."
            )


def _iter_records(partition: Iterable[Any], names: Sequence[str], partition_index: int) -> Iterator[Any]:
    """Yield the items of a bag, after checking that each dict has the keys `names`."""
    for row_index, item in enumerate(partition):
        if isinstance(item, Mapping) and not all(name in item for name in names):
            check_column_names(item, names, f"In partition {partition_index}, row {row_index}")
        yield item


def iter_pairs(partition: Any, text: str, label: str | None, partition_index: int) -> Iterable[tuple[Any, Any]]:
    """Return the (text, label) pairs of a partition."""
    names = [text] if label is None else [text, label]
    if hasattr(partition, "columns"):
        check_column_names(partition.columns, names, f"Partition {partition_index}")
        labels = [None] * len(partition) if label is None else partition[label].tolist()
        return zip(partition[text].tolist(), labels, strict=True)
    return (_get_pair(item, text, label) for item in _iter_records(partition, names, partition_index))


def _get_pair(item: Any, text: str, label: str | None) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        return item[text], None if label is None else item[label]
    return (item[0], item[1]) if isinstance(item, tuple | list) else (item, None)


def read_model_input(partition: Any, text: str | None, model_columns: list[str], partition_index: int) -> Any:
    """Return a DataFrame of `model_columns`, or a list of texts if the model or the partition has no named columns.

    `text` names the column to read in place of the model's only one.
    """
    names = get_input_columns(text, model_columns)
    if not hasattr(partition, "columns"):
        items = list(_iter_records(partition, names, partition_index))
        if not (model_columns and any(isinstance(item, Mapping) for item in items)):
            return [_get_pair(item, names[0], None)[0] for item in items]
        if not all(isinstance(item, Mapping) for item in items):
            raise TypeError(f"Partition {partition_index} mixes dicts with items that have no keys.")
        import pandas as pd

        partition = pd.DataFrame(items, columns=names)
    # A model stores the name of a numbered column as a string.
    partition = partition.rename(columns=str) if text is None else partition
    check_column_names(partition.columns, names, f"Partition {partition_index}")
    return partition[names].set_axis(model_columns, axis=1) if model_columns else partition[names[0]].tolist()


def get_input_columns(text: str | None, model_columns: list[str]) -> list[str]:
    """Return the names of the columns to read: `text` if it is given, or else the model's, or else "text"."""
    if text is not None and len(model_columns) > 1:
        raise ValueError(f"The model reads the columns {model_columns}, so text={text!r} cannot replace them. Omit it.")
    return (model_columns or ["text"]) if text is None else [text]


def format_row_location(partition: Any, partition_index: int, row_index: int) -> str:
    """Return a row's position in its partition, with its index label if the partition is a pandas object."""
    index_label = f" (index {partition.index[row_index]})" if hasattr(partition, "iloc") else ""
    return f"In partition {partition_index}, row {row_index}{index_label}"


def check_texts(X: Any, partition: Any, partition_index: int) -> None:
    """Raise TypeError with the location of the first value that is not a text, if `X` has a single column."""
    if hasattr(X, "columns"):
        X = X.iloc[:, 0] if X.shape[1] == 1 else ()
    for row_index, value in enumerate(X):
        if not isinstance(value, str):
            location = format_row_location(partition, partition_index, row_index)
            raise TypeError(f"{location} is {describe_non_text(value)}")
