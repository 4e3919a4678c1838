"""The classifiers that an experienced user would assemble today."""

import numpy as np
import rjieba
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from .harness import CHINESE


def is_chinese(corpus):
    return corpus in (*CHINESE, "takeaway")


def expert(corpus):
    """Log tf-idf into a class-balanced LinearSVC. The features are made once, outside the search for C."""
    if is_chinese(corpus):
        features = make_union(
            TfidfVectorizer(analyzer=rjieba.cut, sublinear_tf=True),
            TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        )
    else:
        features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    svm, name = LinearSVC(class_weight="balanced", random_state=0), "C"
    if corpus == "reuters":
        svm, name = OneVsRestClassifier(svm), "estimator__C"
    return make_pipeline(features, GridSearchCV(svm, {name: [0.1, 0.3, 1, 3]}, cv=3, scoring="f1_macro"))


def fasttext_line(corpus):
    """Return the function from a text to the line that fastText reads."""
    if is_chinese(corpus):
        return lambda text: " ".join(rjieba.cut(text)).replace("\n", " ")
    return lambda text: text.lower().replace("\n", " ")


def fit_fasttext(corpus, texts, y, folder):
    """Train fastText with word bigrams for 25 epochs."""
    import fasttext

    rows, line = np.random.default_rng(0).permutation(len(y)), fasttext_line(corpus)
    path = folder / "fasttext.txt"
    path.write_text("".join(f"__label__{y[row]} {line(texts[row])}\n" for row in rows), encoding="utf-8")
    return fasttext.train_supervised(str(path), wordNgrams=2, epoch=25, lr=0.5, thread=1, verbose=0)


def fasttext_labels(corpus, texts, y, test_texts, folder):
    """Give fastText's labels for the test texts."""
    found = fit_fasttext(corpus, texts, y, folder).predict(list(map(fasttext_line(corpus), test_texts)))[0]
    return [labels[0].removeprefix("__label__") for labels in found]
