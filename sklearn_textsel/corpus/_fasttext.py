"""fastText's format: each line has its labels, with a prefix, and its text."""

import re

from ._names import FASTTEXT_PREFIX
from ._records import Lines
from ._table import Table

# doccano quotes a line as a CSV cell if it has a comma or a quotation mark.
FASTTEXT_LABEL = re.compile(rf'(?:(?<!\S)|^"(?!.*",)){FASTTEXT_PREFIX}\S')


def open_fasttext(lines: Lines, separator: str | None) -> Table:
    """A label ends at white space or at `separator`. A comma that ends it is not part of it."""
    end = rf"{re.escape(separator)}|" if separator else ""
    label = re.compile(rf"(?<![^\s,]){FASTTEXT_PREFIX}(\S+?)(?:{end},?(?=\s|$|{FASTTEXT_PREFIX}))")

    def parse_line(line: str) -> list[str]:
        if line.startswith(f'"{FASTTEXT_PREFIX}'):
            line = line[1:].removesuffix('"').replace('""', '"')
        return [label.sub("", line).partition(" __comment__")[0].strip(), " ".join(label.findall(line))]

    batches = ((numbers, list(map(parse_line, block))) for numbers, block in lines.blocks())
    table = Table(lines.file.name, ["text", FASTTEXT_PREFIX], batches, details=["fastText"], file=lines.file)
    table.has_names, table.default_text, table.default_label = False, [0], [1]
    return table
