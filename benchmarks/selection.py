"""Selectors and weighters: speed, memory and accuracy."""

import warnings

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectFromModel, SelectKBest, chi2, mutual_info_classif
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_textsel import (
    BM25Weighter,
    ChineseTokenizer,
    ComplementarySelector,
    IGSelector,
    SupervisedWeighter,
    TermCounter,
    TermSelector,
    TermStrengthSelector,
    TfidfWeighter,
)
from sklearn_textsel.selection import SCORES

from .harness import CHINESE, SINGLE_LABEL, main, peak_megabytes, read, row, seconds, table


def counts(data, corpus):
    """Give train counts, train labels, test counts and test labels."""
    (texts, y), (test_texts, test_y) = read(data, corpus), read(data, corpus, "test")
    counter = make_pipeline(ChineseTokenizer(), TermCounter())
    return counter.fit_transform(texts), np.array(y), counter.transform(test_texts), np.array(test_y)


def macro_f1(X, y, test_X, test_y, columns):
    model = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0)).fit(X[:, columns], y)
    return 100 * f1_score(test_y, model.predict(test_X[:, columns]), average="macro")


def speed(data):
    corpora = [counts(data, corpus)[:2] for corpus in CHINESE]

    def speed_ups(work, ours, peer):
        times = [seconds(lambda: ours(X, y), lambda: peer(X, y), repeats=9) for X, y in corpora]
        row(work, *(f"{theirs / mine:.1f}x ({1000 * mine:.1f} ms)" for mine, theirs in times))

    table("fit, against `SelectKBest(chi2)`", *CHINESE)
    for method in SCORES:
        speed_ups(method, TermSelector(method).fit, SelectKBest(chi2, k=2000).fit)
    speed_ups("chi_square, round robin", TermSelector(combine="round_robin").fit, SelectKBest(chi2, k=2000).fit)
    table("other work", *CHINESE)
    peer = TfidfTransformer(sublinear_tf=True)
    speed_ups("`TfidfWeighter`, against `TfidfTransformer`", TfidfWeighter().fit_transform, peer.fit_transform)
    cells = []
    for X, y in corpora:
        # The peer takes minutes, and works a column at a time, so it is timed on 500 and scaled.
        sample = (X[:, :: X.shape[1] // 500] > 0).astype(int)
        mine, theirs = seconds(lambda: IGSelector().fit(X, y), lambda: mutual_info_classif(sample, y), budget=1)
        cells.append(f"{theirs * X.shape[1] / sample.shape[1] / mine:,.0f}x")
    row("`IGSelector`, against `mutual_info_classif`", *cells)


def complementary(data):
    ks = (250, 500, 1000)
    table("corpus", "complementary", "`chi2`", "`chi2`, 2k", "`SelectFromModel`", "fit / one `LinearSVC` fit")
    for corpus in SINGLE_LABEL:
        X, y, *test = counts(data, corpus)
        weights, ours, svm = (
            TfidfTransformer(sublinear_tf=True).fit_transform(X),
            ComplementarySelector(),
            LinearSVC(),
        )
        mine, theirs = seconds(lambda: ours.fit(X, y), lambda: svm.fit(weights, y), repeats=2)
        by_chi2 = SelectKBest(chi2).fit(X, y)
        choices = [
            lambda k: ours.set_params(k=k),
            lambda k: by_chi2.set_params(k=k),
            lambda k: by_chi2.set_params(k=2 * k),
            lambda k: SelectFromModel(svm, prefit=True, max_features=k, threshold=-np.inf),
        ]
        scores = [np.mean([macro_f1(X, y, *test, choose(k).get_support()) for k in ks]) for choose in choices]
        row(corpus, *(f"{score:.1f}" for score in scores), f"{mine / theirs:.1f}x")


def defaults(data):
    """Each of the nine at its defaults: on all training documents, on 1,000, and with one mistyped label."""
    selectors = {method: TermSelector(method) for method in list(SCORES)[:10] if method != "weighted_rsj"}
    selectors["term_strength, cosine"] = TermStrengthSelector(related="cosine")
    columns = {}
    for corpus in ("titles", "newsgroups"):
        X, y, *test = counts(data, corpus)
        few = np.random.default_rng(0).choice(len(y), 1000, replace=False)
        cases = {"": (X, y), ", 1,000": (X[few], y[few]), ", mistyped": (X, np.array(["typo", *y[1:]]))}
        for case, train in cases.items():
            columns[corpus + case] = [macro_f1(*train, *test, s.fit(*train).get_support()) for s in selectors.values()]
    table("macro-F1 at k = 2000", *columns)
    for name, *scores in zip(selectors, *columns.values(), strict=True):
        row(name, *(f"{score:.1f}" for score in scores))


def weighting(data):
    """Cross-validated on the training side alone, since it sets a default."""
    corpora = [counts(data, corpus)[:2] for corpus in SINGLE_LABEL]
    table("macro-F1", *SINGLE_LABEL)
    for weighter in (
        TfidfWeighter(),
        TfidfWeighter("raw"),
        BM25Weighter(),
        SupervisedWeighter(),
        SupervisedWeighter("igm"),
    ):
        model = make_pipeline(weighter, LinearSVC(random_state=0))
        scores = [cross_val_score(model, X, y, cv=3, scoring="f1_macro").mean() for X, y in corpora]
        row(f"`{weighter}`", *(f"{100 * score:.1f}" for score in scores))


def memory(data):
    table("work", "peak MB")
    job = f"""
from benchmarks.harness import read
from sklearn_textsel import ChineseTokenizer, TermCounter, TermStrengthSelector
texts = read({str(data)!r}, "skewed")[0] + read({str(data)!r}, "skewed", "test")[0]
X = TermCounter().fit_transform(ChineseTokenizer().transform(texts[:50_000]))
TermStrengthSelector(related="cosine").fit(X)"""
    row("cosine term strength, 50,000 documents of `skewed`", f"{peak_megabytes(job):.0f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    main(speed, complementary, defaults, weighting, memory)
