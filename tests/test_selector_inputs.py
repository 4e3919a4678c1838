"""Selectors warn about numeric columns whose values they would ignore."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts

pytestmark = pytest.mark.filterwarnings("error")
SELECTOR_NAMES = [name for name in dir(ts) if name.endswith("Selector") and name != "ComplementarySelector"]


@pytest.mark.parametrize("name", SELECTOR_NAMES)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_iris_warns(name, method):
    with pytest.warns(UserWarning, match=rf"{name} .*'petal width \(cm\)'\] of X are never zero") as caught:
        getattr(getattr(ts, name)(k=2), method)(*load_iris(return_X_y=True, as_frame=True))
    assert [warning.filename for warning in caught] == [__file__]


def test_score_function_warns():
    with pytest.warns(UserWarning, match="never zero"):
        SelectKBest(ts.score_func("ig"), k=2).fit(*load_iris(return_X_y=True))


def test_complementary_selector_uses_the_values():
    # The petal measurements are the columns 2 and 3, and they separate the species best.
    assert ts.ComplementarySelector(k=1).fit(*load_iris(return_X_y=True)).get_support(indices=True)[0] in (2, 3)


@pytest.mark.parametrize("weighter", ["passthrough", ts.TfidfWeighter()], ids=["counts", "tfidf"])
def test_rating_after_a_column_transformer_warns(real_reviews, weighter):
    texts, y = real_reviews
    ratings = np.random.default_rng(0).integers(1, 4, len(y)) + 2 * (np.array(y) == y[0])
    text_branch = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), weighter)
    features = ColumnTransformer([("rating", "passthrough", ["rating"]), ("text", text_branch, "text")])
    with pytest.warns(UserWarning, match=r"columns \[0\] of X .* text branch"):
        make_pipeline(features, ts.ChiSquareSelector(100)).fit(pd.DataFrame({"text": texts, "rating": ratings}), y)


@pytest.mark.parametrize("term", ["constant", "proportional_to_length", "random"])
@pytest.mark.parametrize("weighter", ["passthrough", ts.TfidfWeighter()], ids=["counts", "tfidf"])
def test_term_in_every_document_scores_zero_without_a_warning(real_reviews, term, weighter):
    texts, y = real_reviews
    X, generator = ts.TermCounter().fit_transform(ts.ChineseTokenizer().transform(texts)), np.random.default_rng(0)
    rates = {"constant": 0, "proportional_to_length": np.array(list(map(len, texts))) / 20, "random": 2}
    X = sparse.hstack([1.0 + generator.poisson(rates[term], len(y))[:, np.newaxis], X], "csr")
    assert make_pipeline(weighter, ts.ChiSquareSelector()).fit(X, y)[-1].scores_[0] == 0
