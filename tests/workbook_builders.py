"""Build workbooks and archives in memory. A sheet is a dict from a row index to its cells."""

import io
import struct
import zipfile
from pathlib import Path
from re import sub
from typing import NamedTuple

import xlsxwriter
import xlwt


class Number(NamedTuple):
    """A numeric cell, displayed with `decimal_count` decimals."""

    value: float
    decimal_count: int

    @property
    def format_code(self):
        return "0." + "0" * self.decimal_count


def iter_cells(rows):
    for row_index, row in rows.items():
        yield from ((row_index, column_index, cell) for column_index, cell in enumerate(row) if cell is not None)


def build_zip(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def replace_in_zip(content, pattern, replacement):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return build_zip({name: sub(pattern, replacement, archive.read(name)) for name in archive.namelist()})


def build_xlsx(*sheets, titles=()):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for index, rows in enumerate(sheets):
            sheet = book.add_worksheet(*titles[index : index + 1])
            for row_index, column_index, cell in iter_cells(rows):
                if isinstance(cell, Number):
                    sheet.write(row_index, column_index, cell.value, book.add_format({"num_format": cell.format_code}))
                else:
                    sheet.write(row_index, column_index, cell)
    return content.getvalue()


def build_xls(*sheets):
    book = xlwt.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.add_sheet(f"Sheet{index + 1}")
        for row_index, column_index, cell in iter_cells(rows):
            if isinstance(cell, Number):
                sheet.write(row_index, column_index, cell.value, xlwt.easyxf(num_format_str=cell.format_code))
            else:
                sheet.write(row_index, column_index, cell)
    book.save(content := io.BytesIO())
    return content.getvalue()


def build_ods(*sheets):
    def build_cell(cell):
        if isinstance(cell, Number):
            attributes, text = f'"float" office:value="{cell.value}"', f"{cell.value:.{cell.decimal_count}f}"
        else:
            attributes, text = '"string"', cell
        filled = f"<table:table-cell office:value-type={attributes}><text:p>{text}</text:p></table:table-cell>"
        return "<table:table-cell/>" if cell is None else filled

    xml = ""
    for index, rows in enumerate(sheets):
        xml, next_index = f'{xml}<table:table table:name="Sheet{index + 1}">', 0
        for row_index, row in rows.items():
            if gap := row_index - next_index:
                xml += f'<table:table-row table:number-rows-repeated="{gap}"><table:table-cell/></table:table-row>'
            xml, next_index = f"{xml}<table:table-row>{''.join(map(build_cell, row))}</table:table-row>", row_index + 1
        xml += "</table:table>"
    template = (Path(__file__).parent / "sheets/reviews.ods").read_bytes()
    return replace_in_zip(template, rb"(?s)<table:table .*</table:table>", xml.encode())


def build_xlsb(rows):
    """Write the few records that a reader needs. No library writes this format."""

    def build_record(record_type, body=b""):
        type_bytes = [record_type] if record_type < 128 else [record_type & 127 | 128, record_type >> 7]
        return bytes([*type_bytes, len(body)]) + body

    def encode_string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = build_record(0x81) + build_record(0x94, struct.pack("<4I", 0, len(rows) - 1, 0, 1)) + build_record(0x91)
    for row_index, row in rows.items():
        sheet += build_record(0, struct.pack("<I", row_index) + bytes(13))
        for _, column_index, cell in iter_cells({row_index: row}):
            if isinstance(cell, Number):
                sheet += build_record(5, struct.pack("<2Id", column_index, cell.decimal_count, cell.value))
            else:
                sheet += build_record(6, struct.pack("<2I", column_index, 0) + encode_string(cell))
    # The style index equals the number of decimals, and each style has another built-in number format.
    formats = b"".join(build_record(47, struct.pack("<2H", 0, format_id) + bytes(12)) for format_id in range(3))
    sheet_list = build_record(0x9C, struct.pack("<2I", 0, 1) + encode_string("rId1") + encode_string("Sheet1"))
    relationship = '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>'
    return build_zip(
        {
            "xl/workbook.bin": sheet_list + build_record(0x90) + build_record(0x84),
            "xl/worksheets/sheet1.bin": sheet + build_record(0x92) + build_record(0x82),
            "xl/styles.bin": build_record(617, struct.pack("<I", 3)) + formats + build_record(618),
            "xl/_rels/workbook.bin.rels": f"<Relationships>{relationship}</Relationships>",
        }
    )
