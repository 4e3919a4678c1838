"""Scores, thresholds, suspects and comparisons from `assess`."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, ShuffleSplit, StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_textsel import Bootstrap, TextClassifier, assess, load_model, model_info, save_model


def on_characters(classifier):
    return make_pipeline(TfidfVectorizer(analyzer="char"), classifier)


class Lookup(ClassifierMixin, BaseEstimator):
    """Answers the text "n" with row n of fixed probabilities."""

    def __init__(self, probabilities, is_multilabel=False):
        self.probabilities, self.is_multilabel = probabilities, is_multilabel

    def fit(self, X, y):
        self.classes_ = np.arange(self.probabilities.shape[1])
        return self

    def predict_proba(self, X):
        return self.probabilities[[int(text or 0) for text in X]]

    def predict(self, X):
        return (self.predict_proba(X) > 0.5).astype(int) if self.is_multilabel else self.predict_proba(X).argmax(axis=1)


def looked_up(probabilities, y):
    model = Lookup(np.asarray(probabilities), np.ndim(y) == 2).fit(None, None)
    return assess(model, list(map(str, range(len(y)))), y, cv="prefit")


def calibrated(n, seed, n_classes=3):
    generator = np.random.default_rng(seed)
    probabilities = generator.dirichlet([0.25] * n_classes, n)
    return probabilities, (probabilities.cumsum(axis=1)[:, :-1] < generator.random((n, 1))).sum(axis=1)


@pytest.fixture(scope="module")
def assessment(reviews):
    return assess(TextClassifier(), *reviews)


@pytest.mark.parametrize("model", [TextClassifier(), on_characters(LinearSVC()), on_characters(MultinomialNB())])
def test_scores_equal_scikit_learns(reviews, model):
    texts, y = (side[:200] for side in reviews)
    folds = StratifiedKFold(3)
    found, predicted = assess(model, texts, y, cv=folds), cross_val_predict(model, texts, y, cv=folds)
    assert found.scores.loc["accuracy", "score"] == pytest.approx(metrics.accuracy_score(y, predicted))
    assert found.scores.loc["f1_macro", "score"] == pytest.approx(metrics.f1_score(y, predicted, average="macro"))
    expected = metrics.precision_recall_fscore_support(y, predicted, labels=found.per_class.index)
    assert found.per_class.to_numpy() == pytest.approx(np.transpose(expected))
    assert found.scores.loc["accuracy", "baseline"] == pytest.approx(67 / 200)
    assert found.suspects().sort_values("row")["suggested"].tolist() == predicted.tolist()
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(("n_right", "n"), [(10, 10), (15, 20), (900, 1000)])
def test_the_accuracys_interval_is_jeffreys(n_right, n):
    y = np.arange(n) % 2
    scores = looked_up(np.eye(2)[np.where(np.arange(n) < n_right, y, 1 - y)], y).scores
    low, high = stats.beta(n_right + 0.5, n - n_right + 0.5).interval(0.95)
    assert scores.loc["accuracy", ["low", "high"]].tolist() == pytest.approx([low, high], abs=0.1 * (high - low))


def test_intervals_cover_the_true_macro_f1():
    probabilities, y = calibrated(100_000, 0)
    truth = metrics.f1_score(y, probabilities.argmax(axis=1), average="macro")
    rows = [looked_up(*calibrated(100, seed)).scores.loc["f1_macro"] for seed in range(1, 61)]
    assert sum(row.low < truth < row.high for row in rows) >= 53


def test_duplicates_neither_leak_nor_narrow_the_interval(new_reviews):
    texts, y = new_reviews(90, signal=0)
    once, often = (
        assess(on_characters(KNeighborsClassifier(1)), texts * n, y * n).scores.loc["accuracy"] for n in (1, 5)
    )
    assert often.score < 0.5
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.2)


def test_groups_stay_together(new_reviews):
    texts, y = new_reviews(120, signal=0)
    groups = np.arange(120) % 30
    texts = [text + chr(0x5000 + group) * 9 for text, group in zip(texts, groups, strict=True)]
    model = on_characters(LinearSVC())
    assert assess(model, texts, y).scores.loc["accuracy", "score"] > 0.9
    assert "not clearly better than guessing" in assess(model, texts, y, groups=groups).verdict()


def test_ranking_scores_for_several_labels():
    generator = np.random.default_rng(0)
    probabilities = generator.random((80, 7))
    y = (generator.random((80, 7)) < probabilities / 2).astype(int)
    scores = looked_up(probabilities, y).scores["score"]
    ranked = [(own[np.argsort(-row)], own.sum()) for row, own in zip(probabilities, y, strict=True) if own.any()]
    assert scores["precision_at_1"] == pytest.approx(np.mean([hits[0] for hits, _ in ranked]))
    assert scores["recall_at_3"] == pytest.approx(np.mean([hits[:3].sum() / n for hits, n in ranked]))
    assert scores["f1_micro"] == pytest.approx(metrics.f1_score(y, probabilities > 0.5, average="micro"))


@pytest.mark.parametrize(
    ("model", "cv"),
    [
        (TextClassifier(), 3),
        (TextClassifier(), "internal"),
        (on_characters(OneVsRestClassifier(LinearSVC())), 3),
        (on_characters(RandomForestClassifier(20, random_state=0)), 3),
    ],
)
def test_lists_of_labels(new_reviews, model, cv):
    texts, y = new_reviews(150, signal=0.9)
    lists = [[label, "出行"] if label == "酒店" else [label] for label in y]
    lists[4] = ["手机"]
    found = assess(model, texts, lists, cv=cv)
    assert set(found.per_class.index) == {"酒店", "出行", "水果", "手机"}
    assert found.scores.loc["precision_at_1", "score"] > 0.9
    assert found.suspects(1).loc[0, ["row", "label", "suggested"]].tolist() == [4, ["手机"], ["水果"]]
    assert "micro-F1" in found._repr_html_()


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(3, test_size=0.5, random_state=0), Bootstrap(3), [(range(99), range(99, 240))]]
)
def test_splits_that_repeat_or_omit_rows(reviews, cv):
    found = assess(on_characters(MultinomialNB()), *reviews, cv=cv)
    assert found.suspects()["row"].is_unique
    assert len(found.suspects()) == found.n_scored < 240
    assert found.learning_curve["accuracy"].iloc[-1] == found.scores.loc["accuracy", "score"] > 0.8


def test_a_search_and_an_iterator_of_unlabelled_texts(reviews, new_reviews):
    search = GridSearchCV(TextClassifier(), {"max_terms": [None]}, cv=2)
    found = assess(search, reviews[0][:45], reviews[1][:45], cv=2, unlabelled=iter(new_reviews(500, 1)[0]))
    assert all(model.estimator.n_unlabelled_ for model in found._answers.models)


def test_a_fitted_model_with_other_classes(reviews, new_reviews):
    model, (texts, y) = TextClassifier().fit(*reviews), new_reviews(60, 1)
    y = ["新的" if label == "手机" else label for label in y]
    with pytest.warns(UserWarning, match="never saw 1 of the labels"):
        found = assess(model, texts, y, cv="prefit")
    assert found.scores.loc["accuracy", "score"] == pytest.approx(model.score(texts, y))
    with pytest.raises(ValueError, match="needs cross-validation"):
        _ = found.learning_curve
    with pytest.warns(UserWarning, match="trained on 240 of these 240"):
        assess(model, *reviews, cv="prefit")


def test_the_learning_curve(assessment, new_reviews, real_reviews):
    curve = assessment.learning_curve
    assert curve.index.tolist() == [24, 48, 96, 192]
    assert curve["f1_macro"].iloc[0] < curve["low"].iloc[-1]
    assert "more labels will probably help" in assess(TextClassifier(), *real_reviews).verdict(with_curve=True)
    assert "not clear" in assess(TextClassifier(), *new_reviews(100, signal=1)).verdict(with_curve=True)


def test_classes_are_in_natural_order():
    names = [f"class {number}" for number in (1, 2, 10)]
    texts = [f"{letter * 3}{row}" for row in range(5) for letter in "甲乙丙"]
    assert assess(on_characters(MultinomialNB()), texts, names * 5).per_class.index.tolist() == names


def test_thresholds_hold_on_new_texts():
    probabilities, y = calibrated(100_000, 0)
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    thresholds = [looked_up(*calibrated(1000, seed)).threshold(0.95) for seed in range(1, 21)]
    assert sum(is_right[top >= threshold].mean() >= 0.94 for threshold in thresholds) >= 18
    assert np.mean([is_right[top >= threshold].mean() for threshold in thresholds]) < 0.965


@given(st.integers(0, 100), st.sampled_from([0.6, 0.8, 0.9]))
@settings(max_examples=15)
def test_the_threshold_equals_a_loop(seed, precision):
    probabilities, y = calibrated(150, seed)
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y

    def bound(level):
        return stats.binomtest(is_right[top >= level].sum(), (top >= level).sum()).proportion_ci(0.6).low

    found, expected = looked_up(probabilities, y), next(level for level in np.sort(top) if bound(level) >= precision)
    assert found.threshold(precision) == pytest.approx(expected, abs=1e-6)
    assert found.precision_table.loc[0.8, "coverage"] == pytest.approx(np.mean(top >= found.threshold(0.8)))


def test_few_labels_cannot_support_a_high_precision():
    found = looked_up(np.eye(2)[[0, 1] * 5], [0, 1] * 5)
    with pytest.raises(ValueError, match=r"cannot support a precision of 95%. The most that they support is 85.1%"):
        found.threshold()
    assert found.precision_table["coverage"].isna().tolist() == [False, True, True, True, True]


def test_thresholds_are_saved(assessment, reviews, tmp_path):
    save_model(TextClassifier().fit(*reviews), tmp_path / "model", thresholds=assessment.thresholds)
    assert pd.DataFrame(model_info(tmp_path / "model")["thresholds"]).equals(assessment.thresholds)
    answers = load_model(tmp_path / "model").answer(reviews[0], min_probability=assessment.threshold(0.97))
    assert 0.5 < answers["predicted"].notna().mean() < 1


@pytest.mark.parametrize("cv", [None, "internal"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_suspects(new_reviews, cv, n_classes):
    texts, y = ([own for row, own in enumerate(side) if row % 3 < n_classes] for side in new_reviews(300, signal=0.6))
    right, wrong = y.copy(), [5, 50, 77, 120]
    for row in wrong:
        y[row] = y[row + 1]
    # No model can know which label this text should have.
    texts, y = [*texts, *["魑魅魍魉"] * 3], [*y, y[0], y[0], y[1]]
    found = assess(TextClassifier(), pd.Series(texts, np.arange(len(y))[::-1]), y, cv=cv)
    first, n = found.suspects(5), len(right)
    assert first.loc[0, ["row", "conflicts_with"]].tolist() == [n + 2, [n, n + 1]]
    assert sorted(first["row"][1:]) == wrong
    for suspect in first[1:].itertuples():
        assert (suspect.text, suspect.label, suspect.suggested) == (
            texts[suspect.row],
            y[suspect.row],
            right[suspect.row],
        )
        assert suspect.probability > 0.5 > suspect.label_probability
        assert all(term in suspect.text for term in suspect.terms)
        assert (
            sum(suspect.terms[0] in text for text, label in zip(texts, right, strict=False) if label == suspect.label)
            == 0
        )
    assert sorted(found.suspects()["row"]) == list(range(len(y)))
    assert found.suspects()[:5].equals(first)


def test_compare():
    probabilities, y = calibrated(400, 0)
    worse = probabilities.copy()
    worse[:100] = np.roll(worse[:100], 1, axis=1)
    new, old = looked_up(probabilities, y), looked_up(worse, y)
    difference = new.compare(old)
    gains = (probabilities.argmax(axis=1) == y).astype(int) - (worse.argmax(axis=1) == y)
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    row = difference.scores.loc["accuracy"]
    assert [row.difference, row.low, row.high] == pytest.approx([gains.mean(), *expected], abs=0.007)
    assert sorted(difference.changed["row"]) == list(range(100))
    assert difference.changed["change"].value_counts()["fixed"] == (gains > 0).sum()
    assert "is better than" in repr(difference)
    assert "is worse than" in old.compare(new).verdict()
    assert new.compare(Lookup(worse).fit(None, None)).scores.equals(difference.scores)
    with pytest.raises(ValueError, match="same texts"):
        new.compare(looked_up(worse, y[::-1]))


def test_two_fixed_answers_prove_nothing():
    y = np.arange(50) % 2
    old = np.eye(2)[np.where(np.arange(50) < 2, 1 - y, y)]
    assert "not clearly different" in looked_up(np.eye(2)[y], y).compare(looked_up(old, y)).verdict()


def test_compare_with_a_model_on_the_same_folds(assessment):
    same = assessment.compare(TextClassifier())
    assert same.changed.empty
    assert not same.scores["difference"].any()


def test_the_page(assessment, tmp_path, monkeypatch):
    assessment.to_html(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text("utf-8")
    opening = BeautifulSoup(text, "lxml").body.get_text(" ", strip=True)[:600]
    assert f"right for {assessment.scores.loc['accuracy', 'score']:.1%}" in opening
    assert "TextClassifier()" in opening
    # Nothing is fitted again.
    monkeypatch.setattr(TextClassifier, "fit", None)
    assert BeautifulSoup(assessment._repr_html_(), "lxml").iframe["srcdoc"] == text
    assert pickle.loads(pickle.dumps(assessment)).verdict(with_curve=True) in opening


def test_the_page_leaves_matplotlib_alone(tmp_path):
    code = """if True:
        import sys, matplotlib, sklearn_textsel as ts
        matplotlib.use("pdf")
        texts = [f"{word}{number}" for number in range(30) for word in ("酒店", "水果")]
        ts.assess(ts.TextClassifier(), texts, [0, 1] * 30).to_html(sys.argv[1])
        assert matplotlib.get_backend() == "pdf" and "matplotlib.pyplot" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code, tmp_path / "page.html"], check=True)
    assert 'id="curve"' in (tmp_path / "page.html").read_text("utf-8")


def test_mistakes(assessment, reviews):
    svm = on_characters(LinearSVC())
    for message, call in {
        "cv must be": lambda: assess(svm, *reviews, cv="five"),
        "needs a TextClassifier": lambda: assess(svm, *reviews, cv="internal"),
        "inconsistent numbers": lambda: assess(svm, reviews[0], reviews[1][1:]),
        "too few distinct": lambda: assess(svm, ["一样"] * 4, [0, 1] * 2),
        "no probabilities": lambda: assess(svm, *reviews).threshold(),
        "precision == 95": lambda: assessment.threshold(95),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(NotFittedError):
        assess(TextClassifier(), *reviews, cv="prefit")


@given(st.data())
@settings(max_examples=25)
def test_any_tiny_input_gets_a_page(data):
    texts = ["天", "地", "人", "和", *data.draw(st.lists(st.text("天地人和 ab，", max_size=4), max_size=8))]
    label = st.sets(st.integers(0, 2)) if (is_multilabel := data.draw(st.booleans())) else st.integers(0, 2)
    y = [*([{0}, {1}] if is_multilabel else [0, 1]) * 2, *(data.draw(label) for _ in texts[4:])]
    found = assess(TextClassifier(), texts, y, cv=data.draw(st.sampled_from([None, "internal"])))
    assert found.scores.to_numpy().min() >= 0
    assert found.scores.to_numpy().max() <= 1
    assert "nan" not in BeautifulSoup(found._page, "lxml").body.text


def test_texts_without_a_label_do_not_narrow_the_ranking_scores():
    y = np.vstack([np.eye(2, dtype=int)[[0, 1] * 5], np.zeros((500, 2), int)])
    assert looked_up(y * 0.8, y).scores.loc["precision_at_1", "low"] == pytest.approx(
        stats.beta(10.5, 0.5).ppf(0.025), abs=0.03
    )


class Body(BaseEstimator):
    """A user's step, which records no column names."""

    def fit(self, X, y):
        return self

    def transform(self, X):
        return X["body"]


def test_any_model_gets_its_own_dataframe(reviews):
    model = make_pipeline(Body(), TfidfVectorizer(analyzer="char"), MultinomialNB())
    found = assess(model, pd.DataFrame({"body": reviews[0], "id": range(240)}), reviews[1])
    assert found.scores.equals(assess(model[1:], *reviews).scores)
