"""Every public class, function and command: on one document, a usual corpus, ten times that, and 1,000 classes."""

import contextlib
import copy
import io
import json
import pickle
import tempfile
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import rjieba
from bs4 import BeautifulSoup
from dask import bag
from imblearn.over_sampling import RandomOverSampler
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sklearn_textsel as ts
from sklearn_textsel import cli

from .harness import main, read, row, seconds, table

USUAL = 6000


class Case:
    """Documents in every form that a step takes. Each form is made when first asked for."""

    def __init__(self, texts, y, folder):
        self.texts, self.y, self.folder = texts, np.array(y), Path(folder)
        self.folder.mkdir()

    pages = cached_property(lambda c: [f"<div><h1>评论</h1><p>{t}</p><script>x()</script></div>" for t in c.texts])
    tokens = cached_property(lambda c: ts.ChineseTokenizer().transform(c.texts))
    words = cached_property(lambda c: list(c.tokens))
    counts = cached_property(lambda c: ts.TermCounter().fit_transform(c.tokens))
    weights = cached_property(lambda c: ts.TfidfWeighter().fit_transform(c.counts))
    scores = cached_property(lambda c: np.random.default_rng(0).random((len(c.y), len(set(c.y)))))
    model = cached_property(lambda c: ts.TextClassifier().fit(c.texts, c.y))
    counting = cached_property(lambda c: make_pipeline(ts.ChineseTokenizer(), ts.TermCounter()).fit(c.texts))
    comparison = cached_property(lambda c: compare(c))
    # The model has seen the texts themselves, so it would suggest none of them.
    pool = cached_property(lambda c: [text[1:] for text in c.texts])
    bag = cached_property(lambda c: bag.from_sequence(c.texts, npartitions=4))

    @cached_property
    def file(self):
        rows = (json.dumps({"text": t, "label": str(label)}) for t, label in zip(self.texts, self.y, strict=True))
        (path := self.folder / "corpus.jsonl").write_text("\n".join(rows), encoding="utf-8")
        return path

    @cached_property
    def pool_file(self):
        rows = (json.dumps({"text": text}) for text in self.pool)
        (path := self.folder / "pool.jsonl").write_text("\n".join(rows), encoding="utf-8")
        return path

    @cached_property
    def model_file(self):
        ts.save_model(self.model, path := self.folder / "model.textsel")
        return path


def compare(case):
    return ts.compare_selectors(case.texts, case.y, k=1000, cv=2, classifiers=MultinomialNB(), baseline=False)


def command(*arguments):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())), contextlib.redirect_stderr(io.StringIO()):
        assert cli.main(list(map(str, arguments))) == 0


def fitted(step, form, method="transform"):
    """Time fitting and applying a step. For one document, time only applying it, fitted on the usual corpus."""

    def prepare(case, usual):
        if len(case.y) > 1:
            X = getattr(case, form)
            if method == "transform":
                return lambda: step.fit_transform(X, case.y)
            return lambda: step.fit(X, case.y).predict(X[:1000])
        one = getattr(usual, form)[:1]
        step.fit(getattr(usual, form), usual.y)
        return lambda: getattr(step, method)(one)

    return prepare


def each(job, fewest=1):
    """Time a function of a case that has enough documents. A first, untimed call makes the forms it needs."""
    return lambda case, usual: (lambda: job(case)) if len(case.y) >= fewest else None


def many(job):
    return each(job, fewest=2)


def with_model(job):
    return lambda case, usual: lambda: job(case, case if len(case.y) > 1 else usual)


def writing_page(case, usual):
    """Time everything that an Assessment computes from its answers."""
    if len(case.y) == 1:
        return None
    assessment = ts.assess(ts.TextClassifier(), case.texts, case.y, cv="internal")
    return lambda: copy.copy(assessment).to_html(case.folder / "page.html")


def naive_bayes(case):
    return MultinomialNB().fit(case.weights, case.y)


SELECTORS = [name for name in dir(ts) if name.endswith("Selector")]
# Name: (our job, the peer's job or None).
JOBS = {
    "segment": (each(lambda c: ts.segment(c.texts)), each(lambda c: list(map(rjieba.cut, c.texts)))),
    "Tokens": (each(lambda c: c.tokens[::2].word_counts()), None),
    "HTMLStripper": (
        fitted(ts.HTMLStripper(), "pages"),
        each(lambda c: [BeautifulSoup(page, "lxml").get_text() for page in c.pages]),
    ),
    "TextCleaner": (fitted(ts.TextCleaner(), "texts"), None),
    "ChineseTokenizer": (fitted(ts.ChineseTokenizer(), "texts"), each(lambda c: list(map(rjieba.cut, c.texts)))),
    "TermCounter": (fitted(ts.TermCounter(), "tokens"), fitted(CountVectorizer(analyzer=list), "words")),
    "duplicate_groups": (each(lambda c: ts.duplicate_groups(c.texts)), None),
    "TermClassTable": (each(lambda c: ts.TermClassTable.from_counts(c.counts, c.y)), None),
    **{
        name: (fitted(getattr(ts, name)(), "counts"), fitted(SelectKBest(chi2, k=2000), "counts")) for name in SELECTORS
    },
    "ComplementarySelector": (fitted(ts.ComplementarySelector(), "counts"), None),
    "score_func": (many(lambda c: ts.score_func("ig")(c.counts, c.y)), many(lambda c: chi2(c.counts, c.y))),
    "TfidfWeighter": (fitted(ts.TfidfWeighter(), "counts"), fitted(TfidfTransformer(sublinear_tf=True), "counts")),
    "BM25Weighter": (fitted(ts.BM25Weighter(), "counts"), None),
    "SupervisedWeighter": (fitted(ts.SupervisedWeighter(), "counts"), None),
    "NoiseFilter": (each(lambda c: ts.NoiseFilter().fit_resample(c.texts, c.y)), None),
    "TextOverSampler": (
        many(lambda c: ts.TextOverSampler().fit_resample(c.texts, c.y)),
        many(lambda c: RandomOverSampler().fit_resample(np.array(c.texts, object)[:, None], c.y)),
    ),
    "WeightedKNNClassifier": (
        fitted(ts.WeightedKNNClassifier(), "weights", "predict"),
        fitted(KNeighborsClassifier(30, metric="cosine"), "weights", "predict"),
    ),
    "LLSFClassifier": (
        fitted(ts.LLSFClassifier(tol=1e-4), "weights", "predict"),
        fitted(RidgeClassifier(fit_intercept=False, tol=1e-4), "weights", "predict"),
    ),
    "NBSVMClassifier": (fitted(ts.NBSVMClassifier(), "weights", "predict"), fitted(LinearSVC(), "weights", "predict")),
    "HoldOut": (
        many(lambda c: list(ts.HoldOut().split(c.y, c.y))),
        None,
    ),
    "Bootstrap": (many(lambda c: list(ts.Bootstrap(20).split(c.y, c.y))), None),
    "train_validation_test_split": (many(lambda c: ts.train_validation_test_split(c.texts, c.y)), None),
    "bootstrap_score": (many(lambda c: ts.bootstrap_score(MultinomialNB(), c.weights, c.y, n_splits=3)), None),
    "eleven_point_precision": (many(lambda c: ts.eleven_point_precision(c.y, c.scores)), None),
    "eleven_point_scorer": (many(lambda c: ts.eleven_point_scorer(naive_bayes(c), c.weights, c.y)), None),
    "break_even_point": (many(lambda c: ts.break_even_point(c.y, c.scores)), None),
    "break_even_scorer": (many(lambda c: ts.break_even_scorer(naive_bayes(c), c.weights, c.y)), None),
    "corrected_t_test": (many(lambda c: ts.corrected_t_test(*c.scores.T[:2], n_train=4, n_test=1)), None),
    "per_class_scores": (
        each(lambda c: ts.per_class_scores(c.y, c.y[::-1])),
        each(lambda c: metrics.classification_report(c.y, c.y[::-1], zero_division=0)),
    ),
    "compare_selectors": (many(compare), None),
    "Comparison": (many(lambda c: (c.comparison.summary(), c.comparison.agreement())), None),
    "TextClassifier": (fitted(ts.TextClassifier(), "texts", "predict"), None),
    "assess": (many(lambda c: ts.assess(ts.TextClassifier(), c.texts, c.y, cv=2)), None),
    "Assessment": (writing_page, None),
    "suggest": (with_model(lambda c, owner: ts.suggest(owner.model, c.pool, 100)), None),
    "load_corpus": (each(lambda c: ts.load_corpus(c.file)), each(lambda c: pd.read_json(c.file, lines=True))),
    "save_model": (many(lambda c: ts.save_model(c.model, c.folder / "copy")), many(lambda c: pickle.dumps(c.model))),
    "load_model": (many(lambda c: ts.load_model(c.model_file)), None),
    "model_info": (many(lambda c: ts.model_info(c.model_file)), None),
    "count_terms": (each(lambda c: ts.count_terms([(c.texts, c.y)])), None),
    "select_terms": (many(lambda c: ts.select_terms([(c.texts, c.y)], ts.IGSelector())), None),
    "fit_partitions": (
        many(lambda c: ts.fit_partitions(ts.TextClassifier(), lambda: [(c.texts, c.y)])),
        None,
    ),
    "predict_partitions": (
        with_model(lambda c, owner: ts.predict_partitions(owner.model, c.bag).compute(scheduler="sync")),
        None,
    ),
    "transform_partitions": (
        with_model(
            lambda c, owner: [p.compute(scheduler="sync") for p in ts.transform_partitions(owner.counting, c.bag)]
        ),
        None,
    ),
    "textsel segment": (each(lambda c: command("segment", c.file)), None),
    "textsel terms": (many(lambda c: command("terms", c.file)), None),
    "textsel compare": (many(lambda c: command("compare", c.file, "-k", 1000, "--cv", 2, "--classifier", "nb")), None),
    "textsel train": (many(lambda c: command("train", c.file, "-o", c.folder / "new", "--no-assess")), None),
    "textsel info": (many(lambda c: command("info", c.model_file)), None),
    "textsel audit": (many(lambda c: command("audit", c.file, "-o", c.folder / "suspects.csv")), None),
    "textsel suggest": (with_model(lambda c, owner: command("suggest", owner.model_file, c.pool_file)), None),
    "textsel evaluate": (with_model(lambda c, owner: command("evaluate", owner.model_file, c.file)), None),
    "textsel predict": (with_model(lambda c, owner: command("predict", owner.model_file, c.file)), None),
}


def cell(prepare, case, usual):
    job = prepare and prepare(case, usual)
    if job is None:
        return None
    (first,) = seconds(job, repeats=1)
    if first > 4:
        return first
    # A very short job is looped, or the garbage collection before it would leave the caches cold.
    loops = max(1, int(0.01 / seconds(job, repeats=2, budget=0.1)[0]))
    return seconds(lambda: [job() for _ in range(loops)], repeats=3, budget=0.3)[0] / loops


def sweep(data):
    # An encoder would take hours at these sizes, so it has its own benchmark.
    assert set(dir(ts)) - set(JOBS) == {"TextEmbedder"}, set(dir(ts)) - set(JOBS)
    texts, labels = (
        train + test for train, test in zip(read(data, "skewed"), read(data, "skewed", "test"), strict=True)
    )
    order = np.random.default_rng(0).permutation(len(texts))[: 10 * USUAL]
    texts, labels = [texts[i] for i in order], [labels[i] for i in order]
    # Each real class is dealt into a hundred made-up ones.
    thousand = [f"{label}{number % 100}" for number, label in enumerate(labels)]
    with tempfile.TemporaryDirectory() as folder:
        sizes = {
            "one": (1, labels),
            "usual": (USUAL, labels),
            "tenfold": (10 * USUAL, labels),
            "classes": (USUAL, thousand),
        }
        cases = [Case(texts[:n], y[:n], Path(folder, name)) for name, (n, y) in sizes.items()]
        for case in cases[1:]:
            assert case.model_file.exists()
        table("ms (times as fast as the peer)", "one", f"{USUAL:,}", f"{10 * USUAL:,}", "growth", "1,000 classes")
        for name, (ours, peer) in JOBS.items():
            times = [(cell(ours, case, cases[1]), cell(peer, case, cases[1])) for case in cases]
            shown = [
                ""
                if mine is None
                else f"{1000 * mine:,.{2 if mine < 0.01 else 0}f}" + (f" ({theirs / mine:.1f}x)" if theirs else "")
                for mine, theirs in times
            ]
            row(f"`{name}`", *shown[:3], f"{times[2][0] / times[1][0]:.1f}", shown[3])
    (time,) = seconds(lambda: command("demo"), repeats=1)
    (warm,) = seconds(lambda: command("warm"), repeats=2)
    row("`textsel warm`, with full caches", "", f"{1000 * warm:,.0f}", "", "", "")
    row("`textsel demo`, its own 17,363 reviews", "", f"{1000 * time:,.0f}", "", "", "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sweep)
