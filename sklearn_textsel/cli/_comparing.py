"""``textsel compare``."""

import math
import warnings
from pathlib import Path
from typing import Any

from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.utils import Bunch

from ..classifiers import LLSFClassifier, NBSVMClassifier, WeightedKNNClassifier
from ..corpus import output_format, to_json, write_rows
from ..evaluation import Bootstrap, Comparison, SingletonClassWarning, compare_selectors
from ..preprocessing import text_steps
from ..utils import write_atomically
from ._loading import target_of
from ._output import note, print_table

_FIGURE_SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")
_CLASSIFIERS = {
    "svm": LinearSVC(random_state=0),
    "nb": MultinomialNB(alpha=0.1),
    "nbsvm": NBSVMClassifier(),
    "knn": WeightedKNNClassifier(),
    "llsf": LLSFClassifier(),
}


def choices(selectors: list[str], ks: list[str], classifiers: list[str]) -> dict[str, Any]:
    """Turn the options into arguments for `compare_selectors`."""
    for name in classifiers:
        if name not in _CLASSIFIERS:
            raise ValueError(f"There is no classifier {name!r}. Choose from: {', '.join(_CLASSIFIERS)}.")
    for k in ks:
        if k != "all" and not (k.isdecimal() and int(k)):
            raise ValueError(f"-k takes whole numbers above 0, or all. Got {k!r}.")
    chosen = {
        "selectors": selectors or None,
        "classifiers": {name: _CLASSIFIERS[name] for name in classifiers or ["svm"]},
    }
    return chosen | ({"k": [k if k == "all" else int(k) for k in ks]} if ks else {})


def splitter(n_folds: int, n_draws: int | None, seed: int) -> Any:
    """Return what `compare_selectors` takes as ``cv``."""
    return Bootstrap(n_draws, stratify=True, random_state=seed) if n_draws else n_folds


def check_formats(outputs: list[Path]) -> None:
    """Refuse, before any work, a name that is neither a table's nor a figure's."""
    for path in outputs:
        if path.suffix.lower() not in _FIGURE_SUFFIXES:
            output_format(path, False)


def compare(
    corpus: Bunch, words: dict[str, Any], as_json: bool, report: Path | None, outputs: list[Path], **options: Any
) -> None:
    """Print the summary, best first."""
    warnings.simplefilter("ignore", SingletonClassWarning)  # The reader has named these classes, with their rows.
    comparison = compare_selectors(corpus.texts, corpus.labels, tokenizer=text_steps(**words), **options)
    summary = comparison.summary()
    for path in outputs:
        _write(comparison, summary, path)
        note(f"Wrote {path}.")
    if report:
        write_comparison_report(comparison, corpus, report)

    if as_json:
        print(to_json(summary.to_dict("records")))
    else:
        more = list(summary.columns[summary.columns.get_loc("floor") + 2 :])
        headings = [
            "selector",
            "k",
            "classifier",
            comparison.score_name,
            "95% low",
            "95% high",
            *more,
            "no term",
            "floor",
            "",
        ]
        is_tied = summary["tied_with_best"].fillna(False)
        rows = [
            (
                *row[:6],
                *row[len(row) - len(more) :],
                row.empty_share,
                "-" if math.isnan(row.floor) else round(row.floor),
                "*" * tied,
            )
            for row, tied in zip(summary.itertuples(index=False), is_tied, strict=True)
        ]
        print_table(headings, rows)
        kind = "bootstrap draws" if isinstance(options.get("cv"), Bootstrap) else "folds"
        print(f"\nMeans of {len(comparison.splits)} {kind}.")
        print("* not significantly different from the best (corrected t-test, p ≥ 0.05).")
        print('"no term" is the share of test documents that the selection leaves empty.')
        print('"floor": terms in fewer documents rank last. textsel compare --no-floor runs the textbook selectors.')


def write_comparison_report(comparison: Comparison, corpus: Bunch, path: Path) -> None:
    """Write the report on the best combination."""
    from ..assessment import assess_best
    from ._presenting import write_report

    write_report(assess_best(comparison, corpus.texts, target_of(corpus)), corpus, path)


def _write(comparison: Comparison, summary: Any, path: Path) -> None:
    if (suffix := path.suffix.lower()) in _FIGURE_SUFFIXES:
        from matplotlib.figure import Figure

        with write_atomically(path) as file:
            comparison.plot(figure=Figure()).savefig(file, format=suffix[1:], dpi=200)
        return
    with write_rows(path, output_format(path, False)) as write:
        write(list(summary), summary.astype(object).where(summary.notna(), None).to_numpy().tolist())
