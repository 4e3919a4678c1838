"""Write rows to a workbook."""

import datetime
import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, BinaryIO, NamedTuple

from ._review import REVIEW_LABEL_SEPARATOR
from ._table import cell_text

# Excel's limits. It counts a cell's length in UTF-16 units, and keeps 15 digits of a number.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH, _MAX_WHOLE_NUMBER = 1_048_576, 16_384, 32_767, 10**15
_TIME_FORMATS = {datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss"}
_CLASS_SHEET = "classes"


class LabelForm(NamedTuple):
    """The columns of a review file. The column after the labels has the tokens, and is hidden."""

    text_indices: range
    label_indices: range
    classes: Sequence[str]
    row_count: int
    column_count: int


class _DetachableStream:
    """Forwards to a stream until it is detached. After a failed write, zipfile writes again when it is collected."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def detach(self) -> None:
        self._stream = io.BytesIO()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def write_workbook(
    stream: BinaryIO, name: str, label_form: LabelForm | None
) -> Iterator[Callable[[list[str], list[list[Any]]], None]]:
    """Yield a function that adds rows to one sheet. A string is never taken for a formula, a link or a number."""
    import xlsxwriter

    def write(names: list[str], rows: list[list[Any]]) -> None:
        for cells in rows:
            if (row := next(row_numbers)) >= MAX_ROWS or len(cells) > MAX_COLUMNS:
                raise ValueError(
                    f"{name} would have more than Excel's {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. Write CSV."
                )
            for column, value in enumerate(cells):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif isinstance(value, int | float) and abs(value) < _MAX_WHOLE_NUMBER:
                    sheet.write_number(row, column, value)
                elif (
                    type(value) in formats
                    and not getattr(value, "tzinfo", None)
                    and getattr(value, "year", 1901) > 1900
                ):
                    sheet.write_datetime(row, column, value, formats[type(value)])
                elif text := cell_text(value):
                    write_text(row, column, text.encode("utf-8", "backslashreplace").decode(), names[column])

    def write_text(row: int, column: int, text: str, column_name: str) -> None:
        if len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
            raise ValueError(
                f"{name}, row {row + 1} would have {len(text):,} characters under {column_name!r:.40}, and a cell in "
                f"Excel holds {MAX_CELL_LENGTH:,}. Write CSV, JSON Lines or Parquet."
            )
        _write_string(sheet, row, column, text)

    with tempfile.TemporaryDirectory() as temporary_directory:
        options = {"constant_memory": True, "tmpdir": temporary_directory, "use_zip64": True}
        book = xlsxwriter.Workbook(output := _DetachableStream(stream), options)
        sheet, row_numbers = book.add_worksheet(), count()
        formats = {kind: book.add_format({"num_format": shown}) for kind, shown in _TIME_FORMATS.items()}
        try:
            if label_form:
                _add_label_form(book, sheet, label_form)
            yield write
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            output.detach()
            for worksheet in book.worksheets():
                with suppress(OSError):
                    worksheet.row_data_fh.close()


def _add_label_form(book: Any, sheet: Any, form: LabelForm) -> None:
    """Set the column formats, and add a drop-down list that also accepts any other value."""
    first, last = form.label_indices[0], form.label_indices[-1]
    is_flags = len(form.label_indices) > 1
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    # The text format keeps a label such as 01 or 1.10 as it is typed.
    editable = book.add_format({"num_format": "General" if is_flags else "@", "valign": "top"})
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.set_column(form.text_indices[0], form.text_indices[-1], 80 // len(form.text_indices) + 10, wrapped)
    sheet.set_column(first, last, 10 if is_flags else 22, editable)
    sheet.set_column(last + 1, last + 1, None, None, {"hidden": True})
    if last + 2 < form.column_count:
        sheet.set_column(last + 2, form.column_count - 1, 18)
    sheet.freeze_panes(1, 0)
    if is_flags:
        source: Any = [1, 0]
        prompt = "Type 1 for each class that applies, or a 0 if none does."
    else:
        # A list in the rule itself is limited to 255 characters, and cannot hold a comma.
        class_sheet = book.add_worksheet(_CLASS_SHEET)
        class_sheet.hide()
        for row_index, class_name in enumerate(form.classes):
            _write_string(class_sheet, row_index, 0, class_name)
        source = f"={_CLASS_SHEET}!$A$1:$A${len(form.classes)}"
        prompt = f"Choose a class, or type a new one. Separate several with {REVIEW_LABEL_SEPARATOR}."
    rule = {"validate": "list", "source": source, "show_error": False, "input_message": prompt}
    sheet.data_validation(1, first, max(1, form.row_count), last, rule)


def _write_string(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, "<", "r", text[2:])  # XlsxWriter would take it for its own XML.
    else:
        sheet.write_string(row, column, text)
