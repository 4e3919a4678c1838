"""The forms of texts that TextClassifier takes."""

from typing import Any

from ..text import as_rows


def missing_as_empty(texts: Any) -> Any:
    """Return a pandas object, with the index of `texts` if it has one, in which a missing value is an empty text."""
    import pandas as pd

    cells = texts if isinstance(texts, pd.Series | pd.DataFrame) else pd.Series(as_rows(texts), dtype=object)
    return cells.astype(object).where(cells.notna(), "")
