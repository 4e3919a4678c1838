"""Yang and Pedersen's 1997 study of term selection, again. Writes its plots to docs/images."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sklearn_textsel import (
    ChineseTokenizer,
    IGSelector,
    LLSFClassifier,
    TermCounter,
    TermSelector,
    TermStrengthSelector,
    WeightedKNNClassifier,
    compare_selectors,
    eleven_point_scorer,
)

from .harness import main, read, read_reuters, row, table

IMAGES = Path(__file__).parent.parent / "docs" / "images"
CLASSIFIERS = {"kNN": WeightedKNNClassifier(), "LLSF": LLSFClassifier(tol=1e-3)}
SELECTORS = {
    "DF": TermSelector("df", min_df=1),
    "IG": TermSelector("ig", min_df=1),
    "χ² max": TermSelector("chi_square", min_df=1),
    "χ² mean": TermSelector("chi_square", min_df=1, combine="mean"),
    "MI": TermSelector("mi", min_df=1),
    "TS cosine": TermStrengthSelector(related="cosine", min_df=1),
    "TS label": TermStrengthSelector(min_df=1),
    "MI, floor": TermSelector("mi"),
    **{name: TermSelector(name, min_df=1) for name in ("entropy", "relative_entropy", "rsj", "odds_ratio")},
    **{f"{name}, floor": TermSelector(name) for name in ("entropy", "relative_entropy", "rsj", "odds_ratio")},
    "TS cosine, floor": TermStrengthSelector(related="cosine"),
}
PLOTTED = list(SELECTORS)[:8]


def summed_gain(counts):
    """Information gain about all the labels: the sum of each one's."""
    return IGSelector().fit_table(counts).class_scores_.sum(axis=0)


def study(name, texts, y, test_texts, test_y, ks):
    tokens = ChineseTokenizer().transform(texts + test_texts)
    split = np.arange(len(texts)), np.arange(len(texts), len(tokens))
    n_terms = len(TermCounter().fit(tokens[split[0]]).terms_)
    ks, two_percent = sorted({*ks, n_terms // 50}), n_terms // 50
    selectors = SELECTORS | ({"IG": TermSelector(summed_gain)} if np.ndim(y) == 2 else {})
    options = {"cv": [split], "scoring": eleven_point_scorer, "classifiers": CLASSIFIERS}
    results = compare_selectors(tokens, np.concatenate([y, test_y]), selectors=selectors, k=ks, **options).results
    scores = {(r.selector, r.k, r.classifier): 100 * r.score for r in results.itertuples()}

    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for panel, classifier in zip(figure.subplots(1, 2, sharey=True), CLASSIFIERS, strict=True):
        everything = scores["all terms", "all", classifier]
        table(f"{name}, {classifier}: all {n_terms:,} terms {everything:.1f}; 2% is {two_percent}", *ks)
        for selector in selectors:
            curve = [scores[selector, k, classifier] for k in ks]
            row(selector, *(f"{score:.1f}" for score in curve))
            if selector in PLOTTED:
                panel.semilogx(ks, curve, marker="o", markersize=4, label=selector)
        panel.axhline(everything, color="0.3", linestyle="--", label="all terms")
        panel.set(title=f"{name}, {classifier}", xlabel="terms kept")
        panel.grid(alpha=0.25)
    figure.axes[0].set_ylabel("11-point average precision, %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    IMAGES.mkdir(exist_ok=True)
    figure.savefig(IMAGES / f"yang-pedersen-{name}.png", dpi=90)


def reuters(data):
    study("reuters", *read_reuters(data), ks=(100, 1000, 2000, 4000, 8000, 16000))


def articles(data):
    study("articles", *read(data, "articles"), *read(data, "articles", "test"), ks=(250, 2000, 30_000, 150_000))


def stop_words(data):
    """Among the terms in at least 1% of the documents, what share scores above the median stop word?"""
    table("corpus", "such stop words", "term strength by cosine", "by label", "χ²")
    for corpus, (texts, y) in {"reuters": read_reuters(data)[:2], "articles": read(data, "articles")}.items():
        counter = TermCounter()
        X = counter.fit_transform(ChineseTokenizer(stop_words=None, stem=False).transform(texts))
        listed, common = set(ChineseTokenizer().fit([]).stop_words_), X.getnnz(axis=0) >= len(texts) / 100
        is_stop = np.array([term in listed for term in counter.terms_])[common]
        selectors = TermStrengthSelector(related="cosine"), TermStrengthSelector(), TermSelector()
        scores = (selector.fit(X, y).scores_[common] for selector in selectors)
        row(corpus, is_stop.sum(), *(f"{np.mean(own > np.median(own[is_stop])):.0%}" for own in scores))


if __name__ == "__main__":
    # The standard splits have a few near copies on both sides.
    warnings.filterwarnings("ignore", "These splits")
    main(reuters, articles, stop_words)
