"""An assessment as one self-contained HTML page."""

import base64
import io
import re
from contextlib import suppress
from importlib.resources import files
from itertools import groupby
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..auto import Predictor
from ..evaluation import Comparison
from ..preprocessing import TermCounter
from ..selection import ChiSquareSelector
from ..text import character_tables, from_codes, map_characters, to_codes
from ._task import Answers, Task

_N_SUSPECTS, _N_TERMS, _N_PAIRS, _EXCERPT_LENGTH = 20, 10, 15, 400
# More classes than this get a list of their commonest confusions, not a matrix.
_MAX_MATRIX_CLASSES = 25
_METRIC_NAMES = {"f1_macro": "macro-F1", "f1_micro": "micro-F1"}


def render(assessment: Any, task: Task, answers: Answers, comparison: Comparison | None) -> str:
    """Return the page of an Assessment, which was made from the other arguments."""
    is_multilabel, has_curve = assessment.is_multilabel, assessment.has_curve
    scores = assessment.scores if is_multilabel else assessment.scores.drop("f1_micro")
    suspects = assessment.suspects(_N_SUSPECTS)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "percent": "{:.1%}".format,
        "thousands": "{:,}".format,
        "listed": lambda value: ", ".join(map(str, value)) if isinstance(value, list) else value,
        "highlighted": _highlighted,
    }
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(
        assessment=assessment,
        origin=assessment.origin,
        is_multilabel=is_multilabel,
        verdict=assessment.verdict(with_curve=has_curve),
        scores={_METRIC_NAMES.get(name, name.replace("_", " ")): row for name, row in scores.iterrows()},
        curve=_svg(_plot_curve(assessment.learning_curve))
        if has_curve and len(assessment.learning_curve) > 1
        else None,
        precisions=assessment.precision_table.to_dict("index") if assessment.has_probabilities else None,
        per_class=assessment.per_class.to_dict("index"),
        weakest=assessment.weakest_classes(5).index.tolist() if len(answers.classes) > _MAX_MATRIX_CLASSES else [],
        top_terms=_top_terms(task, answers.models[0]),
        confusion=_confusion(answers, assessment.per_class.index.tolist()),
        suspects=suspects[suspects["label"] != suspects["suggested"]].to_dict("records"),
        n_texts=len(task.labels),
        n_copies=len(task.labels) - 1 - task.copies.max(),
        comparison=comparison and _comparison(comparison),
    )


def _svg(figure: Figure) -> str:
    figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()


def _plot_curve(curve: pd.DataFrame) -> Figure:
    figure = Figure((6.5, 2.8), layout="constrained")
    panel = figure.subplots()
    panel.plot(curve["f1_macro"], marker="o", label="macro-F1")
    panel.fill_between(curve.index, curve["low"], curve["high"], alpha=0.15)
    panel.plot(curve["accuracy"], marker="s", linestyle="--", label="accuracy")
    panel.set(xscale="log", xlabel="labelled texts in training")
    panel.set_xticks(curve.index, [f"{size:,}" for size in curve.index])
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.minorticks_off()
    panel.grid(alpha=0.25)
    panel.legend(frameon=False)
    return figure


def _comparison(comparison: Comparison) -> dict[str, Any]:
    facts = {"score_name": comparison.score_name, "mean": comparison.summary()["mean"].iloc[0]}
    return facts | {"n_splits": len(comparison.splits), "chart": _svg(comparison.plot(figure=Figure()))}


def _top_terms(task: Task, model: Predictor) -> dict[Any, list[str]]:
    """Return each class's best words by χ². There are none if the texts have a single class or no words."""
    with suppress(ValueError):
        counter = TermCounter()
        counts = counter.fit_transform(model.word_steps().transform(task.texts))
        best = ChiSquareSelector("all").fit(counts, task.labels.as_target()).top_terms(_N_TERMS, counter.terms_)
        return {task.labels.classes.tolist()[code]: list(terms) for code, terms in best.groupby("class")["term"]}
    return {}


def _confusion(answers: Answers, names: list[Any]) -> dict[str, Any]:
    """Count right answers on the diagonal, and elsewhere a class missed while another was wrongly given."""
    shown = list(map(answers.classes.index, names))
    truth, chosen = answers.truth[:, shown], answers.chosen[:, shown]
    errors = ((truth & ~chosen).T.astype(np.float32) @ (chosen & ~truth)).astype(int)
    if len(names) > _MAX_MATRIX_CLASSES:
        worst = np.argsort(-errors, axis=None, kind="stable")[: min(_N_PAIRS, np.count_nonzero(errors))]
        pairs = zip(*np.unravel_index(worst, errors.shape), strict=True)
        return {"pairs": [(names[given], names[wrong], errors[given, wrong]) for given, wrong in pairs]}
    counts = errors + np.diag((truth & chosen).sum(axis=0))
    shades = np.sqrt(counts / np.maximum(truth.sum(axis=0), 1)[:, np.newaxis])
    return {"classes": names, "counts": counts, "shades": shades}


def _highlighted(text: str, terms: list[str]) -> list[tuple[str, bool]]:
    """Cut an excerpt into pieces, each marked if it is one of `terms`."""
    marked = np.zeros(len(text), bool)
    # The mapping keeps positions, so a match in the normalized text marks the original.
    normalized = from_codes(map_characters(to_codes(text), character_tables()["matching"]))
    for term in terms:
        for found in re.finditer(_pattern_of(term), normalized):
            marked[found.start() : found.end()] = True
    start = max(0, int(marked.argmax()) - _EXCERPT_LENGTH // 4) if len(text) > _EXCERPT_LENGTH else 0
    shown = zip(text[start : start + _EXCERPT_LENGTH], marked[start:].tolist(), strict=False)
    pieces = [("".join(letter for letter, _ in run), flag) for flag, run in groupby(shown, lambda pair: pair[1])]
    return [("…" * (start > 0), False), *pieces, ("…" * (start + _EXCERPT_LENGTH < len(text)), False)]


def _pattern_of(term: str) -> str:
    # An English term is a stem, which may end in an "i" or "e" that the word lacks.
    words = (
        rf"(?<![a-z]){word[:-1] if len(word) > 3 and word[-1] in 'ie' else word}[a-z]{{0,{len(word)}}}(?![a-z])"
        if word.isascii() and word.isalpha()
        else re.escape(word)
        for word in term.split()
    )
    return r"\s*".join(words)
