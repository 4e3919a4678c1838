"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from typing import Any

from ._names import LABEL_NAMES, TEXT_NAMES
from ._records import Lines
from ._table import SAMPLE_ROWS, SourceLocation, Table, in_row_batches, key_of

_KEYWORD = re.compile(r"\s*(@\w+)\s+")
_DATE_TYPE = re.compile(r"""^(@attribute (?:'[^']*'|"[^"]*"|\S+))\s+date\b.*""", re.IGNORECASE)


def open_arff(lines: Lines) -> Table:
    """Open a dense or sparse ARFF file. A missing value, ``?``, is a blank cell."""
    import arff

    name, line_number = lines.file.name, 0

    def iter_lines() -> Iterator[str]:
        nonlocal line_number
        for line_numbers, block in lines.blocks():
            for line_number, line in zip(line_numbers, block, strict=True):  # noqa: B007
                # liac-arff accepts neither a tab after a keyword nor the date type.
                is_declaration = line.lstrip().startswith("@")
                yield _DATE_TYPE.sub(r"\1 string", _KEYWORD.sub(r"\1 ", line, 1)) if is_declaration else line

    attributes: list[tuple[str, Any]] = []

    def iter_rows() -> Iterator[tuple[SourceLocation, list[Any]]]:
        try:
            content = arff.load(iter_lines(), return_type=arff.DENSE_GEN)
            attributes.extend(content["attributes"])
            headings.extend(heading for heading, _ in attributes)
            for row in content["data"]:
                yield line_number, row
        except (arff.ArffException, ValueError) as error:
            # The messages of liac-arff's own exceptions fail to format if the data has a percent sign.
            cause = type(error).__name__ if isinstance(error, arff.ArffException) else str(error)
            if cause.startswith(name):
                raise
            raise ValueError(f"{name}, line {line_number} is not valid ARFF: {cause:.200}.") from None

    headings: list[str] = []
    table = Table(name, headings, in_row_batches(iter_rows(), SAMPLE_ROWS), details=["ARFF"], file=lines.file)
    string_indices = [index for index, (_, data_type) in enumerate(attributes) if data_type == "STRING"]
    nominal_indices = [index for index, (_, data_type) in enumerate(attributes) if isinstance(data_type, list)]
    if len(string_indices) == 1 and TEXT_NAMES.isdisjoint(map(key_of, headings)):
        table.default_text = string_indices
    if len(nominal_indices) == 1 and LABEL_NAMES.isdisjoint(map(key_of, headings)):
        table.default_label = nominal_indices
    return table
