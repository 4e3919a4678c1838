"""Reading files: speed against pandas, and memory at the size limit of a sheet."""

import csv
import tempfile
import warnings
from pathlib import Path

import pandas as pd
import xlsxwriter

from sklearn_textsel import load_corpus
from sklearn_textsel.corpus.workbooks import MAX_SHEET_CELLS

from .harness import main, peak_megabytes, read, row, seconds, table


def parse_only(path):
    with open(path, encoding="utf-8", newline="") as file:
        for _ in csv.reader(file, strict=True):
            pass


def as_lists(frame):
    return [column.tolist() for _, column in frame.items()]


def speed(data):
    table("file", "rows", "ours, ms", "pandas, ms", "speed-up", "`csv.reader` alone, ms")
    with tempfile.TemporaryDirectory() as folder:
        for corpus, copies, suffix in [
            *((corpus, 1, "csv") for corpus in ("titles", "requests", "skewed")),
            ("titles", 10, "csv"),
            ("titles", 1, "jsonl"),
            ("titles", 1, "xlsx"),
        ]:
            texts, labels = read(data, corpus)
            frame = pd.DataFrame(
                {"text": [text + "." * copy for copy in range(copies) for text in texts], "label": labels * copies}
            )
            path = Path(folder, f"{corpus}.{suffix}")
            write, peer = {
                "csv": (lambda: frame.to_csv(path, index=False), lambda: pd.read_csv(path)),
                "jsonl": (
                    lambda: frame.to_json(path, orient="records", lines=True, force_ascii=False),
                    lambda: pd.read_json(path, lines=True),
                ),
                "xlsx": (lambda: frame.to_excel(path, index=False), lambda: pd.read_excel(path, engine="calamine")),
            }[suffix]
            write()
            jobs = [
                lambda: load_corpus(path),
                lambda: as_lists(peer()),
                *[lambda: parse_only(path)] * (suffix == "csv"),
            ]
            mine, theirs, *floor = seconds(*jobs, repeats=15)
            shown = f"{1000 * mine:.0f}", f"{1000 * theirs:.0f}", f"{theirs / mine:.1f}x"
            row(f"`{path.name}`", f"{len(frame):,}", *shown, "".join(f"{1000 * time:.0f}" for time in floor))


def sheet_at_the_limit(data):
    table("a nearly empty sheet", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for n_columns in (16, 16_384):
            with xlsxwriter.Workbook(path := Path(folder, "far.xlsx")) as book:
                sheet = book.add_worksheet()
                for number, cells in enumerate([("text", "label"), *[("房间干净", "酒店"), ("苹果很甜", "水果")] * 2]):
                    sheet.write_row(number, 0, cells)
                sheet.write(MAX_SHEET_CELLS // n_columns - 1, n_columns - 1, "x")
            code, peaks = f"import sklearn_textsel; sklearn_textsel.load_corpus({str(path)!r})", []
            (time,) = seconds(lambda: peaks.append(peak_megabytes(code)), repeats=1)
            row(f"{MAX_SHEET_CELLS // n_columns:,} rows by {n_columns:,} columns", f"{time:.1f}", f"{peaks[0]:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(speed, sheet_at_the_limit)
