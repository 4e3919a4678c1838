"""TextClassifier against an expert's pipeline and fastText."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from sklearn_textsel import TextClassifier, save_model

from .harness import SINGLE_LABEL, main, read, read_reuters, row, seconds, table
from .peers import expert, fasttext_labels

CORPORA = ("titles", "articles", "skewed", "takeaway", "newsgroups", "requests")
SIZES, SHORT = (500, 2000, 5000), 300


def calibration_error(confidence, is_right):
    """Give the expected calibration error over 15 bins of equal width."""
    bins = np.minimum(confidence * 15, 14).astype(int)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins)


def warm_up():
    texts = [f"{words} {row}" for row in range(100) for words in ("热身很好", "warming up", "热一下身", "warmed")]
    TextClassifier().fit(texts, [0, 1, 2, 3] * 100).predict(["热"])


def against_the_expert(data):
    table("corpus", "macro-F1", "expert", "calibration error", "fit, s", "faster: fit", "batch", "one text")
    warm_up()
    for corpus in CORPORA:
        (texts, y), (test_texts, test_y) = read(data, corpus), read(data, corpus, "test")
        models, predicted = (TextClassifier(), expert(corpus)), {}
        singles = test_texts[:: len(test_texts) // 1000]
        fit = seconds(*(lambda model=model: model.fit(texts, y) for model in models), repeats=3)
        batch = seconds(*(lambda m=m: predicted.update({id(m): m.predict(test_texts)}) for m in models), repeats=3)
        single = seconds(
            *(lambda model=model: [model.predict([text]) for text in singles] for model in models), repeats=1
        )
        scores = (f"{100 * f1_score(test_y, labels, average='macro'):.1f}" for labels in predicted.values())
        error = calibration_error(models[0].predict_proba(test_texts).max(axis=1), predicted[id(models[0])] == test_y)
        speed_ups = (f"{theirs / mine:.1f}x" for mine, theirs in (fit, batch, single))
        row(corpus, *scores, f"{error:.3f}", f"{fit[0]:.1f}", *speed_ups)


def subsets(data):
    """Each cell is our speed-up in fitting, and our gain in macro-F1 on up to 2,500 test texts."""
    table("corpus", *(f"{size:,} documents" for size in SIZES))
    warm_up()
    for corpus in (*CORPORA, "reuters"):
        whole = read_reuters(data) if corpus == "reuters" else (*read(data, corpus), *read(data, corpus, "test"))
        order, tested = (np.random.default_rng(0).permutation(len(own)) for own in whole[::2])
        y, test_y = np.asarray(whole[1]), np.asarray(whole[3])[tested[:2500]]
        is_long = np.mean(list(map(len, whole[0]))) > SHORT
        for length in (None, SHORT)[: 1 + is_long]:
            test_texts, cells = [whole[2][place][:length] for place in tested[:2500]], []
            for size in SIZES:
                texts, labels = [whole[0][place][:length] for place in order[:size]], y[order[:size]]
                models = TextClassifier(), expert(corpus)
                ours, theirs = seconds(*(partial(model.fit, texts, labels) for model in models), budget=2)
                scores = [100 * f1_score(test_y, model.predict(test_texts), average="macro") for model in models]
                cells.append(f"{theirs / ours:.1f}x ({ours:.2f} s), {scores[0] - scores[1]:+.1f}")
            row(f"{corpus}, cut short" if length else corpus, *cells)


def two_threads(data):
    table("corpus", "one thread, s", "two, s", "speed-up")
    warm_up()
    for corpus in CORPORA:
        texts, y = read(data, corpus)
        one, two = seconds(*(partial(TextClassifier(n_jobs=n_jobs).fit, texts, y) for n_jobs in (1, 2)), repeats=3)
        row(corpus, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def reuters(data):
    texts, y, test_texts, test_y = read_reuters(data)
    predicted = TextClassifier().fit(texts, y).predict(test_texts)
    table("`reuters`, 90 topics", "micro-F1", "macro-F1")
    row("`TextClassifier`", *(f"{100 * f1_score(test_y, predicted, average=a):.1f}" for a in ("micro", "macro")))


def small_models(data):
    table("corpus", "macro-F1, `max_terms=5000`", "fastText", "file, kB")
    for corpus in SINGLE_LABEL:
        (texts, y), (test_texts, test_y) = read(data, corpus), read(data, corpus, "test")
        model = TextClassifier(max_terms=5000).fit(texts, y)
        with tempfile.TemporaryDirectory() as folder:
            save_model(model, path := Path(folder, "model.textsel"))
            answers = model.predict(test_texts), fasttext_labels(corpus, texts, y, test_texts, Path(folder))
            scores = (f"{100 * f1_score(test_y, labels, average='macro'):.1f}" for labels in answers)
            row(corpus, *scores, path.stat().st_size // 1000)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(against_the_expert, subsets, two_threads, reuters, small_models)
