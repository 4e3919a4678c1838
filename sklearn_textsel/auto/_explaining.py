"""Split one text's logit into the parts that its terms and its vector gave."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.pipeline import Pipeline

from ._column_counter import ANY_COLUMN, ColumnCounter
from ._judging import Judged

if TYPE_CHECKING:
    import pandas as pd

_ENCODER_ROW = "(encoder)"


def explanation(
    judged: Judged, pipeline: Pipeline, classes: list[Any], label: Any, n: int | None, has_encoder: bool
) -> "pd.DataFrame":
    """Return the table of :meth:`TextClassifier.explain` for one judged text."""
    import pandas as pd

    (weighted, blended, is_encoded), model, counter = judged, pipeline[-1], pipeline["count"]
    if label is not None and label not in classes:
        raise ValueError(f"There is no class {label!r}. The classes are {classes}.")
    place = int(model.decide(blended.logits)[1].argmax()) if label is None else classes.index(label)
    problem, sign = (place, 1) if len(model.coef_) > 1 else (0, 2 * place - 1)

    columns = (
        {"column": counter.column_names()[weighted.indices].tolist()} if isinstance(counter, ColumnCounter) else {}
    )
    columns["term"], columns["weight"] = counter.terms_.take(weighted.indices).tolist(), weighted.data.tolist()
    parts = model.contributions(weighted, problem) * blended.term_factors[0, problem]
    if has_encoder:
        own = {"column": ANY_COLUMN, "term": _ENCODER_ROW, "weight": float(is_encoded[0])}
        columns = {name: [*values, own[name]] for name, values in columns.items()}
        parts = np.append(parts, blended.encoder_parts[0, problem])
    terms = pd.DataFrame({"class": [classes[place]] * len(parts), **columns, "contribution": sign * parts})
    terms = terms.iloc[np.argsort(-sign * parts, kind="stable")[:n]].reset_index(drop=True)
    terms.attrs["intercept"] = sign * float(blended.logits[0, problem] - parts.sum())
    return terms
