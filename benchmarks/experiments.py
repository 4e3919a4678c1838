"""Comparisons, classifiers, duplicates and imbalance."""

import warnings

import numpy as np
import rjieba
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, TunedThresholdClassifierCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from sklearn_textsel import (
    ChineseTokenizer,
    LLSFClassifier,
    NBSVMClassifier,
    TermCounter,
    TfidfWeighter,
    Tokens,
    WeightedKNNClassifier,
    compare_selectors,
    duplicate_groups,
)

from .harness import CHINESE, SINGLE_LABEL, main, peak_megabytes, read, read_reuters, row, seconds, table


def weighted(train, test):
    steps = make_pipeline(ChineseTokenizer(), TermCounter(), TfidfWeighter())
    return steps.fit_transform(train), steps.transform(test)


def comparison(data):
    """Nine selectors at two k over three folds, against as many combinations, which differ a little in k."""
    table("classifier", "corpus", "ours, s", "peer, s", "speed-up")
    ks = (500, 2000)
    for corpus in CHINESE:
        texts, y = (side[:: 4 if corpus == "articles" else 1] for side in read(data, corpus))
        for model in (LinearSVC(random_state=0), MultinomialNB()):
            pipeline = make_pipeline(CountVectorizer(analyzer=list), SelectKBest(chi2), TfidfTransformer(), model)
            grid = {"selectkbest__k": [k + step for k in ks for step in range(9)]}
            folds = StratifiedKFold(3, shuffle=True, random_state=0)
            search = GridSearchCV(pipeline, grid, cv=folds, scoring="f1_macro", refit=False)
            compare_selectors(texts[::20], y[::20], k=ks, cv=2)
            mine, theirs = seconds(
                lambda: compare_selectors(texts, y, k=ks, classifiers=model, cv=3, baseline=False),
                lambda: search.fit(list(map(rjieba.cut, texts)), y),
                repeats=1,
            )
            row(type(model).__name__, corpus, f"{mine:.1f}", f"{theirs:.1f}", f"{theirs / mine:.1f}x")


def classifiers(data):
    table("corpus", "kNN predict, s", "peer, s", "speed-up", "macro-F1: kNN", "LLSF", "NB-SVM", "`LinearSVC`")
    for corpus in SINGLE_LABEL:
        (texts, y), (test_texts, test_y) = read(data, corpus), read(data, corpus, "test")
        X, test_X = weighted(texts, test_texts)
        models = [WeightedKNNClassifier(), LLSFClassifier(tol=1e-3), NBSVMClassifier(), LinearSVC(random_state=0)]
        scores = [100 * f1_score(test_y, model.fit(X, y).predict(test_X), average="macro") for model in models]
        peer, queries = KNeighborsClassifier(30, metric="cosine").fit(X, y), test_X[:2500]
        mine, theirs = seconds(lambda: models[0].predict(queries), lambda: peer.predict(queries))
        row(corpus, f"{mine:.2f}", f"{theirs:.2f}", f"{theirs / mine:.1f}x", *(f"{score:.1f}" for score in scores))
    table("work", "peak MB")
    start = f"""
from benchmarks.harness import read, read_reuters
from sklearn_textsel import *
def weigh(texts):
    return TfidfWeighter().fit_transform(TermCounter().fit_transform(ChineseTokenizer().transform(texts)))
data = {str(data)!r}
"""
    jobs = {
        "LLSF on `reuters`, all terms": "texts, y, *_ = read_reuters(data); LLSFClassifier().fit(weigh(texts), y)",
        "kNN, all of `skewed` against itself": "texts, y = read(data, 'skewed'); X = weigh(texts); "
        "WeightedKNNClassifier().fit(X, y).predict(X)",
    }
    for work, job in jobs.items():
        row(work, f"{peak_megabytes(start + job):.0f}")


def shingles(text):
    kept = "".join(filter(str.isalnum, text.lower()))
    return {kept[start : start + 5] for start in range(len(kept) - 4)}


def with_datasketch(texts):
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(threshold=0.8, num_perm=128)
    for number, sketch in enumerate(MinHash.generator(map(str.encode, shingles(text)) for text in texts)):
        index.query(sketch)
        index.insert(number, sketch)


def duplicates(data):
    table("corpus", "documents", "ours, s", "datasketch, s", "speed-up", "pairs by brute force", "found")
    for corpus, size in [("titles", 20_000), ("skewed", 20_000), ("reuters", 5000), ("articles", 1500)]:
        texts = read(data, corpus)[0][:size]
        mine, theirs = seconds(lambda: duplicate_groups(texts), lambda: with_datasketch(texts), repeats=2)
        sets, groups = CountVectorizer(analyzer=shingles).fit_transform(texts), duplicate_groups(texts)
        sizes, found = np.diff(sets.indptr), []
        for first in range(0, len(texts), 1000):
            shared = (sets[first : first + 1000] @ sets.T).tocoo()
            a, b = shared.row + first, shared.col
            close = (a < b) & (shared.data / (sizes[a] + sizes[b] - shared.data) >= 0.8)
            found += (groups[a[close]] == groups[b[close]]).tolist()
        figures = f"{mine:.2f}", f"{theirs:.2f}", f"{theirs / mine:.0f}x"
        row(corpus, len(texts), *figures, len(found), sum(found))


def _small_safe_smote(X, y):
    smallest = np.unique(y, return_counts=True)[1].min()
    return (X, y) if smallest < 2 else SMOTE(k_neighbors=min(5, smallest - 1), random_state=0).fit_resample(X, y)


def imbalance(data):
    (texts, y), (test_texts, test_y) = read(data, "skewed"), read(data, "skewed", "test")
    X, test_X = weighted(texts, test_texts)
    texts, Y, test_texts, test_Y = read_reuters(data)
    stories, test_stories = weighted(texts, test_texts)
    svm = {"random_state": 0, "dual": True}
    samplers = {
        "none": lambda X, y: (X, y),
        "class weights": lambda X, y: (X, y),
        "over-sampling": RandomOverSampler(random_state=0).fit_resample,
        "under-sampling": RandomUnderSampler(random_state=0).fit_resample,
        "SMOTE": _small_safe_smote,
    }

    def report(treatment, single, multiple):
        cases = ((test_y, single), (test_Y, np.column_stack(multiple)))
        scores = (f1_score(*case, average=average) for case in cases for average in ("macro", "micro"))
        row(treatment, *(f"{100 * score:.1f}" for score in scores))

    def moved(X, y):
        if y.sum() < 3:
            return LinearSVC(**svm).fit(X, y)
        return TunedThresholdClassifierCV(LinearSVC(**svm), scoring="f1", cv=3, thresholds=40).fit(X, y)

    table("treatment", "`skewed` macro-F1", "micro-F1", "`reuters` macro-F1", "micro-F1")
    for treatment, resample in samplers.items():
        model = LinearSVC(class_weight="balanced" if treatment == "class weights" else None, **svm)
        single = model.fit(*resample(X, y)).predict(test_X)
        report(treatment, single, [model.fit(*resample(stories, topic)).predict(test_stories) for topic in Y.T])
    # With exclusive classes, the winner is the one furthest above its own threshold.
    classes = np.unique(y)
    tuned = [moved(X, (np.array(y) == label).astype(int)) for label in classes]
    margins = np.array([model.decision_function(test_X) - model.best_threshold_ for model in tuned])
    report("threshold moving", classes[margins.argmax(axis=0)], [moved(stories, t).predict(test_stories) for t in Y.T])


def stop_words_in_ngrams(data):
    """Cross-validated on the training side alone, since it sets a default."""
    table("what n-grams do at a stop word", "titles", "skewed", "newsgroups")
    results = {"run across it": [], "end at it": [], "include it (`stop_words=None`)": []}
    for corpus in ("titles", "skewed", "newsgroups"):
        texts, y = read(data, corpus)
        tokenizer = ChineseTokenizer(stem=False).fit([])
        across, whole = tokenizer.transform(texts), ChineseTokenizer(stop_words=None, stem=False).transform(texts)
        is_stop = np.isin(whole.types.strings.astype(str), tokenizer.stop_words_)[whole.ids]
        breaks, offsets = whole.breaks | np.roll(is_stop, 1), np.r_[0, np.cumsum(~is_stop)][whole.offsets]
        ending = Tokens(whole.ids[~is_stop], offsets, whole.types, breaks[~is_stop])
        counter = TermCounter((1, 2)) if corpus == "newsgroups" else TermCounter(char_ngram_range=(1, 2))
        model = make_pipeline(counter, TfidfWeighter(), OneVsRestClassifier(LinearSVC(random_state=0, tol=0.01)))
        for scores, tokens in zip(results.values(), (across, ending, whole), strict=True):
            scores.append(f"{100 * cross_val_score(model, tokens, y, cv=3, scoring='f1_macro').mean():.1f}")
    for name, scores in results.items():
        row(name, *scores)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    main(comparison, classifiers, duplicates, imbalance, stop_words_in_ngrams)
