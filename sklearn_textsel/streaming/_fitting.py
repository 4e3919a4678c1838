"""Fit a TextClassifier on a corpus that does not fit in memory."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..auto import FitInParts, Method, TextClassifier, add_class_totals, class_totals
from ..targets import require_two_classes
from ..utils import Progress
from ._batches import Batches, labelled_batches, pairs_of_batches, parse_serialized_labels
from ._blocks import Rows, add_frequencies, choose_vocabulary, count_partition, deal_rows, frequencies_of, stack_rows
from ._dask import DaskCollection, check_columns, is_dask
from ._partitions import iter_pairs
from ._survey import Survey, add_surveys, encode_rows, survey_of
from ._tasks import DaskTasks, DiskTasks, Tasks

# A block with this many stored values takes 160 MB.
_BLOCK_CELLS = 20_000_000
# A pass over the blocks has at most this many steps. If there are more blocks, several take each step together.
_MAX_STEPS = 4
# A partition deals its documents to at most this many blocks, so that the tasks do not grow with the square.
_MAX_SHARES = 32
# On training data, more passes changed nothing.
_N_PASSES = 3


def fit_partitions(
    model: TextClassifier,
    data: Callable[[], Batches] | DaskCollection,
    *,
    text: str | None = None,
    label: str | None = None,
) -> TextClassifier:
    """Fit a :class:`TextClassifier` on more documents than memory holds.

    The settings are chosen, and the probabilities calibrated, on a random sample. The terms and the weights are
    learned from all the documents, whatever their order is. The texts are read twice.

    Parameters
    ----------
    model : TextClassifier
        It is fitted in place, and must have no `encoder`.
    data : Dask bag or DataFrame, or function
        A bag holds (text, label) pairs or dicts. A function takes no arguments, and returns an iterable of
        (texts, labels) batches, the same at each call. It needs no Dask, but room in the temporary folder.
        The labels take the forms that :meth:`TextClassifier.fit` takes. Rows whose label is missing are left out,
        and a warning counts them. A blank label is an error.
    text : str, default=None
        The column or key that holds the text. By default, "text". The model records a DataFrame's column name.
    label : str, default=None
        The column or key that holds the label. By default, "label".

    Returns
    -------
    model : TextClassifier
        The same object, fitted.

    Examples
    --------
    >>> def batches():
    ...     yield ["房间干净，服务周到", "酒店位置很好"], ["酒店", "酒店"]
    ...     yield ["苹果又脆又甜", "水果很新鲜"], ["水果", "水果"]
    >>> fit_partitions(TextClassifier(), batches).predict(["这家酒店的房间不错"]).tolist()
    ['酒店']
    """
    fit_and_survey(model, data, "text" if text is None else text, "label" if label is None else label)
    return model


def fit_and_survey(model: TextClassifier, data: Any, text: str, label: str) -> Survey:
    """Do what :func:`fit_partitions` does, and return what was learned about the corpus, with its sample."""
    if not isinstance(model, TextClassifier):
        raise TypeError(f"fit_partitions fits a TextClassifier, got {type(model).__name__}.")
    if model.encoder is not None:
        raise ValueError("An encoder needs all the documents in memory. Leave it out, or fit on a sample.")
    if not (is_dask(data) or callable(data)):
        raise TypeError(
            f"data must be a Dask bag or DataFrame, or a function that returns batches, got {type(data).__name__}. "
            "The batches are read twice, so pass the function itself, without calling it."
        )
    check_columns(data, text, label)
    seed = int(check_random_state(model.random_state).randint(2**31))
    with (
        Progress.for_estimator("Fitting", None, model.verbose) as progress,
        DaskTasks() if is_dask(data) else DiskTasks(progress.advance) as tasks,
    ):

        def over_partitions(work: Callable[..., Any], argument: Any) -> list[Any]:
            partitions = data.to_delayed() if is_dask(data) else _partitions_of(data)
            return [
                tasks.run(_on_pairs, work, own, text, label, number, argument) for number, own in enumerate(partitions)
            ]

        (survey,) = tasks.fetch(tasks.reduce(add_surveys, over_partitions(survey_of, seed) or [add_surveys()]))
        if not survey.n_documents:
            raise ValueError("The data holds no labelled row.")
        if survey.unlabelled_count:
            message = (
                f"{survey.unlabelled_count:,} of {survey.unlabelled_count + survey.n_documents:,} rows have a missing "
                "label and are left out. By default, pandas and Dask also read labels such as 'None' and 'NA' as "
                "missing. To keep those, read the file with keep_default_na=False."
            )
            warnings.warn(message, stacklevel=3)
        require_two_classes(len(survey.classes), model)
        growth = max(survey.n_characters / (sum(map(len, survey.texts)) or 1), 1)
        fit = FitInParts(model, survey.texts, survey.sample_labels(), survey.sizes(), survey.n_documents, growth)
        method = tasks.share(replace(fit.method, indicator_names=survey.indicator_names))
        vocabulary, blocks = _weigh(tasks, over_partitions(count_partition, method), method, fit.n_cells, seed)
        results = iter(tasks.fetch(vocabulary, *_solve(tasks, blocks, method, fit.method.column_ranges)))
        text_column = text if hasattr(data, "columns") and isinstance(text, str) else None
        weights = zip(results, results, strict=True)
        fit.finish(next(results), weights, survey.is_always_labelled, survey.fingerprints, text_column)
    return survey


def _partitions_of(batches: Callable[[], Iterable[Any]]) -> Iterator[Iterable[tuple[Any, Any]]]:
    return (zip(*batch, strict=True) for batch in labelled_batches(pairs_of_batches(batches())))


def _on_pairs(
    work: Callable[..., Any], partition: Any, text: str, label: str, partition_index: int, argument: Any
) -> Any:
    pairs = iter_pairs(partition, text, label, partition_index)
    if hasattr(partition, "columns"):
        rows = list(pairs)
        pairs = zip((row[0] for row in rows), parse_serialized_labels([row[1] for row in rows]), strict=True)
    return work(pairs, partition_index, argument)


def _weigh(tasks: Tasks, counted: list[Any], method: Any, n_cells: int, seed: int) -> tuple[Any, list[Any]]:
    """Return the vocabulary, and blocks that each hold documents from all over the corpus."""
    frequencies = [tasks.run(frequencies_of, own) for own in counted or [[]]]
    vocabulary = tasks.run(choose_vocabulary, tasks.reduce(add_frequencies, frequencies), method)
    del frequencies
    n_blocks = min(len(counted), max(2 * _MAX_STEPS, -(-n_cells // _BLOCK_CELLS)))
    n_shares = min(n_blocks, _MAX_SHARES)
    dealt: list[list[Any]] = [[] for _ in range(n_blocks)]
    # Handles are dropped as they are used, which frees their files.
    for number in range(len(counted)):
        for place, share in enumerate(
            tasks.run_split(n_shares, deal_rows, counted.pop(), vocabulary, n_shares, (seed, number))
        ):
            dealt[(number + place * n_blocks // n_shares) % n_blocks].append(share)
    return vocabulary, [tasks.run(stack_rows, *dealt.pop()) for _ in range(n_blocks)]


def _solve(tasks: Tasks, blocks: list[Any], method: Any, column_ranges: list[slice]) -> Iterator[Any]:
    """Yield the two SVMs' weights and then naive Bayes's, for one range of columns after the other."""
    totals = tasks.reduce(add_class_totals, [tasks.run(_totals, block, method) for block in blocks])
    for columns in column_ranges:
        yield _solve_svms(tasks, blocks, method, columns, tasks.run(Method.nbsvm_scales, method, totals, columns))
        yield tasks.run(Method.naive_bayes, method, totals, columns)


def _solve_svms(tasks: Tasks, blocks: list[Any], method: Any, columns: slice, scales: Any) -> Any:
    steps = [own.tolist() for own in np.array_split(np.arange(len(blocks)), min(len(blocks), _MAX_STEPS))]
    weights, duals, shuffler = None, [None] * len(blocks), np.random.default_rng(0)
    for _ in range(_N_PASSES):
        for step in shuffler.permutation(len(steps)):
            shares = []
            for number in steps[step]:
                state = columns, scales, weights, duals[number], len(steps[step])
                share, duals[number] = tasks.run_split(2, _improve, blocks[number], method, *state)
                shares.append(share)
            weights = tasks.reduce(_add, shares)
    return weights


def _add(first: Any, second: Any = 0, *others: Any) -> Any:
    return reduce(iadd, others, first + second)


def _labels(rows: Rows, method: Method) -> Any:
    try:
        return encode_rows(rows.y, method.target.classes, method.target.multilabel, method.indicator_names)
    except KeyError as error:
        raise ValueError(f"The label {error} was not in the data when it was first read. It must not change.") from None


def _totals(rows: Rows, method: Method) -> Any:
    return class_totals(rows.X, _labels(rows, method))


def _improve(rows: Rows, method: Method, *state: Any) -> Any:
    return method.improve(rows.X, _labels(rows, method), *state)
