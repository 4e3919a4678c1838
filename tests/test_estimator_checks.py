from unittest import SkipTest

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_textsel as ts
from sklearn_textsel.auto import BlendedLinearClassifier

ON_MATRICES = [
    name for name in dir(ts) if name.endswith(("Selector", "Weighter", "Classifier")) and name != "TextClassifier"
]
VARIANTS = [
    ts.TermStrengthSelector(related="cosine"),
    ts.MISelector(2, combine="round_robin"),
    BlendedLinearClassifier(),
]


def inapplicable(estimator):
    is_blend = isinstance(estimator, BlendedLinearClassifier)
    return {"check_decision_proba_consistency": "feeds negative values, whatever the tags say"} if is_blend else {}


@parametrize_with_checks([getattr(ts, name)() for name in ON_MATRICES] + VARIANTS, expected_failed_checks=inapplicable)
def test_scikit_learns_checks(estimator, check):
    if "format_predict_proba" in repr(check) and not hasattr(estimator, "predict_proba"):
        # The check does not apply, and says so.
        with pytest.raises(SkipTest, match="does not have a predict_proba"):
            check(estimator)
    else:
        check(estimator)
