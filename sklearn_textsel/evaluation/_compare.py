"""Set up and run a comparison of selectors."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from ..preprocessing import TermCounter, stateless_steps
from ..selection import SCORES, ComplementarySelector, TermSelector, TermStrengthSelector
from ..similarity import duplicate_groups
from ..targets import Labels, check_classes, encode_labels, require_two_classes
from ..text import Tokens, as_documents
from ..utils import CrossValidation, Scoring, Seed, Target, TextsOrWords, progress_bar
from ..weighting import TfidfWeighter
from ._comparison import Comparison
from ._cv import make_splits, warn_singleton_classes
from ._experiment import BASELINE, Experiment, Outcome, describe

NINE = ("df", "ig", "entropy", "relative_entropy", "chi_square", "mi", "rsj", "odds_ratio", "term_strength")


# The steps hand each other tokens and sparse matrices, which a DataFrame cannot hold.
@config_context(transform_output="default")
def compare_selectors(
    texts: TextsOrWords,
    y: Target,
    *,
    selectors: str | BaseEstimator | Iterable[str | BaseEstimator] | Mapping[str, str | BaseEstimator] | None = None,
    k: float | str | Iterable[float | str] = (250, 1000, 4000),
    classifiers: BaseEstimator | Iterable[BaseEstimator] | Mapping[str, BaseEstimator] | None = None,
    cv: CrossValidation | None = None,
    scoring: Scoring | Iterable[str] | Mapping[str, Scoring] | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    tokenizer: BaseEstimator | str | None = None,
    counter: BaseEstimator | None = None,
    weighter: BaseEstimator | str | None = None,
    sampler: BaseEstimator | None = None,
    baseline: bool = True,
    floor: bool = True,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate every selector at every k with every classifier.

    The scores equal ``GridSearchCV``'s on the same splits, but texts are cut once, each split is counted once,
    and each selector is fitted once per split. Nothing fitted sees a test document.

    Parameters
    ----------
    texts : iterable of str, Tokens or lists of words
        The documents.
    y : labels, or a 0/1 matrix
        A label for each document, or a dense or sparse 0/1 matrix with a column for each label.
    selectors : list, or dict by name, default=None
        Selectors with a parameter ``k``, or names: any score of :class:`TermSelector`, "complementary" or
        "cosine_term_strength". By default, the classic nine.
    k : sequence of int, float or "all", default=(250, 1000, 4000)
        The numbers of terms to keep, or their shares.
    classifiers : list, or dict by name, default=None
        ``LinearSVC`` by default. For a multi-label target, one that needs it is fitted per label.
    cv : int, splitter or iterable of splits, default=None
        Five shuffled, stratified folds by default. With a number, :class:`HoldOut`, :class:`Bootstrap` or a
        splitter that takes groups, copies of a text stay on one side.
    scoring : str, scorer, list of str, or dict by name, default=None
        Macro-F1 by default. Of several, the first ranks the combinations.
    groups : array-like, default=None
        Documents of one group, such as the messages of one customer, stay on the same side of every split.
    random_state : int, RandomState or None, default=0
        Seeds the default folds and the default classifier.
    n_jobs : int, default=None
        joblib workers.
    tokenizer : step, Pipeline or "passthrough", default=None
        Steps that learn nothing, run once. ``ChineseTokenizer()`` by default, unless `texts` are already cut.
    counter : step, default=None
        ``TermCounter()`` by default.
    weighter : step or "passthrough", default=None
        ``TfidfWeighter()`` by default.
    sampler : sampler, default=None
        Ours resample the training texts; imbalanced-learn's resample the weighted matrix.
    baseline : bool, default=True
        Also score "all terms", with k = "all".
    floor : bool, default=True
        If False, selectors with ``min_df="auto"`` get no floor on rare terms, which gives their textbook forms.
    progress : bool, default=None
        Show a bar on standard error. By default, only in a terminal or a notebook.

    Returns
    -------
    comparison : Comparison
        The scores of every combination on every split.
    """
    documents = as_documents(texts)
    labels = encode_labels(y, len(documents))
    check_classes(labels.classes.tolist())
    require_two_classes(len(labels.classes), "A comparison")
    target = labels.as_given()
    seed = random_state.randint(2**31) if isinstance(random_state, np.random.RandomState) else random_state
    models = _named(LinearSVC(random_state=seed) if classifiers is None else classifiers, "classifiers")
    if labels.multilabel:
        models = {name: _for_many_labels(model) for name, model in models.items()}
    metrics = _metrics(scoring)
    experiment = Experiment(
        [] if tokenizer is None and isinstance(documents, Tokens) else stateless_steps(tokenizer),
        TermCounter() if counter is None else counter,
        _selectors(selectors, floor) | ({BASELINE: None} if baseline else {}),
        _ks(k),
        TfidfWeighter() if weighter is None else weighter,
        sampler,
        models,
        {name: check_scoring(next(iter(models.values())), metric) for name, metric in metrics.items()},
    )
    duplicate_group_ids = duplicate_groups(documents)
    splits = make_splits(cv, documents, labels, duplicate_group_ids, groups, seed, tests_lone=False)
    class_names = np.asarray(getattr(y, "columns", labels.classes)) if labels.multilabel else labels.classes
    warn_singleton_classes(replace(labels, classes=class_names), duplicate_group_ids, stacklevel=4)
    tokens = documents
    for _, step in experiment.text_steps:
        tokens = clone(step).fit_transform(tokens)
    # scikit-learn sorts the labels several times per fit and score, which is slow for strings.
    working = labels.codes if _names_do_not_matter(experiment, metrics, labels) else target

    def tasks() -> Iterator[Any]:
        for train, test in splits:
            try:
                counted = experiment.count(documents, tokens, working, train, test)
            except Exception as error:
                yield from (delayed(_failure)(experiment, name, describe(error)) for name in experiment.selectors)
            else:
                yield from (delayed(experiment.run)(name, counted) for name in experiment.selectors)

    keys = [(split, name) for split in range(len(splits)) for name in experiment.selectors]
    done = progress_bar(_parallel(n_jobs)(tasks()), "Comparing", len(keys), progress)
    outcomes = dict(zip(keys, done, strict=True))
    comparison = Comparison(experiment, outcomes, splits, documents, target)
    if len(failures := comparison.failures):
        first = failures.iloc[0]
        cause = f"The first, {first.selector} at k={first.k} with {first.classifier}: {first.error}"
        if len(failures) == len(comparison.results):
            raise ValueError(f"Every combination failed. {cause}")
        message = f"{len(failures)} of {len(comparison.results)} fits failed, as .failures lists. {cause}"
        warnings.warn(message, FitFailedWarning, stacklevel=3)
    return comparison


def _parallel(n_jobs: int | None) -> Parallel:
    try:
        return Parallel(n_jobs, return_as="generator")
    except ValueError:  # The multiprocessing back end returns its results only when all are done.
        return Parallel(n_jobs)


def _failure(experiment: Experiment, name: str, error: str) -> Outcome:
    return Outcome(errors={(k, model): error for k in experiment.ks_of(name) for model in experiment.classifiers})


def _named(given: Any, parameter: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        named = {str(name): item for name, item in given.items()}
    else:
        items = [given] if isinstance(given, str) or hasattr(given, "fit") else list(given)
        names = [item if isinstance(item, str) else type(item).__name__ for item in items]
        shared, named = Counter(names), {}
        for name, item in zip(names, items, strict=True):
            if not isinstance(item, str) and (shared[name] > 1 or isinstance(item, TermSelector)):
                with config_context(print_changed_only=True):
                    name = " ".join(repr(item).split())
            if name in named:
                raise ValueError(f"{parameter} lists {name} twice. Use a dict to give each a name.")
            named[name] = item
    if not named:
        raise ValueError(f"{parameter} is empty.")
    return named


def _selectors(given: Any, floor: bool) -> dict[str, Any]:
    by_name = {name: TermSelector(name) for name in SCORES} | {
        "complementary": ComplementarySelector(),
        "cosine_term_strength": TermStrengthSelector(related="cosine"),
    }
    named = _named(NINE if given is None else given, "selectors")
    for name, selector in named.items():
        if isinstance(selector, str):
            if selector not in by_name:
                raise ValueError(f"There is no selector {selector!r}. Choose from: {', '.join(by_name)}.")
            named[name] = by_name[selector]
        elif not (hasattr(selector, "get_support") and "k" in selector.get_params()):
            raise ValueError(f"{name} is not a selector with a parameter k.")
        if not floor and getattr(named[name], "min_df", None) == "auto":
            named[name] = clone(named[name]).set_params(min_df=1)
    return named


def _metrics(scoring: Any) -> dict[str, Any]:
    if callable(scoring):
        return {"score": scoring}
    metrics = _named("f1_macro" if scoring is None else scoring, "scoring")
    # A metric gets a column of its own beside these.
    taken = {"selector", "k", "classifier", "split", "mean", "low", "high", "pvalue", "tied_with_best", "floor"}
    if clashes := (taken | {"score", "empty_share"}).intersection(metrics if len(metrics) > 1 else ()):
        raise ValueError(f"A metric cannot be named {min(clashes)!r}, which is a column of the results.")
    return metrics


def _ks(k: Any) -> list[Any]:
    ks = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    if not ks:
        raise ValueError("k is empty.")
    return list(dict.fromkeys(value.item() if isinstance(value, np.generic) else value for value in ks))


def _for_many_labels(model: Any) -> Any:
    tags = get_tags(model).classifier_tags
    return model if tags is None or tags.multi_label else OneVsRestClassifier(model)


def _names_do_not_matter(experiment: Experiment, metrics: dict[str, Any], labels: Labels) -> bool:
    """Say whether codes can stand in for string labels: no scorer or parameter may refer to a class by name."""
    if labels.classes.dtype.kind != "U" or experiment.sampler is not None or any(map(callable, metrics.values())):
        return False
    names = set(labels.classes.tolist())
    steps = [
        *experiment.classifiers.values(),
        *experiment.selectors.values(),
        experiment.counter,
        experiment.weighter,
    ]
    values = [value for step in steps if hasattr(step, "get_params") for value in step.get_params().values()]
    return not any(isinstance(v, Mapping) or callable(v) or (isinstance(v, str) and v in names) for v in values)
