"""An input past a limit is refused before its memory is allocated. Each case runs under a cap on memory and time."""

import gzip
import io
import os
import resource
import subprocess
import sys
import zipfile

import pytest
from workbook_builders import build_ods, build_xls, build_xlsb, build_xlsx, replace_in_zip

MAX_ADDRESS_SPACE_BYTES, TIMEOUT_SECONDS = 2 << 30, 120
HEADER = {0: ["text", "label"], 1: ["甲", "x"]}
FAR_CELL = HEADER | {1_000_003: [*[None] * 90, "x"]}
NEARLY_FULL_SHEET = HEADER | {60_000: [*[None] * 250, "x"]}


def build_gzip(prefix, unit, byte_count):
    """Concatenated gzip members are one file, so only 16 MB is compressed."""
    block = unit * ((1 << 24) // len(unit))
    return gzip.compress(prefix) + gzip.compress(block) * (byte_count // len(block))


def build_oversized_zip(member_name):
    """The central directory declares the sizes, and zipfile reads no more than those."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for index in range(3):
            archive.writestr(f"{index}/{member_name}", "x")
            archive.infolist()[-1].file_size = 2_000_000_000
    return content.getvalue()


CASES = {
    "far.xlsx": (lambda: build_xlsx(FAR_CELL), "reaches cell CM1000004"),
    "far.ods": (lambda: build_ods(FAR_CELL), "reaches cell CM1000004"),
    "far.xlsb": (lambda: build_xlsb(FAR_CELL), "reaches cell CM1000004"),
    "ods-named.xls": (lambda: build_ods(FAR_CELL), "reaches cell CM1000004"),
    "unreferenced.xlsx": (
        lambda: replace_in_zip(build_xlsx(FAR_CELL), rb'<c r="CM1000004"', b"<c/>" * 90 + b"<c"),
        "reaches cell CM1000004",
    ),
    "many-sheets.xls": (lambda: build_xls(*[NEARLY_FULL_SHEET] * 40), "together exceed the limit"),
    "many-sheets.ods": (lambda: build_ods(*[NEARLY_FULL_SHEET] * 40), "together exceed the limit"),
    "many-sheets.xlsx": (lambda: build_xlsx(*[NEARLY_FULL_SHEET] * 40), "together exceed the limit"),
    "spaces.ods": (lambda: build_ods({0: ['<text:s text:c="2000000000"/>']}), "expand to over"),
    "unpacked.xlsx": (lambda: build_oversized_zip("sheet.xml"), "unpacks to over 4 GB"),
    "unpacked.zip": (lambda: build_oversized_zip("a.txt"), "unpacks to over 4 GB"),
    "line.csv.gz": (lambda: build_gzip(b"text,label\n", b"a", 3_300_000_000), "unpacks to over"),
    "shorter-line.csv.gz": (lambda: build_gzip(b"text,label\n", b"a", 700_000_000), "line of over 512 MB"),
    "rows.csv.gz": (lambda: build_gzip(b"text,label\n", b"a,b\n", 3_300_000_000), "unpacks to over"),
    "book.xlsx.gz": (lambda: build_gzip(b"PK", b"\0", 3_300_000_000), "unpacks to over"),
    "blank.csv.gz": (lambda: build_gzip(b"", b"\n", 700_000_000), "blank lines, the limit"),
    "document.json.gz": (lambda: build_gzip(b"[\n", b" " * 4095 + b"\n", 700_000_000), "one document of over"),
    "deep.jsonl": (lambda: b'{"text": ' + b"[" * 600 + b"]" * 600 + b"}", "limit of 100 levels"),
    "keys.jsonl": (
        lambda: "".join(f'{{"text": "a", "label": "b", "k{index}": 1}}\n' for index in range(200_000)).encode(),
        "distinct keys",
    ),
    "classes.csv": (
        lambda: ("text,title_id\n" + "".join(f"标题{index},c{index}\n" for index in range(19_975))).encode(),
        "'title_id'",
    ),
    "named-classes.csv": (
        lambda: ("text,label\n" + "".join(f"标题{index},c{index}\n" for index in range(19_975))).encode(),
        "over 10,000 classes, the limit, in the label column 'label'",
    ),
    "unique-classes.csv": (
        lambda: ("text,label\n" + "".join(f"标题{index},c{index}\n" for index in range(9000))).encode(),
        "9,000 of 9,000 rows have a class of their own in the label column 'label'",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal_under_a_memory_cap(tmp_path, name):
    build_content, expected = CASES[name]
    (path := tmp_path / name).write_bytes(build_content())
    result = subprocess.run(
        [sys.executable, "-m", "sklearn_textsel", "train", path, "-o", tmp_path / "model"],
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        # Each BLAS thread reserves address space, which would make the cap depend on the number of cores.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES)),
    )
    message = result.stderr.decode().splitlines()[-1]
    assert (result.returncode, b"Traceback" in result.stderr) == (1, False)
    assert name in message
    assert expected in message
