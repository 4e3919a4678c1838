"""Files to rows, and rows to files."""

from ._columns import names_in, text_columns
from ._corpus import load_corpus, open_labelled
from ._documents import LabelledRows, fitted_cells, text_of
from ._formats import open_table
from ._table import Table, cell_text

__all__ = [
    "LabelledRows",
    "Table",
    "cell_text",
    "fitted_cells",
    "load_corpus",
    "names_in",
    "open_labelled",
    "open_table",
    "text_columns",
    "text_of",
]
