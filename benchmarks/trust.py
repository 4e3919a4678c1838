"""Can the answers be trusted: on strange text, on little data, in any script, and at every k."""

import random
import string
import warnings

import numpy as np
import opencc
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sklearn_textsel as ts
from sklearn_textsel.cli._demo import demo_corpus
from sklearn_textsel.evaluation._compare import NINE

from .classifier import calibration_error
from .harness import main, read, row, table

ENGLISH = ("newsgroups", "requests")
CORPORA = ("titles", "articles", "skewed", "takeaway", *ENGLISH)
SIZES, N_DRAWS = (30, 100, 300, 1000), 5


def plain_model(is_english):
    """What a beginner would write."""
    features = TfidfVectorizer() if is_english else TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
    return make_pipeline(features, LinearSVC(class_weight="balanced", random_state=0))


def macro_f1(y, predicted):
    return 100 * f1_score(y, predicted, average="macro")


def full_corpora(data):
    generator = random.Random(0)
    letters = [
        "".join(generator.choices(string.ascii_lowercase + " " * 4, k=generator.randint(5, 60))) for _ in range(1000)
    ]
    foreign = {False: read(data, "newsgroups", "test")[0][::8], True: read(data, "titles", "test")[0][::10]}
    table(
        "corpus",
        "macro-F1",
        "calibration error",
        "over 0.8: random letters",
        "other language",
        "accuracy lost on Traditional text",
    )
    for corpus in CORPORA:
        model, (texts, y) = ts.TextClassifier().fit(*read(data, corpus)), read(data, corpus, "test")
        probabilities = model.predict_proba(texts)
        predicted, top = model.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1)
        sure = (np.mean(model.predict_proba(own).max(axis=1) > 0.8) for own in (letters, foreign[corpus in ENGLISH]))
        lost = ""
        if corpus not in ENGLISH:
            accuracies = (model.score(list(map(opencc.OpenCC(to).convert, texts)), y) for to in ("s2t", "s2twp"))
            lost = ", ".join(f"{100 * (np.mean(predicted == y) - accuracy):.1f}" for accuracy in accuracies)
        figures = f"{macro_f1(y, predicted):.1f}", f"{calibration_error(top, predicted == y):.3f}"
        row(corpus, *figures, *(f"{share:.1%}" for share in sure), lost)
        if corpus == "requests":
            outside = model.predict_proba(read(data, corpus, "outside")[0]).max(axis=1)
            rejected = np.mean(outside < np.quantile(top, 0.05))
    table("`requests/outside` rejected, with 95% of the test requests kept")
    row(f"{rejected:.1%}")


def few_labels(data):
    """Each cell is the macro-F1, its gain over the plain model, and the calibration error."""
    table("corpus", *(f"{size:,} labels" for size in SIZES))
    gains = []
    for corpus in CORPORA:
        (texts, y), (test_texts, test_y) = read(data, corpus), read(data, corpus, "test")
        # The plain model is slow on long texts, so every other one is scored.
        test_texts, test_y = (side[:: 2 if corpus == "articles" else 1] for side in (test_texts, test_y))
        cells = []
        for size in SIZES:
            draws = []
            for draw in range(N_DRAWS):
                rows = np.random.default_rng(draw).choice(len(y), size, replace=False)
                sample = [texts[row] for row in rows], [y[row] for row in rows]
                model, plain = ts.TextClassifier().fit(*sample), plain_model(corpus in ENGLISH).fit(*sample)
                probabilities = model.predict_proba(test_texts)
                predicted = model.classes_[probabilities.argmax(axis=1)]
                error = calibration_error(probabilities.max(axis=1), predicted == test_y)
                draws.append((macro_f1(test_y, predicted), macro_f1(test_y, plain.predict(test_texts)), error))
            ours, theirs, error = np.mean(draws, axis=0)
            gains.append(ours - theirs)
            cells.append(f"{ours:.1f} ({ours - theirs:+.1f}), {error:.3f}")
        row(corpus, *cells)
    print(f"\nThe mean gain is {np.mean(gains):.1f} points.")


def tiny_classes(data):
    corpus = ts.load_corpus(data / "raw" / "intents.jsonl")
    y = np.array(corpus.labels)
    table("`intents.jsonl`, five folds", "macro-F1, mean of the folds", "macro-F1, all folds together", "accuracy")
    for name, model in {"`TextClassifier`": ts.TextClassifier(), "plain model": plain_model(False)}.items():
        draws = []
        for draw in range(N_DRAWS):
            folds = list(StratifiedKFold(5, shuffle=True, random_state=draw).split(y, y))
            predicted = cross_val_predict(model, corpus.texts, y, cv=folds)
            by_fold = np.mean([macro_f1(y[test], predicted[test]) for _, test in folds])
            draws.append((by_fold, macro_f1(y, predicted), 100 * np.mean(predicted == y)))
        row(name, *(f"{figure:.1f}" for figure in np.mean(draws, axis=0)))


def mixed_scripts(data):
    (titles, y), (posts, groups), test = read(data, "titles"), read(data, "newsgroups"), read(data, "titles", "test")
    accuracies = []
    for draw in range(N_DRAWS):
        generator = np.random.default_rng(draw)
        own, other = generator.choice(len(y), 2000, replace=False), generator.choice(len(groups), 400, replace=False)
        alone = [titles[row] for row in own], [y[row] for row in own]
        mixed = alone[0] + [posts[row] for row in other], alone[1] + [groups[row] for row in other]
        accuracies.append([100 * ts.TextClassifier().fit(*sample).score(*test) for sample in (alone, mixed)])
    table("accuracy on `titles`, from 2,000 titles", "with 400 English posts added")
    row(*(f"{accuracy:.1f}" for accuracy in np.mean(accuracies, axis=0)))


def growing_k(data):
    """Cross-validated on at most 12,000 training documents. A fall is from any k to any larger one."""
    ks, demo = (250, 500, 1000, 2000, 4000), demo_corpus()
    table("corpus", "largest fall in macro-F1", "selector")
    for corpus in ("demo", *CORPORA):
        texts, y = (demo.texts, demo.labels) if corpus == "demo" else read(data, corpus)
        step = 1 if corpus == "demo" else -(-len(y) // 12_000)
        comparison = ts.compare_selectors(texts[::step], y[::step], selectors=NINE, k=ks, cv=3, baseline=False)
        means = 100 * comparison.summary().pivot(index="selector", columns="k", values="mean")
        falls = (means.cummax(axis=1) - means).max(axis=1)
        row(corpus, f"{falls.max():.1f}", falls.idxmax() if falls.max() else "")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(full_corpora, few_labels, tiny_classes, mixed_scripts, growing_k)
