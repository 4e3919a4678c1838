"""A fitted TextClassifier at work: one text, a batch, and a new process."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import rjieba

from sklearn_textsel import ChineseTokenizer, TextClassifier, save_model, segment

from .harness import main, read, row, seconds, table
from .peers import fasttext_line, fit_fasttext


def short_texts(data):
    """fastText gives only its best label, which is its fastest way. We give every class's probability."""
    table("corpus", "one text, µs", "peer", "our time", "in a batch, µs", "peer", "our speed")
    for corpus in ("titles", "takeaway", "skewed", "requests"):
        training, texts, line = read(data, corpus), read(data, corpus, "test")[0], fasttext_line(corpus)
        with tempfile.TemporaryDirectory() as folder:
            model, peer = TextClassifier().fit(*training), fit_fasttext(corpus, *training, Path(folder))
        times = seconds(
            lambda: [model.predict_proba([text]) for text in texts],
            lambda: [peer.predict([line(text)]) for text in texts],
            lambda: model.predict_proba(texts),
            lambda: peer.predict(list(map(line, texts))),
            repeats=9,
        )
        one, their_one, batch, their_batch = (1e6 * own / len(texts) for own in times)
        singly = f"{one:.0f}", f"{their_one:.1f}", f"{one / their_one:.1f}x"
        row(corpus, *singly, f"{batch:.1f}", f"{their_batch:.1f}", f"{their_batch / batch:.1f}x")


def cutting(data):
    texts, tokenizer = read(data, "titles", "test")[0], ChineseTokenizer()
    jobs = {"`rjieba.cut(text)`": rjieba.cut, "`segment([text])`": lambda text: segment([text])}
    jobs["`ChineseTokenizer()(text)`"] = tokenizer
    table("one title", "µs")
    for name, time in zip(
        jobs, seconds(*(lambda job=job: list(map(job, texts)) for job in jobs.values())), strict=True
    ):
        row(name, f"{1e6 * time / len(texts):.1f}")


def start_up(data):
    with tempfile.TemporaryDirectory() as folder:
        texts, y = read(data, "titles")
        save_model(TextClassifier().fit(texts, y), model := Path(folder, "model.textsel"))
        (line := Path(folder, "line.txt")).write_text(f"{texts[0]}\n", "utf-8")

        def run(*arguments, cache=None):
            variables = os.environ | dict.fromkeys(("NUMBA_CACHE_DIR", "TEXTSEL_CACHE_DIR") if cache else (), cache)
            subprocess.run([sys.executable, *arguments], env=variables, check=True, capture_output=True)

        def cold(*arguments):
            run("-m", "sklearn_textsel", *arguments, cache=tempfile.mkdtemp(dir=folder))

        jobs = {
            "`import sklearn.pipeline`": partial(run, "-c", "import sklearn.pipeline"),
            "`textsel predict` of one line": partial(run, "-m", "sklearn_textsel", "predict", model, line),
            "the same with empty caches": partial(cold, "predict", model, line),
            "`textsel warm` with empty caches": partial(cold, "warm"),
        }
        times = seconds(*jobs.values(), repeats=9, budget=15)
    table("new process", "seconds", "times the import")
    for name, time in zip(jobs, times, strict=True):
        row(name, f"{time:.2f}", f"{time / times[0]:.1f}x")


if __name__ == "__main__":
    main(short_texts, cutting, start_up)
