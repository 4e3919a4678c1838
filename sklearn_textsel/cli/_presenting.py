"""An assessment in the terminal, as JSON, or as a page."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from ..assessment import Assessment
from ..corpus import printable
from ._loading import origin_of
from ._output import note, print_table

# Of more classes than the first number, the terminal shows only as many of the weakest as the second.
_MAX_CLASSES, _N_WEAKEST = 20, 10
_HEADINGS = {
    "low": "95% low",
    "high": "95% high",
    "baseline": "largest class",
    "wanted_precision": "wanted precision",
    "min_probability": "min probability",
}


def records(table: pd.DataFrame) -> list[Any]:
    """Return a table's rows, with its index, for JSON."""
    return table.reset_index().to_dict("records")


def print_frame(table: pd.DataFrame) -> None:
    """Print a table with its index, after a blank line."""
    print()
    table = table.reset_index()
    print_table([_HEADINGS.get(name, name) for name in table], table.itertuples(index=False))


def corpus_facts(corpus: Bunch) -> dict[str, Any]:
    """Count the documents, and the rows that were left out."""
    return {"documents": corpus.n_documents, "skipped": {reason: len(rows) for reason, rows in corpus.skipped.items()}}


def headline_scores(assessment: Assessment) -> dict[str, Any]:
    """Return what a model file records of an assessment."""
    return {"scored_on": assessment.method, "scored_documents": assessment.n_scored, **assessment.scores["score"]}


def assessment_facts(assessment: Assessment, with_curve: bool) -> dict[str, Any]:
    """Return an assessment for JSON."""
    tables = {"scores": assessment.scores, "classes": assessment.per_class}
    if assessment.has_probabilities:
        tables["precision_table"] = assessment.precision_table
    if with_curve:
        tables["learning_curve"] = assessment.learning_curve
    return headline_scores(assessment) | {name: records(table) for name, table in tables.items()}


def print_assessment(assessment: Assessment, with_curve: bool) -> None:
    """Print the verdict, then the tables behind it."""
    print(printable(assessment.verdict(with_curve=with_curve)))
    print(f"Scored on {assessment.method} ({assessment.n_scored:,} documents).")
    scores = assessment.scores if assessment.is_multilabel else assessment.scores.drop("f1_micro")
    print_frame(scores)
    per_class = assessment.per_class
    if len(per_class) > _MAX_CLASSES:
        print(f"\nThe {_N_WEAKEST} weakest of {len(per_class):,} classes. --report and --json give all.", end="")
        per_class = assessment.weakest_classes(_N_WEAKEST)
    print_frame(per_class)
    if with_curve:
        print_frame(assessment.learning_curve)
    if assessment.has_probabilities:
        print_precision_table(assessment.precision_table)


def print_precision_table(table: pd.DataFrame) -> None:
    """Print the thresholds for the usual precisions."""
    print_frame(table.rename(index="{:.0%}".format))
    if table["coverage"].isna().any():
        print('"-" means that the labelled texts cannot support that precision.')


def write_report(assessment: Assessment, corpus: Bunch, path: Path) -> None:
    """Write the page, with the rows named as in the user's file."""
    assessment.origin = origin_of(corpus)
    assessment.to_html(path)
    note(f"Wrote {path}.")
