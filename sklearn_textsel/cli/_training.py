"""``textsel train``."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.utils import Bunch

from ..assessment import Assessment, TooFewTextsError, assess_briefly
from ..auto import TextClassifier
from ..corpus import ReadOptions, to_json
from ..persistence import save_model
from ._large_files import InsufficientMemoryError, create_memory_check, fit_in_parts
from ._loading import check_labels_repeat, create_dataset, load_dataset, model_inputs, target_of
from ._output import note
from ._presenting import assessment_facts, corpus_facts, headline_scores, print_assessment, write_report

# Below both, a learning curve takes so little time that it is made without being asked for.
_FEW_DOCUMENTS, _FEW_CHARACTERS = 5000, 2_000_000


def prepare(
    paths: list[Path], unlabelled: list[Path], reading: ReadOptions, options: dict[str, Any]
) -> tuple[TextClassifier, Bunch]:
    """Return the model and its corpus. If that does not fit in memory, return the fitted model and a sample."""
    model = TextClassifier(**options)
    with suppress(InsufficientMemoryError):
        check_size = create_memory_check([*paths, *unlabelled])
        corpus = load_dataset(
            create_dataset(paths, reading, unlabelled, uses_unlabelled=True, check_size=check_size), paths
        )
        check_labels_repeat(corpus)
        return model, corpus
    return model, fit_in_parts(model, paths, unlabelled, reading)


def train(
    model: TextClassifier,
    corpus: Bunch,
    output: Path,
    wants_score: bool,
    wants_curve: bool | None,
    as_json: bool,
    report: Path | None,
) -> None:
    """Assess the method, then fit it on everything and save it."""
    is_sample = hasattr(model, "pipeline_")
    X, y, unlabelled = (corpus.texts, target_of(corpus), None) if is_sample else model_inputs(corpus)
    assessment: Assessment | None = None
    measured: dict[str, Any] = {}
    if wants_score or wants_curve or report:
        try:
            assessment = assess_briefly(clone(model), X, y, unlabelled)
        except TooFewTextsError as error:
            raise ValueError(f"{error} Or pass --no-assess.") from None
        if is_sample:
            assessment.method += " of a sample"
            note(f"The model learned from {corpus.n_documents:,} documents. Its scores are from {len(X):,} of them.")
        measured = {"scores": headline_scores(assessment), "thresholds": assessment.thresholds}
    if not is_sample:
        note("Fitting on all the documents.")
        model.fit(X, y, unlabelled=unlabelled)
    if corpus.has_names and len(corpus.text_columns) == 1:
        # The texts were passed as a list, but the file's column binds the saved model in Python too.
        model.text_column_ = corpus.text_columns[0]
    if model.encoder is not None:
        note(_encoder_summary(model))
    if corpus.unlabelled:
        note(_unlabelled_summary(model, len(corpus.unlabelled)))
    save_model(model, output, text_columns=corpus.text_columns, label_columns=corpus.label_columns, **measured)
    n_terms = len(model.pipeline_["count"].terms_)
    note(f"Saved {output}, with {n_terms:,} terms.")
    # Files come before the output, since a reader such as head may end the command by closing its pipe.
    if assessment and report:
        write_report(assessment, corpus, report)

    if wants_curve is None:
        wants_curve = bool(report) or (len(X) < _FEW_DOCUMENTS and sum(map(len, corpus.texts)) < _FEW_CHARACTERS)
    pool = {"given": len(corpus.unlabelled), "used": model.n_unlabelled_, "f1_macro_gain": model.unlabelled_gain_}
    facts = corpus_facts(corpus) | {"model": str(output), "terms": n_terms, "unlabelled": pool}
    if model.encoder is not None:
        facts["encoder"] = {"name": getattr(model.encoder_, "source_", None), "share": model.encoder_share_}
    if as_json:
        print(to_json(facts | (assessment_facts(assessment, wants_curve) if assessment else {})))
    elif assessment:
        print_assessment(assessment, wants_curve)


def _encoder_summary(model: TextClassifier) -> str:
    if model.encoder_ is None:
        return "The encoder was no clear help on held-out labels, so the model does not use it."
    return f"The encoder {model.encoder_.source_} has {model.encoder_share_:.0%} of the blend."


def _unlabelled_summary(model: TextClassifier, n_given: int) -> str:
    if not model.n_unlabelled_:
        return (
            f"Used none of the {n_given:,} unlabelled texts. "
            "They were too few, too unlike the labelled ones, or no clear help on held-out labels."
        )
    return (
        f"Used {model.n_unlabelled_:,} of the {n_given:,} unlabelled texts. "
        f"On held-out labels, they changed macro-F1 by {model.unlabelled_gain_:+.3f}."
    )
