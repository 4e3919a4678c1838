"""Read the sheets of a workbook of any format, within the size limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from ...utils import MAX_UNPACKED_BYTES
from ._base import MAX_SHEET_CELLS, Sheet, Workbook
from ._ods import OdsWorkbook
from ._xls import XlsWorkbook
from ._xlsb import XlsbWorkbook
from ._xlsx import XlsxWorkbook

__all__ = ["MAX_SHEET_CELLS", "Sheet", "Workbook", "load_workbook", "translate_workbook_errors"]

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"


@contextmanager
def translate_workbook_errors(name: str) -> Iterator[None]:
    """Raise a ValueError that names the file for each error of the workbook libraries."""
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, EOFError, ExpatError, LookupError, OSError, ParseError, zipfile.BadZipFile, zlib.error) as e:
        raise ValueError(f"{name} is not a workbook that can be read: {e}.") from None


def load_workbook(name: str, content: BinaryIO) -> Workbook:
    """Choose the reader by `content`, since exported workbooks often have the wrong extension."""
    if content.read(len(_OLE_MAGIC)) == _OLE_MAGIC:
        return XlsWorkbook(name, content)
    archive = zipfile.ZipFile(content)
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB, the limit. Save it as CSV.")
    member_names = set(map(str.lower, archive.namelist()))
    if "content.xml" in member_names:
        return OdsWorkbook(name, content)
    return (XlsbWorkbook if "xl/workbook.bin" in member_names else XlsxWorkbook)(name, content)
