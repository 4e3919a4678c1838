"""Check the labels of a whole file: raise on those that could be read in two ways, and warn of likely mistakes."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..targets import MAX_CLASS_COUNT, get_row_classes
from ._columns import LABEL_SOURCE_ADVICE
from ._table import ReadOptions, SourceLocation, Table, key_of

_MAX_NAMED = 10
_MAX_JOINED_LENGTH = 200
# These characters make lists. A slash or a number sign more often makes the path of one class in a taxonomy.
_LIST_SEPARATORS = ",，;；|、"


def count_classes(counts: Mapping[Any, int]) -> Counter[str]:
    """Return the number of rows of each class, from the number of rows of each label or tuple of labels."""
    class_counts: Counter[str] = Counter()
    for label, count in counts.items():
        for name in get_row_classes(label):
            class_counts[name] += count
    return class_counts


def check_class_count(table: Table, label_columns: Sequence[str], class_count: int) -> None:
    """Raise if the label columns have more than `MAX_CLASS_COUNT` classes."""
    if class_count > MAX_CLASS_COUNT:
        raise ValueError(
            f"{table.name} has over {MAX_CLASS_COUNT:,} classes, the limit, in the label column "
            f"{first_of(list(map(repr, label_columns)))}. If that column holds ids or texts, choose another with "
            "label=. If a cell holds several labels, pass label_separator=."
        )


def check_inferred_column(table: Table, label_columns: Sequence[str], class_counts: Counter[str]) -> None:
    """Raise if the values of a label column that no name identified are mostly unique, as texts and keywords are."""
    unique_values = [name for name, count in class_counts.items() if count == 1]
    if len(unique_values) > class_counts.total() / 3 + 4:
        raise ValueError(
            f"{table.name}: column {label_columns[0]!r} was inferred to be the label, but {len(unique_values):,} of "
            f"its {class_counts.total():,} values occur only once, such as {unique_values[0]!r:.40}. Pass separator= "
            f"if the columns are split wrongly, or name the label column with label=. {LABEL_SOURCE_ADVICE}"
        )


def warn_of_label_mistakes(
    table: Table,
    counts: Counter[Any],
    locations: Mapping[Any, SourceLocation],
    options: ReadOptions,
    known: Sequence[str],
) -> None:
    """Warn of labels that are probably mistakes. The `known` classes have documents in another file."""
    sizes = count_classes(counts)
    rows = {name: locations[label] for label in counts for name in get_row_classes(label)}
    classes = sorted(sizes)
    doubts = []
    signs = [
        name
        for name in classes
        if not any(unicodedata.category(c)[0] in "LN" or unicodedata.category(c) == "So" for c in name)
    ]
    if signs and len(signs) < len(classes) and options.none_label is None:
        question = (
            f"the label {signs[0]!r} ({table.unit} {rows[signs[0]]}) has no letter, digit or emoji. "
            f"Pass none_label={signs[0]!r} if it means no label, or none_label='' if it is a class."
        )
        if options.label_separator:
            raise ValueError(f"{table.name}: {question}")
        doubts.append(question)
    if counts[()]:
        doubts.append(
            f"{counts[()]:,} of {counts.total():,} rows have an empty set of labels, so they count as having no class. "
            "If they are not labelled yet, leave their label blank or null."
        )
    if single := [
        f"{name!r:.40} ({table.unit} {rows[name]})" for name in classes if sizes[name] == 1 and name not in known
    ]:
        doubts.append(f"these classes have only one document, and may be typing mistakes: {first_of(single)}.")
    variants: dict[str, list[str]] = {}
    for name in sorted({*classes, *known}):
        variants.setdefault(_plain_spelling(name), []).append(name)
    groups = [names for names in variants.values() if len(names) > 1 and not set(names) <= set(known)]
    if groups:
        pairs = first_of([" and ".join(f"{name!r:.40}" for name in names) for names in groups], "; ")
        doubts.append(f"these labels differ only in case, width or number format: {pairs}.")
    for doubt in doubts:
        warnings.warn(f"{table.name}: {doubt}", stacklevel=4)


def first_of(items: Sequence[Any], separator: str = ", ") -> str:
    """List the first items, and count the rest."""
    rest = f" and {len(items) - _MAX_NAMED:,} more" if len(items) > _MAX_NAMED else ""
    return separator.join(map(str, items[:_MAX_NAMED])) + rest


def check_joined_labels(table: Table, locations: Mapping[str, SourceLocation], known: Iterable[str]) -> None:
    """Raise if a label is other labels joined, since learning each combination as a class would be wrong."""
    classes = {*locations, *known}
    # For each separator and component, the indices at which the component occurs in the labels so far.
    seen_indices: dict[tuple[str, str], set[int]] = {}
    combinations = set()
    for label, location in locations.items():
        if len(label) > _MAX_JOINED_LENGTH or re.fullmatch(r"-?\d+\.\d+", label):
            continue
        for separator in dict.fromkeys(gap.strip() or gap for gap in re.findall(r"[\W_]+", label)):
            components = [component.strip() for component in label.split(separator)]
            # Two orders of the same components show it too, though no component occurs alone.
            is_reordered = components != components[::-1] and (separator, tuple(components[::-1])) in combinations
            is_joined = classes.issuperset(components) or (is_reordered and separator in f"/#{_LIST_SEPARATORS}")
            if separator in _LIST_SEPARATORS and all(components):
                is_joined = is_joined or _is_label_list(label, separator, components, classes, seen_indices)
            if is_joined:
                raise ValueError(
                    f"{table.locate(location)} has the label {label!r:.60}, which joins others. For several labels "
                    f"per text pass label_separator={separator!r}; to keep them whole, label_separator=''."
                )
            combinations.add((separator, tuple(components)))
            for index, component in enumerate(components):
                seen_indices.setdefault((separator, component), set()).add(index)


def _is_label_list(
    label: str, separator: str, components: list[str], classes: set[str], seen: dict[tuple[str, str], set[int]]
) -> bool:
    """Return whether a component is a class, recurs in another label, or is the parent of another component."""
    # Answers such as "Yes, always" and "Yes, often" are phrases that share a first word.
    is_phrase = separator == "," and len(components) == 2 and ", " in label
    for index, component in enumerate(components):
        other_indices = seen.get((separator, component), set()) - ({index} if is_phrase else set())
        is_parent = any(re.match(rf"{re.escape(component)}[#/>]", other) for other in components)
        if other_indices or is_parent or (component in classes and not (is_phrase and index == 0)):
            return True
    return False


def _plain_spelling(label: str) -> str:
    # "01" is a code of its own, but "1.0" and "1E+00" are what a spreadsheet makes of "1".
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+(\.0+|(\.\d+)?[eE]\+\d+)", label):
            return str(int(float(label)))
    return key_of(label)
