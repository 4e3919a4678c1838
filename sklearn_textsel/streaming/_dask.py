"""The same work on each partition of a Dask bag or DataFrame. Dask is imported only by those who use it."""

from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from ..auto import TextClassifier, get_model_columns
from ..preprocessing import TermCounter
from ..selection import TermClassTable
from ..text import RefusedTextError
from ._batches import add_counted, count_batches, labelled_batches
from ._partitions import (
    check_column_names,
    check_texts,
    format_row_location,
    get_input_columns,
    iter_pairs,
    read_model_input,
)
from ._tasks import DaskTasks

if TYPE_CHECKING:
    from dask.bag import Bag
    from dask.dataframe import DataFrame, Series
    from dask.delayed import Delayed

DaskCollection: TypeAlias = Union["Bag", "DataFrame", "Series"]


def is_dask(data: Any) -> bool:
    """Tell a Dask collection from an ordinary iterable."""
    return hasattr(data, "to_delayed")


def _count_partition(
    partition: Any, partition_index: int, text: str, label: str | None, tokenizer: Any, counter: TermCounter
) -> Any:
    batches = labelled_batches(iter_pairs(partition, text, label, partition_index))
    inputs = ((texts, None if label is None else y) for texts, y in batches)
    return count_batches(inputs, tokenizer, counter, f"Partition {partition_index}, batch")


def count_partitions(
    data: Any, text: str, label: str | None, tokenizer: Any, counter: TermCounter
) -> TermClassTable | None:
    """Count each partition and add the tables in a tree. Tasks are pure, so Dask can repeat a lost one."""
    check_columns(data, text, label)
    tasks = DaskTasks()
    steps = [tasks.share(step) for step in (tokenizer, counter)]
    tables = [
        tasks.run(_count_partition, partition, index, text, label, *steps)
        for index, partition in enumerate(data.to_delayed())
    ]
    return tasks.reduce(add_counted, tables).compute()


def check_columns(data: Any, *names: str | None) -> None:
    """Refuse a name that a DataFrame lacks."""
    if hasattr(data, "columns"):
        check_column_names(data.columns, names, "The DataFrame")


def _check_model_columns(model: Any, data: Any, text: str | None) -> list[str]:
    """Return the columns that `model` reads, after checking that `data` can supply them."""
    model_columns = get_model_columns(model)
    names = get_input_columns(text, model_columns)
    if hasattr(data, "columns"):
        check_column_names(map(str, data.columns) if text is None else data.columns, names, "The DataFrame")
    return model_columns


def _get_example_input(model: Any, data: Any, text: str | None, model_columns: list[str]) -> Any:
    """Return one input row, from which the type and the width of the model's output can be determined."""
    if model_columns and not isinstance(getattr(model, "best_estimator_", model), TextClassifier):
        # A ColumnTransformer may accept only the categories that it was fitted on, so it needs a real row.
        for index, partition in enumerate(data.to_delayed()):
            if len(X := read_model_input(partition.compute(), text, model_columns, index)):
                return X[:1]
        raise ValueError("data has no rows.")
    return [""]


def _call_model(model: Any, method: str, X: Any, partition: Any, partition_index: int) -> Any:
    """Call `method` on the input `X` of a partition. An error about one row gives that row's location."""
    try:
        return getattr(model, method)(X)
    except RefusedTextError as error:
        raise ValueError(f"{format_row_location(partition, partition_index, error.row)} {error.reason}") from None
    except (AttributeError, TypeError, ValueError):
        check_texts(X, partition, partition_index)
        raise


def _transform(
    partition: Any, partition_index: int, model: Any, text: str | None, model_columns: list[str], example: Any
) -> Any:
    X = read_model_input(partition, text, model_columns, partition_index)
    # scikit-learn's steps refuse an empty input, and an empty partition still needs its columns.
    return _call_model(model, "transform", X, partition, partition_index) if len(X) else model.transform(example)[:0]


def transform_partitions(model: BaseEstimator, data: DaskCollection, *, text: str | None = None) -> list["Delayed"]:
    """Return a Dask ``Delayed`` of ``model.transform`` for each partition, usually a sparse matrix.

    Parameters
    ----------
    model : transformer or pipeline
        A fitted model that takes texts.
    data : Dask bag, Series or DataFrame
        The texts.
    text : str, default=None
        The column or key that holds the text. By default, the columns that `model` was fitted on, or else "text".

    Returns
    -------
    matrices : list of Delayed
        One for each partition.
    """
    from dask import delayed

    model_columns = _check_model_columns(model, data, text)
    example = _get_example_input(model, data, text, model_columns)
    arguments = delayed(model, traverse=False), text, model_columns, delayed(example, traverse=False)
    return [delayed(_transform)(partition, index, *arguments) for index, partition in enumerate(data.to_delayed())]


def _predict(
    partition: Any,
    model: Any,
    text: str | None,
    model_columns: list[str],
    method: str,
    dtype: Any = object,
    *,
    partition_info: dict[str, Any],
) -> Any:
    """Dask passes `partition_info` to a function that has a parameter of this name."""
    partition_index = partition_info["number"]
    X = read_model_input(partition, text, model_columns, partition_index)
    results = np.asarray(_call_model(model, method, X, partition, partition_index)).tolist() if len(X) else []
    if not hasattr(partition, "iloc"):
        return results
    import pandas as pd

    return pd.Series(results, partition.index, dtype, method)


def _result_dtype(example: NDArray) -> Any:
    """Return the type of a Series of such results. Dask cannot write a column of plain objects."""
    import pandas as pd
    import pyarrow as pa

    if example.ndim > 1:
        return pd.ArrowDtype(pa.list_(pa.from_numpy_dtype(example.dtype)))
    return example.dtype if example.dtype.kind in "biuf" else pd.StringDtype("pyarrow")


def predict_partitions(
    model: BaseEstimator, data: DaskCollection, *, text: str | None = None, method: str = "predict"
) -> DaskCollection:
    """Predict lazily, a partition at a time. A bag gives a bag; a DataFrame or Series gives a Series.

    Parameters
    ----------
    model : classifier or pipeline
        A fitted model that takes texts.
    data : Dask bag, Series or DataFrame
        The texts.
    text : str, default=None
        The column or key that holds the text. By default, the columns that `model` was fitted on, or else "text".
        A model of several columns takes no `text`.
    method : str, default="predict"
        Or another method, such as "predict_proba", whose rows come back as lists.

    Returns
    -------
    results : Dask bag or Series
        One result for each text. Nothing is computed until you ask for it, except that a pipeline of named
        columns is called on the first row to determine the type of its results.
    """
    from dask import bag, delayed

    model_columns = _check_model_columns(model, data, text)
    arguments = delayed(model, traverse=False), text, model_columns, method
    if not hasattr(data, "divisions"):
        partitions = enumerate(data.to_delayed())
        return bag.from_delayed(
            [
                delayed(_predict)(partition, *arguments, partition_info={"number": index})
                for index, partition in partitions
            ]
        )
    dtype = _result_dtype(np.asarray(getattr(model, method)(_get_example_input(model, data, text, model_columns))))
    return data.map_partitions(_predict, *arguments, dtype, meta=(method, dtype))
