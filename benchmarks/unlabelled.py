"""What unlabelled texts add to a few labels, and what they cost."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier

from sklearn_textsel import TextClassifier

from .classifier import calibration_error
from .harness import arrays, main, peak_megabytes, read_reuters, row, seconds, table
from .trust import CORPORA, ENGLISH, N_DRAWS, macro_f1

SIZES = (30, 100, 200, 1000, "half")
OTHER_CORPUS = {"titles": "skewed", "skewed": "takeaway", "takeaway": "skewed", "newsgroups": "reuters"}
# Chosen on held-out training titles. Without equal class weights, one class takes over.
BASE_MODELS = {
    "logistic regression": LogisticRegression(C=10, class_weight="balanced"),
    "naive Bayes": MultinomialNB(alpha=0.03, fit_prior=False),
}


def self_training(corpus, base, texts, y, unlabelled):
    """Fit scikit-learn's self-training with its vectorizer."""
    terms = {} if corpus in ENGLISH else {"analyzer": "char", "ngram_range": (1, 2)}
    vectorizer = TfidfVectorizer(min_df=2, sublinear_tf=True, **terms)
    model = make_pipeline(vectorizer, SelfTrainingClassifier(BASE_MODELS[base]))
    return model.fit([*texts, *unlabelled], np.array([*y, *[-1] * len(unlabelled)], object))


def draw(data, corpus, size, seed, pool="rest"):
    """Return labelled texts, their labels, unlabelled texts, test texts and test labels."""
    (texts, y), (test_texts, test_y) = arrays(data, corpus), arrays(data, corpus, "test")
    generator = np.random.default_rng(seed)
    order, classes = generator.permutation(len(y)), sorted(set(y))
    size = len(y) // 2 if size == "half" else size
    rows = order[:size]
    if pool == "half of the classes have no label":
        known = generator.choice(classes, len(classes) // 2, replace=False)
        rows, tested = order[np.isin(y[order], known)][:size], np.isin(test_y, known)
        test_texts, test_y = test_texts[tested], test_y[tested]
    elif pool == "as many labels for each class":
        rows = np.concatenate([order[y[order] == label][: size // len(classes)] for label in classes])
    unlabelled = texts[order[~np.isin(order, rows)]]
    if pool == "another corpus":
        unlabelled = arrays(data, OTHER_CORPUS[corpus])[0]
    elif pool == "nine tenths are copies of 20 texts":
        copies = [f"{text} {number}" for number in range(225) for text in unlabelled[:20]]
        unlabelled = [*unlabelled[:500], *copies]
    return texts[rows], y[rows], unlabelled, test_texts, test_y


def measure(data, corpus, size, seed, pool):
    """Return the macro-F1 without and with the unlabelled texts, and the calibration error with them."""
    texts, y, unlabelled, test_texts, test_y = draw(data, corpus, size, seed, pool)
    without = macro_f1(test_y.tolist(), TextClassifier().fit(texts, y).predict(test_texts))
    model = TextClassifier().fit(texts, y, unlabelled=unlabelled)
    probabilities = model.predict_proba(test_texts)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    error = calibration_error(probabilities.max(axis=1), predicted == test_y)
    return without, macro_f1(test_y.tolist(), predicted), error


def mean_of_draws(job):
    # Nothing here is timed, so every core may work.
    return np.mean(Parallel(-1)(delayed(job)(seed) for seed in range(N_DRAWS)), axis=0)


def cell(data, corpus, size, pool="rest"):
    without, ours, error = mean_of_draws(lambda seed: measure(data, corpus, size, seed, pool))
    return f"{ours:.1f} ({ours - without:+.1f}), {error:.3f}"


def gains(data):
    """Each cell is the macro-F1, its gain over the labels alone, and the calibration error."""
    table("corpus", *(f"{size} labels" for size in SIZES))
    for corpus in CORPORA:
        row(corpus, *(cell(data, corpus, size) for size in SIZES))


def bad_pools(data):
    sizes = (30, 100, 1000)
    table("unlabelled texts", "corpus", *(f"{size} labels" for size in sizes))
    pools = {
        "another corpus": OTHER_CORPUS,
        "half of the classes have no label": ("titles", "skewed", "newsgroups"),
        "as many labels for each class": ("skewed", "takeaway"),
        "nine tenths are copies of 20 texts": ("titles", "skewed", "takeaway"),
    }
    for pool, corpora in pools.items():
        for corpus in corpora:
            row(pool, corpus, *(cell(data, corpus, size, pool) for size in sizes))


def multi_label(data):
    texts, y, test_texts, test_y = read_reuters(data)
    texts = np.array(texts, object)

    def scores(size, seed):
        order = np.random.default_rng(seed).permutation(len(y))
        rows, pools = order[:size], (None, texts[order[size:]])
        answers = [TextClassifier().fit(texts[rows], y[rows], unlabelled=pool).predict(test_texts) for pool in pools]
        return [
            [100 * f1_score(test_y, own, average=a, zero_division=0) for own in answers] for a in ("micro", "macro")
        ]

    table("labels from `reuters`", "micro-F1", "macro-F1")
    for size in (30, 200, 1000):
        means = mean_of_draws(lambda seed: scores(size, seed))
        row(size, *(f"{ours:.1f} ({ours - without:+.1f})" for without, ours in means))


def self_training_scores(data):
    """The peer is slow, so it gets the first 3,000 characters of 8,000 unlabelled texts, in one draw."""

    def score(corpus, base, size):
        warnings.simplefilter("ignore")
        texts, y, unlabelled, test_texts, test_y = draw(data, corpus, size, 0)
        model = self_training(corpus, base, texts, y, [text[:3000] for text in unlabelled[:8000]])
        return f"{macro_f1(test_y.tolist(), model.predict(test_texts).tolist()):.1f}"

    cases = [(base, size) for base in BASE_MODELS for size in (200, 1000)]
    table("corpus", *(f"{base}, {size} labels" for base, size in cases))
    for corpus in CORPORA:
        row(corpus, *Parallel(-1)(delayed(score)(corpus, *case) for case in cases))


def speed(data):
    texts, y, unlabelled, test_texts, _ = draw(data, "titles", 200, 0)
    unlabelled = [*unlabelled, *test_texts][:20_000]
    models = TextClassifier().fit(texts, y, unlabelled=unlabelled), TextClassifier().fit(texts, y)
    ours, *theirs = seconds(
        lambda: TextClassifier().fit(texts, y, unlabelled=unlabelled),
        *(lambda base=base: self_training("titles", base, texts, y, unlabelled) for base in BASE_MODELS),
    )
    table(
        "fit, 200 labels and 20,000 unlabelled titles",
        *(f"faster than self-training of {base}" for base in BASE_MODELS),
    )
    row(f"{ours:.2f} s", *(f"{own / ours:.1f}x" for own in theirs))
    batch = seconds(*(lambda model=model: model.predict(test_texts) for model in models))
    single = seconds(*(lambda model=model: [model.predict([text]) for text in test_texts[:1000]] for model in models))
    table("prediction time, as a multiple of the model without them: batch", "one text")
    row(*(f"{with_them / without:.2f}" for with_them, without in (batch, single)))


# Joining halves of two titles makes any number of distinct short texts.
MANY_TEXTS = """
import time, numpy as np
from benchmarks.harness import read
from sklearn_textsel import TextClassifier
texts, y = read({data!r}, "titles")
classes = [np.flatnonzero(np.array(y) == label) for label in sorted(set(y))]
pairs = np.concatenate([np.random.default_rng(0).choice(rows, ({n} // len(classes), 2)) for rows in classes])
unlabelled = [texts[first][:10] + texts[second][10:] for first, second in pairs.tolist()]
TextClassifier().fit(texts[::100], y[::100], unlabelled=unlabelled[::1000])
start = time.perf_counter()
model = TextClassifier().fit(texts[::100], y[::100], unlabelled=unlabelled)
open({log!r}, "w").write(f"{{model.n_unlabelled_:,}} {{time.perf_counter() - start:.1f}}")
"""


def growth(data):
    table("unlabelled texts", "used", "fit, s", "peak memory, MB")
    with tempfile.NamedTemporaryFile("r") as log:
        for n in (10_000, 100_000, 1_000_000):
            megabytes = peak_megabytes(MANY_TEXTS.format(data=str(data), n=n, log=log.name))
            row(f"{n:,}", *Path(log.name).read_text().split(), f"{megabytes:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(gains, bad_pools, multi_label, self_training_scores, speed, growth)
