"""The findings of an assessment, in sentences."""

from typing import Any

import pandas as pd


def score_verdict(scores: pd.DataFrame, largest_class: Any, is_multilabel: bool) -> str:
    """Compare the model with guessing."""
    own = scores.loc["f1_micro" if is_multilabel else "accuracy"]
    interval = f"(95% interval: {own.low:.1%} to {own.high:.1%})"
    guessing = f'Always guessing the largest class, "{largest_class!s:.60}",'
    if is_multilabel:
        facts = f"The model's micro-F1 is {own.score:.1%} {interval}. {guessing} scores {own.baseline:.1%}."
    else:
        facts = f"The model is right for {own.score:.1%} of the texts {interval}."
        facts += f" {guessing} is right for {own.baseline:.1%}."
    return facts if own.low > own.baseline else f"{facts} So the model is not clearly better than guessing."


def _points(own: pd.Series) -> str:
    return f"{100 * own.difference:+.1f} points (95% interval: {100 * own.low:+.1f} to {100 * own.high:+.1f})"


def curve_verdict(gains: pd.DataFrame, half: int, whole: int) -> str:
    """Say whether the last doubling of the labels helped."""
    own = gains.loc["f1_macro"]
    advice = "so more labels will probably help" if own.low > 0 else "so it is not clear that more labels would help"
    return f"Going from {half:,} to {whole:,} labels changed macro-F1 by {_points(own)}, {advice}."


def difference_verdict(scores: pd.DataFrame, changed: pd.DataFrame) -> str:
    """Say whether the new model is better."""
    own, counts = scores.loc["f1_macro"], changed["change"].value_counts()
    finding = "better than" if own.low > 0 else "worse than" if own.high < 0 else "not clearly different from"
    return (
        f"The new model is {finding} the old one: macro-F1 changed by {_points(own)}. Of {len(changed):,} changed "
        f"answers, {counts.get('fixed', 0):,} were fixed and {counts.get('broken', 0):,} were broken."
    )
