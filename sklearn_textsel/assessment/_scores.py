"""Scores with 95% intervals, by the Bayesian bootstrap.

Every score is a function of sums over the documents. So a draw is one weighted sum, and documents with the same outcome
can share one weight.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..utils import Floats, Indices
from ._task import Answers

_RECALL_DEPTHS = (3, 5)
_N_DRAWS, _DRAWS_AT_ONCE, _TAILS = 2000, 100, (0.025, 0.975)


def _outcomes(answers: Answers, is_multilabel: bool) -> Any:
    """Return a row for each answer: whether each class was right, true and chosen, then what is averaged."""
    truth, chosen = answers.truth, answers.chosen
    columns = [np.ones(len(truth)), (truth == chosen).all(axis=1)]
    if is_multilabel:
        n_true = truth.sum(axis=1)
        ranked = np.argsort(-answers.scores, axis=1, kind="stable")[:, : max(_RECALL_DEPTHS)]
        hits = np.take_along_axis(truth, ranked, axis=1)
        columns += [n_true > 0, hits[:, 0], *(hits[:, :k].sum(axis=1) / np.maximum(n_true, 1) for k in _RECALL_DEPTHS)]
    blocks = (truth & chosen, truth, chosen, np.column_stack(columns))
    return sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr", float)


def _metrics(sums: Floats, n_classes: int) -> dict[str, Floats]:
    """Turn weighted sums of `_outcomes`, a row for each draw, into scores."""
    right, true, chosen, rest = np.split(sums, np.arange(1, 4) * n_classes, axis=1)
    n_documents, n_exact, *ranking = rest.T
    sizes = true + chosen
    metrics = {
        "accuracy": n_exact / n_documents,
        "f1_macro": (2 * right / np.maximum(sizes, 1e-300)).sum(axis=1) / np.maximum((sizes > 0).sum(axis=1), 1),
        "f1_micro": 2 * right.sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-300),
    }
    names = ["precision_at_1", *(f"recall_at_{k}" for k in _RECALL_DEPTHS)]
    return metrics | {name: own / np.maximum(ranking[0], 1e-300) for name, own in zip(names, ranking[1:], strict=False)}


def _draw(
    all_answers: Sequence[Answers], units: Indices, is_multilabel: bool
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """Return each set of answers' scores and their total weights. Row 0 is observed, and the rest are paired draws."""
    by_unit = []
    for answers in all_answers:
        cells = np.ones(len(answers.rows)), (units[answers.rows], np.arange(len(answers.rows)))
        by_unit.append(
            sparse.csr_matrix(cells, (units.max() + 1, len(answers.rows))) @ _outcomes(answers, is_multilabel)
        )
    generator = np.random.default_rng(0)
    keys = sum(outcomes @ generator.random(outcomes.shape[1]) for outcomes in by_unit)
    distinct, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    firsts, counts = firsts[distinct > 0], counts[distinct > 0]
    by_unit = [outcomes[firsts] for outcomes in by_unit]

    sums: list[list[Floats]] = [[] for _ in by_unit]
    totals = []
    for block in range(1 + _N_DRAWS // _DRAWS_AT_ONCE):
        # Each unit's weight is exponential, so the sum of those with one outcome follows a gamma distribution.
        weights = generator.gamma(counts, size=(_DRAWS_AT_ONCE, len(counts))) if block else counts[np.newaxis]
        totals.append(weights.sum(axis=1))
        for own, outcomes in zip(sums, by_unit, strict=True):
            own.append(weights @ outcomes)
    pairs = zip(sums, all_answers, strict=True)
    draws = [pd.DataFrame(_metrics(np.vstack(own), len(answers.classes))) for own, answers in pairs]
    # Only the accuracy rests on the documents that have no label.
    shares = np.where(draws[0].columns == "accuracy", 1, all_answers[0].truth.any(axis=1).mean())
    return draws, pd.DataFrame(np.outer(np.hstack(totals), shares), columns=draws[0].columns)


def _interval(draws: pd.DataFrame, totals: pd.DataFrame, worst: int, prior_weight: float) -> dict[str, pd.Series]:
    """Add a little of the best and of the worst outcome to each draw, or ten right of ten would look certain."""
    # Macro-F1 is lower in a draw than it is observed, since a draw leans on fewer documents. That bias is removed.
    draws = draws.iloc[0] + (draws - draws.mean()).mul(draws.index > 0, axis=0)
    good, bad = np.random.default_rng(1).gamma(prior_weight, size=(2, len(totals)))
    padded = (draws * totals).add(good + worst * bad, axis=0).div(totals.add(good + bad, axis=0))[1:]
    low, high = (padded.quantile(tail) for tail in _TAILS)
    return {"low": low.clip(worst, draws.iloc[0]), "high": high.clip(draws.iloc[0], 1)}


def _largest_class_answers(answers: Answers) -> Answers:
    sizes = answers.truth.sum(axis=0)
    chosen = np.arange(len(sizes)) == sizes.argmax()
    shape = answers.truth.shape
    return answers._replace(chosen=np.broadcast_to(chosen, shape), scores=np.broadcast_to(sizes, shape))


def score_table(answers: Answers, units: Indices, is_multilabel: bool) -> pd.DataFrame:
    """Tabulate each score, its interval, and the score of always guessing the largest class."""
    (draws,), totals = _draw([answers], units, is_multilabel)
    guessing = np.asarray(_outcomes(_largest_class_answers(answers), is_multilabel).sum(axis=0))
    baseline = pd.DataFrame(_metrics(guessing, len(answers.classes))).iloc[0]
    # With a weight of one half, the interval of the accuracy is Jeffreys'.
    columns = {"score": draws.iloc[0], **_interval(draws, totals, 0, 0.5), "baseline": baseline}
    return pd.DataFrame(columns).rename_axis("metric")


def difference_table(new: Answers, old: Answers, units: Indices, is_multilabel: bool) -> pd.DataFrame:
    """Tabulate the scores of two sets of answers to the same documents, their difference and its interval."""
    (ours, theirs), totals = _draw([new, old], units, is_multilabel)
    columns = {"new": ours.iloc[0], "old": theirs.iloc[0], "difference": ours.iloc[0] - theirs.iloc[0]}
    return pd.DataFrame(columns | _interval(ours - theirs, totals, -1, 1)).rename_axis("metric")
