"""Tables of several columns as input: which columns hold text, and which hold categories."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..corpus import cell_text
from ..text import JoinedCells, as_texts

# A column of strings holds categories if its values are short, and there are this many rows for each distinct one.
_MAX_CATEGORY_LENGTH, _ROWS_PER_CATEGORY = 40, 5


class Layout(NamedTuple):
    """The names of the columns, and the positions of those whose words, and whose whole values, are terms.

    `prose` are the columns of free text, the longest first. They decide whether two rows are duplicates.
    """

    names: list[str]
    text: list[int]
    categorical: list[int]
    prose: list[int]


def is_table(X: Any) -> bool:
    """Say whether `X` is a DataFrame of several columns."""
    return hasattr(X, "columns") and len(getattr(X, "shape", ())) == 2 and X.shape[1] > 1


def _find_column_indices(X: Any, names: Sequence[str]) -> list[int]:
    column_names = list(map(str, X.columns))
    for name in names:
        if (count := column_names.count(name)) != 1:
            raise ValueError(f"The table needs one column named {name!r}, and has {count}: {column_names[:50]}.")
    return list(map(column_names.index, names))


def select_columns(X: Any, names: Sequence[str]) -> Any:
    """Return the columns `names` of a DataFrame, which must have each once. Plain texts, or no `names`, return `X`."""
    if not (names and hasattr(X, "columns")):
        return X
    indices = _find_column_indices(X, names)
    return X if indices == list(range(X.shape[1])) else X[[X.columns[index] for index in indices]]


def get_single_column_name(X: Any) -> str | None:
    """Return the column name of a one-column DataFrame. As in scikit-learn, only a string counts as a name."""
    names = list(getattr(X, "columns", ()))
    return str(names[0]) if len(names) == 1 and isinstance(names[0], str) else None


def select_texts(X: Any, text_column: str | None) -> list[str]:
    """Return the texts for a model of one column, which is named `text_column` if it was fitted on a DataFrame."""
    if text_column is None and is_table(X):
        message = (
            f"The model was fitted on plain texts, so all the columns {list(X.columns)[:50]} are joined into one text. "
            "Pass only the text column, or fit on a DataFrame so that the model records the column's name."
        )
        warnings.warn(message, stacklevel=5)
    return joined_texts(X if text_column is None else select_columns(X, [text_column]))


def column_cells(X: Any, names: Sequence[str] | None = None) -> list[list[str]]:
    """Return the cells of a DataFrame as texts, for each of the named columns or for all."""
    indices = range(X.shape[1]) if names is None else _find_column_indices(X, names)
    columns = (X.iloc[:, index] for index in indices)
    return [list(map(cell_text, column.astype(object).where(column.notna(), "").tolist())) for column in columns]


def find_layout(X: Any) -> Layout:
    """Judge each column of a DataFrame by its type, and a column of strings by its values."""
    columns = column_cells(X)
    text = [place for place, kind in enumerate(X.dtypes) if kind.kind in "OSU" and kind.name != "category"]
    # Strings that look like categories keep their words too, in case they are short texts that repeat.
    categorical = [place for place, cells in enumerate(columns) if place not in text or _repeat(cells)]
    text = text or categorical
    prose = [place for place in text if place not in categorical] or text
    return Layout(list(map(str, X.columns)), text, categorical, sorted(prose, key=lambda p: -sum(map(len, columns[p]))))


def _repeat(cells: list[str]) -> bool:
    values = Counter(filter(None, cells))
    return (
        _ROWS_PER_CATEGORY * len(values) <= values.total() and max(map(len, values), default=0) <= _MAX_CATEGORY_LENGTH
    )


def cells_by_layout(X: Any, layout: Layout) -> list[list[str]]:
    """Return the cells of each column of `layout`. Plain texts count as its longest column."""
    if hasattr(X, "columns"):
        return column_cells(X, layout.names)
    texts = as_texts(X)
    return [texts if place == layout.prose[0] else [""] * len(texts) for place in range(len(layout.names))]


def rows_by_layout(X: Any, layout: Layout) -> list[str]:
    """Return each row as `JoinedCells`, whose text is its prose."""
    return [JoinedCells.of(cells, layout.prose) for cells in zip(*cells_by_layout(X, layout), strict=True)]


def joined_texts(X: Any) -> list[str]:
    """Return the texts. The columns of a DataFrame are joined as :func:`load_corpus` joins them."""
    return [str(JoinedCells.of(row)) for row in zip(*column_cells(X), strict=True)] if is_table(X) else as_texts(X)


def prose_texts(X: Any) -> list[str]:
    """Return the texts by which duplicates are found: for a DataFrame, without its categories."""
    return rows_by_layout(X, find_layout(X)) if is_table(X) else as_texts(X)
