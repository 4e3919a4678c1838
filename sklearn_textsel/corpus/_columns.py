"""Find the text and label columns of a table, or raise an error that names the parameter to pass."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import NamedTuple

from ._header import is_coded, size_of
from ._label_cells import INDICATOR_VALUES
from ._names import FASTTEXT_PREFIX, ID_NAMES, LABEL_NAMES, TEXT_NAMES, TITLE_NAMES, has_part
from ._table import Columns, ReadOptions, Table, key_of, names_in

# Label Studio's JSON export nests under "data" the columns that its CSV export and its input have at the top level.
_TASK_DATA_PREFIX = "data."
LABEL_SOURCE_ADVICE = "If each file or sheet holds one class, pass label_source='file' or label_source='sheet'."


class ColumnIndices(NamedTuple):
    """The text and label columns. `is_label_inferred` if the label column was chosen by its values alone."""

    text: list[int]
    label: list[int]
    is_label_inferred: bool = False


def _list_columns(table: Table) -> str:
    return ", ".join(f"{name!r:.42}" for name in table.columns[:60]) + ", ..." * (len(table.columns) > 60)


def _ask(table: Table, problem: str, option: str) -> ValueError:
    return ValueError(f"{table.name} {problem}. Choose with {option}= from its columns: {_list_columns(table)}.")


def _match_name(table: Table, name: str) -> list[int]:
    """Return the columns with exactly this name, or else with this name in any case."""
    for normalize in (str, key_of, lambda column: key_of(column).removeprefix(_TASK_DATA_PREFIX)):
        if matches := [index for index, column in enumerate(table.columns) if normalize(column) == normalize(name)]:
            return matches
    return []


def _named(table: Table, columns: Columns, option: str) -> list[int]:
    """Find columns by name, in any case, or by number from 1."""
    found = []
    for name in names_in(columns):
        matches = _match_name(table, name)
        if not matches and name.isdecimal() and 1 <= int(name) <= len(table.columns):
            matches = [int(name) - 1]
        if len(matches) != 1:
            problem = (
                f"has {len(matches)} columns named {name!r}, so give its number"
                if matches
                else f"has no column {name!r}"
            )
            raise _ask(table, problem, option)
        found += matches
    return found


def are_real_names(names: Sequence[str]) -> bool:
    """Return whether `names` come from a header, and not from column numbers or from fastText's format."""
    return not all(name.isdecimal() or name == FASTTEXT_PREFIX for name in names)


def _find_bound_columns(table: Table, options: ReadOptions, option: str) -> list[int]:
    """Find the columns of the model or of the first file. Return none if `table` is to be read by inference."""
    names = options.model_text if option == "text" else options.model_label
    has_real_names = are_real_names(names) and FASTTEXT_PREFIX not in options.model_label
    if not (names and table.headings):
        return []
    if (has_real_names and table.has_names) or (
        (options.binds_numbers or len(names) > 1) and not has_real_names and set(names) <= set(table.columns)
    ):
        if missing := [name for name in names if not _match_name(table, name)]:
            raise _build_missing_error(table, f"has no column {missing[0]!r}", names, options, option)
        return _named(table, names, option)
    needs_no_names = len(table.columns) == 1 or (table.default_text if option == "text" else table.default_label)
    is_number_missing = options.binds_numbers and options.first_file and not (has_real_names or table.has_names)
    if (len(names) > 1 or is_number_missing) and not needs_no_names:
        raise _build_missing_error(table, "does not name its columns as expected", names, options, option)
    return []


def _build_missing_error(
    table: Table, problem: str, names: Sequence[str], options: ReadOptions, option: str
) -> ValueError:
    expected = f"{option} from {', '.join(map(repr, names[:10]))}"
    if not options.first_file:
        return _ask(table, f"{problem}, and the model reads its {expected}", option)
    advice = " A file without labels goes after --unlabelled." if option == "label" else ""
    return ValueError(
        f"{table.name} {problem}, and {options.first_file} gives its {expected}. "
        f"Every file needs those columns, so rename one of: {_list_columns(table)}.{advice}"
    )


def _get_field_name(table: Table, index: int) -> str:
    """Return the normalized name of a column, or the last component of a nested field's name."""
    key = key_of(table.headings[index])
    return key.rpartition(".")[2] if index in table.derived_indices else key


def _list_candidates(table: Table, taken: list[int]) -> list[int]:
    """Return the indices of the columns that inference may still choose."""
    excluded = table.ignored_indices.union(taken)
    return [index for index in range(len(table.headings)) if index not in excluded]


def _familiar(table: Table, names: frozenset[str], taken: list[int], option: str) -> list[int]:
    indices = _list_candidates(table, taken)
    found = [index for index in indices if _get_field_name(table, index) in names]
    found = [index for index in found if key_of(table.headings[index]) in names] or found
    if len(found) > 1:
        raise _ask(table, f"has several columns that could be the {option}", option)
    return found


def _others(table: Table, taken: list[int]) -> list[int]:
    indices = _list_candidates(table, taken)
    return [index for index in indices if _get_field_name(table, index) not in ID_NAMES and table.values(index)]


def _wordy(table: Table, columns: list[int]) -> list[int]:
    """Leave out the columns of numbers, dates and ids."""
    return [column for column in columns if not is_coded(table.values(column))]


def _length(table: Table, column: int) -> float:
    return mean(map(len, table.values(column) or [""]))


def _familiar_text(table: Table, taken: list[int]) -> list[int]:
    """Find the text by its name, unless another column has prose that would be left out."""
    found = _familiar(table, TEXT_NAMES, taken, "text")
    for other in _wordy(table, _others(table, taken + found)) if found else ():
        key, is_title = key_of(table.columns[other]), key_of(table.columns[found[0]]) in TITLE_NAMES
        is_prose = is_title and mean(map(size_of, table.values(other))) > max(
            2, mean(map(size_of, table.values(found[0]) or [""]))
        )
        if (is_prose or has_part(key, TEXT_NAMES, last_only=True)) and not has_part(key, LABEL_NAMES):
            names = f"{table.columns[found[0]]!r} and {table.columns[other]!r}"
            raise _ask(table, f"has text under both {names}. Name one, or both to join them", "text")
    return found


def find_columns(table: Table, options: ReadOptions) -> ColumnIndices:
    """Return the text columns and, if labels are read from columns, the label columns."""
    try:
        columns = _find_columns(table, options)
    except ValueError:
        # Numbers say less than names, because a new file often has other columns. So they are the last resort.
        if options.binds_numbers or are_real_names(options.model_text) or set(options.model_text) - set(table.columns):
            raise
        columns = _find_columns(table, replace(options, binds_numbers=True))
    is_label_named = options.label is not None or options.model_label
    for index in columns.text + (columns.label if is_label_named else []):
        if partition := table.missing_partitions.get(index):
            raise ValueError(f"{partition} has no column {table.columns[index]!r}, which other partitions have.")
    return columns


def _find_columns(table: Table, options: ReadOptions) -> ColumnIndices:
    texts = _named(table, options.text, "text") or _find_bound_columns(table, options, "text")
    if not options.labelled or table.source_label is not None:
        texts = texts or table.default_text or _familiar_text(table, table.default_label)
        texts = texts or ([0] if len(table.columns) <= 1 else [])
        return ColumnIndices(texts or _infer_unlabelled_text(table), [])
    labels = _named(table, options.label, "label") or _find_bound_columns(table, options, "label")
    texts = texts or [index for index in table.default_text if index not in labels]
    labels = labels or [index for index in table.default_label if index not in texts]
    if set(texts) & set(labels):
        raise ValueError(f"{table.name}: a column cannot be both text and label, or the model would read the answer.")
    return _infer_columns(table, texts, labels)


def _infer_unlabelled_text(table: Table) -> list[int]:
    candidates = _wordy(table, _others(table, table.default_label))
    candidates = [index for index in candidates if _get_field_name(table, index) not in LABEL_NAMES]
    return candidates if len(candidates) == 1 else _infer_columns(table, [], table.default_label).text


def _infer_columns(table: Table, texts: list[int], labels: list[int]) -> ColumnIndices:
    is_chosen = bool(texts or labels)
    labels = labels or _familiar(table, LABEL_NAMES, texts, "label")
    texts = texts or _familiar_text(table, labels)
    others = [] if texts and labels else _others(table, texts + labels)
    if not texts and not labels and len(others) == 2:
        # Labels are shorter than texts, and repeat.
        short, long = sorted(others, key=partial(_length, table))
        if len(set(table.values(short))) <= len(set(table.values(long))) and _wordy(table, [long]):
            return ColumnIndices([long], [short], True)
    if not texts:
        texts = _wordy(table, others)
        if len(texts) != 1:
            raise _ask(table, "does not say which column is the text", "text")
        others.remove(texts[0])
    if labels:
        return ColumnIndices(texts, labels)
    are_flags = all(value.lower() in INDICATOR_VALUES for column in others for value in table.values(column))
    # A column of longer values that seldom repeat is another text, and one of distinct codes holds ids.
    values = table.values(others[0]) if len(others) == 1 else []
    is_doubtful = values and not is_chosen and 1 < len(values) == len(set(values))
    is_doubtful = is_doubtful and (len(values) >= 20 or _length(table, others[0]) > 1.5 * _length(table, texts[0]) + 2)
    if not others or is_doubtful or (len(others) > 1 and not are_flags):
        error = _ask(table, "does not say which column is the label" if others else "has no label column", "label")
        raise ValueError(f"{error} {LABEL_SOURCE_ADVICE}")
    return ColumnIndices(texts, others, True)


def find_existing_label_columns(table: Table, names: Sequence[str]) -> list[int]:
    """Find a model's label columns `names` in a file that need not have them. If only some are there, raise."""
    if not (table.has_names and (are_real_names(names) or len(names) > 1)):
        return table.default_label or _familiar(table, LABEL_NAMES, [], "label")
    return _named(table, names, "label") if any(_match_name(table, name) for name in names) else []
