import io
import warnings

import joblib
import matplotlib
import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

import sklearn_textsel as ts

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore:These splits put copies")


@pytest.mark.parametrize("sampler", [None, SMOTE(random_state=0), ts.TextOverSampler(), ts.NoiseFilter(10)], ids=repr)
def test_scores_equal_a_grid_search(real_reviews, sampler):
    texts, y = (side[300:700] for side in real_reviews)
    selectors = [ts.MISelector(), ts.DFSelector(), ts.ComplementarySelector(), SelectKBest(chi2)]
    models = [LinearSVC(random_state=0), MultinomialNB()]
    options = {"selectors": selectors, "k": (20, 200), "classifiers": models, "cv": 2, "sampler": sampler}
    comparison = ts.compare_selectors(texts, y, baseline=False, **options)
    steps = [("t", ts.ChineseTokenizer()), ("c", ts.TermCounter()), ("s", None), ("w", ts.TfidfWeighter()), ("m", None)]
    steps.insert(4 if isinstance(sampler, SMOTE) else 0, ("sample", sampler))
    grid = [{"s": [s], "s__k": [k], "m": [m]} for s in selectors for k in (20, 200) for m in models]
    search = GridSearchCV(
        Pipeline([*steps[:-1], ("m", models[0])]), grid, cv=comparison.splits, scoring="f1_macro"
    ).fit(texts, y)
    assert list(comparison.results) == ["selector", "k", "classifier", "split", "score"]
    assert_allclose(
        comparison.results["score"], np.ravel([search.cv_results_[f"split{n}_test_score"] for n in range(2)], "F")
    )
    assert comparison.best_pipeline().predict(texts).tolist() == search.predict(texts).tolist()


def test_shuffled_labels_score_at_chance_even_with_copies(real_reviews):
    texts = real_reviews[0][:500]
    y = np.random.default_rng(0).integers(2, size=500).tolist()
    comparison = ts.compare_selectors([*texts, *(f"{text}！" for text in texts)], y * 2, k=500, cv=3)
    assert len(comparison.summary()) == 10
    assert comparison.summary()["mean"].max() < 0.57


@pytest.mark.parametrize("cv", [3, ts.HoldOut(), ts.Bootstrap(2), GroupKFold(3)], ids=repr)
def test_copies_stay_on_one_side(reviews, cv):
    for train, test in ts.compare_selectors(reviews[0] * 2, reviews[1] * 2, selectors="df", k=5, cv=cv).splits:
        assert not set(train % 240) & set(test % 240)


def test_groups_and_copies_together(reviews):
    groups = np.arange(480) // 7
    for train, test in ts.compare_selectors(reviews[0] * 2, reviews[1] * 2, selectors="df", k=5, groups=groups).splits:
        assert not set(train % 240) & set(test % 240)
        assert not set(groups[train]) & set(groups[test])


def test_leaks_in_the_users_own_choices_are_named(reviews):
    with pytest.warns(UserWarning, match="copies of up to 240"):
        ts.compare_selectors(reviews[0] * 2, reviews[1] * 2, selectors="df", k=5, cv=KFold(2))
    with pytest.raises(ValueError, match="learn nothing"):
        ts.compare_selectors(*reviews, tokenizer=CountVectorizer())


@pytest.fixture(scope="module")
def comparison(reviews):
    selectors = {"卡方 $x^$": "chi_square", "_ig": ts.IGSelector(), "df": "df"}
    return ts.compare_selectors(*reviews, selectors=selectors, k=(2, 30), cv=4, n_jobs=2)


def test_summary(comparison, reviews):
    summary = comparison.summary().set_index(["selector", "k"])
    assert summary["mean"].is_monotonic_decreasing
    assert ((summary["low"] < summary["mean"]) & (summary["mean"] < summary["high"])).all()
    assert summary["tied_with_best"][[("_ig", 30), ("df", 2)]].tolist() == [True, False]
    texts, y = map(np.array, reviews)
    steps = Pipeline([("t", ts.ChineseTokenizer()), ("c", ts.TermCounter()), ("s", ts.IGSelector(2))])
    empty = [steps.fit(texts[a], y[a]).transform(texts[b]).getnnz(axis=1) == 0 for a, b in comparison.splits]
    assert summary["empty_share"]["_ig", 2] == pytest.approx(np.mean(empty))
    shares = comparison.agreement(30)
    assert shares.loc["_ig", "卡方 $x^$"] > 0.95 > 0.5 > shares.loc["_ig", "df"]


def test_plots_show_names_as_typed(comparison):
    from sklearn_textsel.evaluation._plots import _chinese_family

    if _chinese_family() is None:
        pytest.skip("needs a Chinese font")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*[Gg]lyph")
        figure = comparison.plot()
        for drawn in (figure, comparison.plot_agreement()):
            drawn.savefig(io.BytesIO())
    assert [text.get_text() for text in figure.legends[0].texts] == ["卡方 $x^$", "_ig", "df", "all terms"]
    assert list(figure.axes[0].lines[0].get_xdata()) == [2, 30]


def test_one_failure_does_not_lose_the_rest(reviews, capsys):
    models = {"good": MultinomialNB(), "bad": LinearSVC(C=-1)}
    with pytest.warns(FitFailedWarning, match="6 of 8 fits failed"):
        comparison = ts.compare_selectors(
            *reviews, selectors="ig", k=(5, -1), classifiers=models, cv=2, baseline=False, progress=True
        )
    assert comparison.summary()["mean"].notna().tolist() == [True, False, False, False]
    assert comparison.failures["error"].str.contains("'C' parameter|k must be").all()
    assert "Comparing" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"Every combination failed.*no terms"):
        ts.compare_selectors(list("，。！？"), [0, 1, 0, 1], cv=2)


def test_multi_label_tokens_and_class_names_in_parameters(reviews):
    texts, y = reviews
    Y = np.array([[label == "酒店", label != "水果"] for label in y])
    assert (
        ts.compare_selectors(ts.ChineseTokenizer().transform(texts), Y, selectors="ig", k=30).results["score"].min()
        > 0.8
    )
    weighted = LinearSVC(class_weight={"酒店": 2, "水果": 1, "手机": 1})
    assert ts.compare_selectors(texts, y, selectors="ig", k=30, classifiers=weighted).failures.empty


def test_global_settings_are_no_obstacle(reviews):
    def scores(n_jobs):
        options = {"selectors": ["ig", "df"], "k": 9, "cv": 2, "weighter": Normalizer(), "n_jobs": n_jobs}
        model = Pipeline(
            [
                ("t", ts.ChineseTokenizer()),
                ("c", ts.TermCounter()),
                ("s", ts.IGSelector(9)),
                ("w", ts.TfidfWeighter()),
                ("m", MultinomialNB()),
            ]
        )
        estimate = ts.bootstrap_score(model, *reviews, n_splits=2, random_state=0, n_jobs=n_jobs)
        return [*ts.compare_selectors(*reviews, **options).results["score"], estimate.score]

    expected = scores(1)
    with config_context(transform_output="pandas"):
        assert scores(1) == expected
    with joblib.parallel_config(backend="multiprocessing"):
        assert scores(2) == expected


def test_the_floor_is_shown_and_can_be_turned_off(real_reviews):
    options = {"selectors": ["mi", "ig"], "k": 200, "cv": 2, "baseline": False}
    floored, plain = (ts.compare_selectors(*real_reviews, floor=floor, **options) for floor in (True, False))
    floors = floored.summary().set_index("selector")["floor"]
    assert floors["mi"] >= 2
    assert np.isnan(floors["ig"])
    assert plain.summary()["floor"].isna().all()
    textbook = ts.compare_selectors(*real_reviews, **options | {"selectors": [ts.MISelector(min_df=1), "ig"]})
    assert plain.results["score"].tolist() == textbook.results["score"].tolist() != floored.results["score"].tolist()
    assert [text.get_text() for text in floored.plot().legends[0].texts] == ["mi (with floor)", "ig"]


def test_little_data_gives_no_impossible_interval_and_one_split_no_verdict(new_reviews):
    summary = ts.compare_selectors(*new_reviews(11), k=5, cv=3).summary()
    assert (summary["low"].min(), summary["high"].max()) == (0, 1)
    assert ts.compare_selectors(*new_reviews(30), k=5, cv=ts.HoldOut()).summary()["tied_with_best"].isna().all()


def test_a_class_of_one_stays_in_training(reviews):
    comparison = ts.compare_selectors([*reviews[0], "独一无二"], [*reviews[1], "孤"], selectors="ig", k=50)
    assert all(240 in train and 240 not in test for train, test in comparison.splits)
    assert sorted(np.concatenate([test for _, test in comparison.splits])) == list(range(240))


def test_smote_says_what_it_lacks(reviews):
    texts, y = [*reviews[0], "小说", "作者", "情节", "文笔"], [*reviews[1], *["书"] * 4]
    with pytest.raises(ValueError, match=r"class '书' has 2.*k_neighbors=1.*TextOverSampler"):
        ts.compare_selectors(texts, y, selectors="ig", k=50, cv=2, sampler=SMOTE())
    with pytest.raises((TypeError, ValueError), match="TermCounter"):
        Pipeline([("t", ts.ChineseTokenizer()), ("s", SMOTE()), ("m", LinearSVC())]).fit(*reviews)


def test_several_metrics_in_one_run(reviews):
    options = {"selectors": {"<b>ig</b>": "ig"}, "k": [3, 10], "cv": 3}
    both = ts.compare_selectors(*reviews, scoring={"F1": "f1_macro", "recall": "recall_macro"}, **options)
    for name, metric in (("F1", "f1_macro"), ("recall", "recall_macro")):
        alone = ts.compare_selectors(*reviews, scoring=metric, **options)
        assert both.results[name].equals(alone.results["score"])
        assert both.summary(metric=name).drop(columns=["F1", "recall"]).equals(alone.summary())
    assert both.summary()["mean"].equals(both.summary()["F1"])
    assert both._repr_html_().count("<td>&lt;b&gt;ig&lt;/b&gt;</td>") == 2
    with pytest.raises(ValueError, match="was not measured"):
        both.summary(metric="accuracy")
