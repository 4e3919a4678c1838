"""Run the examples on a page of the docs. Its blocks share one namespace and the current folder."""

import csv
import doctest
import re
import shlex

import matplotlib

from sklearn_textsel.cli import main


def code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def write_files(texts, y):
    labelled = [("text", "label"), *zip(texts, y, strict=True)]
    files = {"reviews.csv": labelled, "recent.csv": labelled, "new.csv": [["text"], *([text[::-1]] for text in texts)]}
    for name, rows in files.items():
        with open(name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def run_examples(page, reviews):
    matplotlib.use("agg")
    blocks = code_blocks(page)
    assert blocks
    # The tutorial makes its own files, from real reviews.
    if not blocks[0][1].startswith("textsel demo --save-data"):
        write_files(*reviews)
    names = {"__name__": "__main__"} | (
        {"texts": reviews[0], "y": reviews[1]} if page.parent.name == "reference" else {}
    )
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        elif language == "sh":
            for line in re.findall(r"^textsel (.*)", code, re.MULTILINE):
                assert main(shlex.split(line, comments=True)) == 0
