"""Give the cells of a file, which are all text, to a model that was fitted on named columns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.pipeline import Pipeline

from ..corpus import cell_text, key_of

if TYPE_CHECKING:
    import pandas as pd


def _first_step(model: Any) -> Any:
    return _first_step(model[0]) if isinstance(model, Pipeline) else model


def needed_columns(model: Any) -> dict[str, Any]:
    """Return the columns that `model` reads, each with the step that gets it, or None if the step takes it as text."""
    first = _first_step(model)
    names = np.asarray(getattr(first, "feature_names_in_", ()), object)
    if not hasattr(first, "transformers_"):
        return dict.fromkeys(names)
    steps: dict[str, Any] = {}
    for _, step, chosen in first.transformers_ if len(names) else ():
        if isinstance(chosen, slice) and str in (type(chosen.start), type(chosen.stop)):
            places = {name: place for place, name in enumerate(names)}
            chosen = slice(places.get(chosen.start), places.get(chosen.stop, len(names)) + 1)
        # A ColumnTransformer hands one column on alone only to a step such as a vectorizer.
        is_alone, own = (
            isinstance(chosen, str | int),
            np.atleast_1d(names[chosen] if isinstance(chosen, slice) else chosen),
        )
        if step != "drop" and len(own):
            steps |= dict.fromkeys(own.tolist() if own.dtype.kind in "OU" else names[own], None if is_alone else step)
    return {name: steps[name] for name in names if name in steps}


def get_model_columns(model: Any) -> list[str]:
    """Return the names of the columns that `model` reads. There are none if it is unfitted or reads plain texts."""
    return list(needed_columns(getattr(model, "best_estimator_", model)))


def typed_table(columns: Sequence[Sequence[str]], steps: dict[str, Any]) -> "pd.DataFrame":
    """Return a DataFrame in which each column has the kind of values that its step in `steps` was fitted on."""
    import pandas as pd

    return pd.DataFrame(
        {name: _typed(name, cells, step) for (name, step), cells in zip(steps.items(), columns, strict=True)}
    )


def _typed(name: str, cells: Sequence[str], step: Any) -> "pd.Series":
    import pandas as pd

    if step is None:
        return pd.Series(cells, dtype=object)
    parts = [part for _, part in getattr(step, "steps", [("", step)])]
    names = list(getattr(parts[0], "feature_names_in_", ()))
    for part in parts:
        if name in names and len(getattr(part, "categories_", ())) == len(names):
            categories = part.categories_[names.index(name)]
            if categories.dtype.kind not in "iuf":
                known = {key_of(value): value for value in categories} | {
                    cell_text(value): value for value in categories
                }
                return pd.Series(
                    [known.get(cell, known.get(key_of(cell), cell or np.nan)) for cell in cells], dtype=object
                )
    with suppress(ValueError):
        return pd.to_numeric(pd.Series([cell.strip() or np.nan for cell in cells], dtype=object))
    return pd.Series(cells, dtype=object)
