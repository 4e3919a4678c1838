"""Finding wrong labels, choosing a threshold, and choosing what to label."""

import warnings

import numpy as np
import rjieba
from cleanlab.rank import get_label_quality_scores
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

from sklearn_textsel import TextClassifier, assess, suggest

from .harness import arrays, main, row, seconds, table
from .trust import CORPORA, ENGLISH, macro_f1

N_AUDITED = 4000
# Hundreds of models are fitted, so long texts are cut to this many characters.
LENGTHS = {"articles": 1000, "newsgroups": 3000}


def openings(data, corpus, split="train"):
    texts, y = arrays(data, corpus, split)
    return np.array([text[: LENGTHS.get(corpus)] for text in texts], object), y.astype(str)


def tfidf(corpus, texts):
    terms = {"articles": {"analyzer": rjieba.cut}} | {name: {} for name in ENGLISH}
    options = terms.get(corpus, {"analyzer": "char", "ngram_range": (1, 2)})
    return TfidfVectorizer(min_df=2, sublinear_tf=True, **options).fit_transform(texts)


def cleanlab_suspicion(corpus, texts, y):
    """Return each of cleanlab's usual scores, negated."""
    probabilities = cross_val_predict(LogisticRegression(C=10), tfidf(corpus, texts), y, method="predict_proba")
    methods = "self_confidence", "normalized_margin"
    return [-get_label_quality_scores(y, probabilities, method=method) for method in methods]


def our_suspicion(texts, y, cv):
    return [-np.argsort(assess(TextClassifier(), texts, y, cv=cv).suspects()["row"].to_numpy())]


def wrong_labels(data):
    """Each cell is the average precision, and for ours the speed-up. cleanlab gets the better of its two scores."""
    table("corpus", "labels changed", "cleanlab", "cleanlab, s", '`cv="internal"`', "five folds")
    our_suspicion(["热身很好", "warming up", "热一下身", "warmed"] * 100, [0, 1, 2, 3] * 100, None)
    for corpus in CORPORA:
        generator, (texts, y) = np.random.default_rng(0), arrays(data, corpus)
        rows = generator.choice(len(y), N_AUDITED, replace=False)
        texts, y = texts[rows], np.unique(y[rows].astype(str), return_inverse=True)[1]
        n_classes, is_wrong = y.max() + 1, generator.random(len(y)) < 0.05
        centres = normalize(np.eye(n_classes)[y].T @ tfidf(corpus, texts))
        changes = {
            "at random": (y + generator.integers(1, n_classes, len(y))) % n_classes,
            "to the most similar class": (centres @ centres.T - 2 * np.eye(n_classes)).argmax(axis=1)[y],
        }
        for name, changed in list(changes.items())[: n_classes - 1]:
            noisy, found = np.where(is_wrong, changed, y), {}
            times = seconds(
                lambda: found.update(cleanlab=cleanlab_suspicion(corpus, texts, noisy)),
                lambda: found.update(internal=our_suspicion(texts, noisy, "internal")),
                lambda: found.update(folds=our_suspicion(texts, noisy, None)),
                repeats=2,
                budget=2,
            )
            theirs, *ours = (max(average_precision_score(is_wrong, own) for own in both) for both in found.values())
            cells = (f"{score:.3f} ({times[0] / time:.1f}x)" for score, time in zip(ours, times[1:], strict=True))
            row(corpus, name, f"{theirs:.3f}", f"{times[0]:.1f}", *cells)


def at_95_percent(data, corpus, split, size, seed):
    """Return the test precision and coverage, and the best possible coverage. NaN means that it was refused."""
    (texts, y), (test_texts, test_y) = openings(data, corpus), openings(data, corpus, split)
    rows = np.random.default_rng(seed).choice(len(y), size, replace=False)
    if split == "train":
        test_texts, test_y = np.delete(texts, rows), np.delete(y, rows)
    try:
        threshold = assess(TextClassifier(), texts[rows], y[rows]).threshold(0.95)
    except ValueError:
        return [np.nan] * 3
    model = TextClassifier().fit(texts[rows], y[rows])
    answers = model.answer(test_texts, min_probability=threshold)["predicted"].dropna()
    probabilities = model.predict_proba(test_texts)
    is_right = (model.classes_[probabilities.argmax(axis=1)] == test_y)[np.argsort(-probabilities.max(axis=1))]
    n_given = np.arange(1, len(test_y) + 1)
    best = n_given[is_right.cumsum() >= 0.95 * n_given].max(initial=0)
    return np.mean(answers == test_y[answers.index]), len(answers) / len(test_y), best / len(test_y)


def thresholds(data, corpora=CORPORA, split="test"):
    table(
        "corpus",
        "labels",
        "refused, of 10",
        "under 94%",
        "lowest precision",
        "mean precision",
        "coverage",
        "best possible",
    )
    for corpus in corpora:
        for size in (500, 5000):
            draws = np.array(
                Parallel(-1)(delayed(at_95_percent)(data, corpus, split, size, seed) for seed in range(10))
            )
            precisions = draws[:, 0]
            shares = np.nanmin(precisions), *np.nanmean(draws, axis=0)
            row(
                corpus,
                f"{size:,}",
                np.isnan(precisions).sum(),
                (precisions < 0.94).sum(),
                *(f"{s:.1%}" for s in shares),
            )


def thresholds_without_drift(data):
    """The English test sets differ from their training sets, so this tests on the training texts left over."""
    thresholds(data, ENGLISH, "train")


def labelling(data, corpus, seed):
    """Return the macro-F1 from 1,000 suggested labels, and from 1,000 and 1,400 random ones."""
    (texts, y), (test_texts, test_y) = openings(data, corpus), openings(data, corpus, "test")
    order = np.random.default_rng(seed).permutation(len(y))
    rows = order[:100]
    while len(rows) < 1000:
        rows = np.append(rows, suggest(TextClassifier().fit(texts[rows], y[rows]), texts, 100))
    models = (TextClassifier().fit(texts[own], y[own]) for own in (rows, order[:1000], order[:1400]))
    return [macro_f1(test_y, model.predict(test_texts)) for model in models]


def suggestions(data):
    table("corpus", "1,000 suggested", "1,000 random", "1,400 random")
    means = []
    for corpus in CORPORA:
        means.append(np.mean(Parallel(-1)(delayed(labelling)(data, corpus, seed) for seed in range(4)), axis=0))
        row(corpus, *(f"{score:.1f}" for score in means[-1]))
    row("mean", *(f"{score:.1f}" for score in np.mean(means, axis=0)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(wrong_labels, thresholds, thresholds_without_drift, suggestions)
