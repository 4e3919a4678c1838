"""Text to counts: speed, start-up and memory."""

import os
import subprocess
import sys
import tempfile
import warnings

import rjieba
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_textsel import ChineseTokenizer, HTMLStripper, TermCounter, TextCleaner, segment

from .harness import CHINESE, SINGLE_LABEL, main, peak_megabytes, read, row, seconds, table


def to_counts(texts, n_jobs=None, **options):
    return make_pipeline(ChineseTokenizer(n_jobs=n_jobs), TermCounter(**options)).fit_transform(texts)


def peer_counts(texts):
    return CountVectorizer(analyzer=rjieba.cut).fit_transform(texts)


def compare(work, corpus, ours, peer):
    mine, theirs = seconds(ours, peer, repeats=15)
    row(work, corpus, f"{mine:.3f}", f"{theirs:.3f}", f"{theirs / mine:.1f}x")


def counts(data):
    table("work", "corpus", "ours, s", "peer, s", "speed-up")
    to_counts(["热身 warming"], char_ngram_range=(1, 2))
    for corpus in CHINESE:
        texts = read(data, corpus)[0]
        compare("text to counts", corpus, lambda: to_counts(texts), lambda: peer_counts(texts))
        compare("two threads, against one", corpus, lambda: to_counts(texts, 2), lambda: to_counts(texts))
    for corpus in ("newsgroups", "reuters"):
        texts = read(data, corpus)[0]
        compare(
            "stemmed English",
            corpus,
            lambda: to_counts(texts),
            lambda: CountVectorizer().fit_transform(texts),
        )


def tags_and_ngrams(data):
    table("work", "corpus", "ours, s", "peer, s", "speed-up")
    characters = CountVectorizer(analyzer="char", ngram_range=(1, 2))
    for corpus in CHINESE:
        texts = read(data, corpus)[0][:: 4 if corpus == "articles" else 1]
        compare("words with tags", corpus, lambda: segment(texts, tags=True), lambda: list(map(rjieba.tag, texts)))
        compare(
            "words + character 1-2-grams",
            corpus,
            lambda: to_counts(texts, char_ngram_range=(1, 2)),
            lambda: (peer_counts(texts), characters.fit_transform(texts)),
        )


def cleaning(data):
    from bs4 import BeautifulSoup

    table("work", "corpus", "ours, s", "peer, s", "speed-up")
    files = sorted((data / "raw" / "html").glob("*/*.html"))
    pages = [file.read_text("gb18030" if file.parent.name == "gbk" else "utf-8") for file in files]
    compare(
        "HTML to text",
        f"{len(pages)} pages",
        lambda: HTMLStripper().transform(pages),
        lambda: [BeautifulSoup(page, "lxml").get_text() for page in pages],
    )
    table("corpus", "default TextCleaner adds")
    for corpus in SINGLE_LABEL:
        texts = read(data, corpus)[0]
        cleaner, counting = seconds(lambda: TextCleaner().transform(texts), lambda: to_counts(texts))
        row(corpus, f"{cleaner / counting:.0%}")


OURS = """
from sklearn_textsel import ChineseTokenizer, TermCounter
TermCounter().fit_transform(ChineseTokenizer().transform(texts))"""
PEER = """
import {0}
from sklearn.feature_extraction.text import CountVectorizer
CountVectorizer(analyzer={0}.cut).fit_transform(texts)"""


def process(code, **variables):
    return lambda: subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, env=os.environ | variables
    )


def start_up(data):
    table("new process", "ours, s", "peer, s")
    one_text = "texts = ['我来到北京清华大学 learning']"
    times = seconds(process(one_text + OURS), process(one_text + PEER.format("jieba")), budget=10)
    row("first result, warm cache", *(f"{time:.2f}" for time in times))
    with tempfile.TemporaryDirectory() as empty:
        (time,) = seconds(process(one_text + OURS, NUMBA_CACHE_DIR=empty, TEXTSEL_CACHE_DIR=empty), repeats=1)
    row("first run ever", f"{time:.1f}", "")
    peer = process("import sklearn.pipeline, sklearn.feature_selection")
    for statement in ("import sklearn_textsel", "from sklearn_textsel import ChineseTokenizer, IGSelector"):
        row(f"`{statement}`", *(f"{time:.2f}" for time in seconds(process(statement), peer)))


def memory(data):
    table("200 MB to counts", "ours, peak MB", "peer, peak MB")
    for corpus in CHINESE:
        load = f"""
from benchmarks.harness import read
once = read({str(data)!r}, {corpus!r})[0]
n_texts = round(len(once) * 200e6 / sum(len(text.encode()) for text in once))
texts = [once[row % len(once)] + " " for row in range(n_texts)]"""
        row(corpus, *(f"{peak_megabytes(load + job):.0f}" for job in (OURS, PEER.format("rjieba"))))


def agreement(data):
    """Slow, because jieba is: every document with the plain cut, and a million characters with tags."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba.posseg

    table("corpus", "documents", "differ", "without the HMM", "tagged documents", "differ")
    for corpus in (*SINGLE_LABEL, "reuters"):
        texts = read(data, corpus)[0] + read(data, corpus, "test")[0]
        differ = [
            sum(words != jieba.lcut(text, HMM=hmm) for text, words in zip(texts, segment(texts, hmm=hmm), strict=True))
            for hmm in (True, False)
        ]
        sample = texts[:: max(1, sum(map(len, texts)) // 1_000_000)]
        tokens = segment(sample, tags=True)
        wrong = sum(
            list(zip(words, tags, strict=True)) != list(map(tuple, jieba.posseg.cut(text)))
            for text, words, tags in zip(sample, tokens, tokens.tags, strict=True)
        )
        row(corpus, len(texts), *differ, len(sample), wrong)


if __name__ == "__main__":
    main(counts, tags_and_ngrams, cleaning, start_up, memory, agreement)
