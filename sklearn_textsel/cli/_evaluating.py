"""``textsel evaluate``."""

from collections.abc import Callable
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from ..assessment import Assessment, Difference, assess
from ..corpus import output_format, to_json
from ..utils import take_documents
from ._loading import target_of
from ._presenting import assessment_facts, corpus_facts, print_assessment, print_frame, records, write_report
from ._reviewing import N_SHOWN, print_texts, with_places, write_texts
from ._saved_model import SavedModel


def _assess(model: SavedModel, corpus: Bunch) -> Assessment:
    assessment = assess(model.predictor.estimator, corpus.texts, target_of(corpus), cv="prefit")
    assessment.model_name, assessment.method = f"{model.path.name} ({assessment.model_name})", "the whole file"
    return assessment


def _shared_rows(corpus: Bunch, other: Bunch) -> Bunch:
    """Leave out the rows that have no text in the other model's columns."""
    locations, other_locations = (
        zip(part.get("files", repeat("")), part.rows, strict=False) for part in (corpus, other)
    )
    rows = np.flatnonzero(list(map(set(other_locations).__contains__, locations)))
    keys = {"texts", "labels", "rows", "files"} & set(corpus)
    return Bunch(**{**corpus, **{key: take_documents(corpus[key], rows) for key in keys}})


def evaluate(
    model: SavedModel,
    old: SavedModel | None,
    read: Callable[[SavedModel], Bunch],
    output: Path | None,
    as_json: bool,
    report: Path | None,
) -> None:
    """Score a saved model, and compare it with an `old` one."""
    corpus = old_corpus = read(model)
    if old and (old.info["text_columns"], old.predictor.columns) != (
        model.info["text_columns"],
        model.predictor.columns,
    ):
        old_corpus = read(old)
        corpus, old_corpus = _shared_rows(corpus, old_corpus), _shared_rows(old_corpus, corpus)
    assessment = _assess(model, corpus)
    difference = assessment.compare(_assess(old, old_corpus), check_texts=False) if old else None
    if difference:
        difference = replace(difference, changed=with_places(difference.changed, corpus))
        if output:
            write_texts(difference.changed, output, output_format(output, False))
    if report:
        write_report(assessment, corpus, report)

    if as_json:
        facts = corpus_facts(corpus) | assessment_facts(assessment, False)
        if difference:
            facts["against"] = {"scores": records(difference.scores), "changed": difference.changed.to_dict("records")}
        print(to_json(facts))
    else:
        print_assessment(assessment, False)
        if difference:
            _print_difference(difference)


def _print_difference(difference: Difference) -> None:
    print(f"\n{difference.verdict()}")
    print_frame(difference.scores)
    if n_changed := len(difference.changed):
        print(f"\nThe first {N_SHOWN} changed answers. -o FILE writes all." if n_changed > N_SHOWN else "")
        print_texts(difference.changed[:N_SHOWN])
