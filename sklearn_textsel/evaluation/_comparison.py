"""The result of a comparison."""

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import stdtrit
from sklearn.pipeline import Pipeline
from sklearn.utils import check_scalar

from ..utils import Split
from ._experiment import Experiment, Outcome
from ._metrics import corrected_error, corrected_t_test

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_ENTRY = ["selector", "k", "classifier"]


class Comparison:
    """What :func:`compare_selectors` found.

    Attributes
    ----------
    results : DataFrame
        ``selector``, ``k``, ``classifier``, ``split`` and ``score``, which is NaN where a fit failed. With several
        metrics, ``score`` is the first, and each also has a column under its name.
    failures : DataFrame
        The same first four columns, and ``error``.
    splits : list of (train, test)
        The rows of each split, usable as ``cv=``.
    score_name : str
        The name of the first metric.
    """

    def __init__(
        self,
        experiment: Experiment,
        outcomes: Mapping[tuple[int, str], Outcome],
        splits: list[Split],
        documents: Any,
        target: Any,
    ) -> None:
        import pandas as pd

        self._metrics = list(experiment.scorers)
        self.splits, self.score_name = splits, self._metrics[0]
        self._experiment, self._outcomes, self._training = experiment, outcomes, (documents, target)
        self._entries = [
            (name, k, model)
            for name in experiment.selectors
            for k in experiment.ks_of(name)
            for model in experiment.classifiers
        ]
        rows, failures = [], []
        for name, k, model in self._entries:
            for split in range(len(splits)):
                outcome = outcomes[split, name]
                scores = outcome.scores.get((k, model), [np.nan] * len(self._metrics))
                rows.append((name, k, model, split, scores[0], *scores[: len(self._named_metrics)]))
                if (k, model) in outcome.errors:
                    failures.append((name, k, model, split, outcome.errors[k, model]))
        self.results = pd.DataFrame(rows, columns=[*_ENTRY, "split", "score", *self._named_metrics])
        self.failures = pd.DataFrame(failures, columns=[*_ENTRY, "split", "error"])

    @property
    def _named_metrics(self) -> list[str]:
        return self._metrics if len(self._metrics) > 1 else []

    def _column(self, metric: str | None) -> "pd.Series":
        if metric is not None and metric not in self._metrics:
            raise ValueError(f"The metric {metric!r} was not measured. Choose from {self._metrics}.")
        return self.results[metric if metric in self._named_metrics else "score"]

    def _scores(self, metric: str | None = None) -> tuple[Any, Any]:
        """Return the entry-by-split scores, and the entries from best to worst."""
        scores = self._column(metric).to_numpy().reshape(len(self._entries), -1)
        # A split on which everything failed says nothing. An entry that failed on any other has no fair mean.
        scores = scores[:, ~np.isnan(scores).all(axis=0)]
        return scores, np.argsort(-scores.mean(axis=1), kind="stable")

    def summary(self, confidence: float = 0.95, *, metric: str | None = None) -> "pd.DataFrame":
        """Tabulate each combination, best first by `metric`, which is the first one by default.

        Parameters
        ----------
        confidence : float, default=0.95
            The level of the interval.
        metric : str, default=None
            One of the metrics that were measured. By default, the first.

        Returns
        -------
        summary : DataFrame
            ``mean``; ``low`` and ``high``, its corrected t interval; ``pvalue``, of the corrected resampled
            t-test against the best; ``tied_with_best``, true where that test cannot tell them apart;
            ``empty_share``, the share of test documents left with no term; and ``floor``, the mean automatic floor on
            df, where one is in force. With one split, the interval, the test and its verdict are missing. With
            several metrics, the mean of each follows under its name.
        """
        import pandas as pd

        check_scalar(confidence, "confidence", float, min_val=0, max_val=1, include_boundaries="neither")
        scores, order = self._scores(metric)
        n_train, n_test = np.mean([(len(train), len(test)) for train, test in self.splits], axis=0)
        rows, limits = [], self._score_limits(metric or self.score_name)
        for entry in order:
            (name, k, model), own = self._entries[entry], scores[entry]
            mean, margin, pvalue = own.mean(), np.nan, np.nan
            if len(own) > 1 and np.isfinite(mean):
                margin = stdtrit(len(own) - 1, (1 + confidence) / 2) * corrected_error(own, n_test / n_train)
                pvalue = corrected_t_test(scores[order[0]], own, n_train=n_train, n_test=n_test).pvalue
            tied = bool(pvalue >= 1 - confidence) if len(own) > 1 else pd.NA
            outcomes = [self._outcomes[split, name] for split in range(len(self.splits))]
            empty, floor = pd.DataFrame([(o.empty_share.get(k), o.floors.get(k)) for o in outcomes], dtype=float).mean()
            rows.append(
                (name, k, model, mean, *np.clip([mean - margin, mean + margin], *limits), pvalue, tied, empty, floor)
            )
        figures = ["mean", "low", "high", "pvalue", "tied_with_best", "empty_share", "floor"]
        verdicts = bool if scores.shape[1] > 1 else "boolean"
        means = {name: self._scores(name)[0].mean(axis=1)[order] for name in self._named_metrics}
        return pd.DataFrame(rows, columns=[*_ENTRY, *figures]).astype({"tied_with_best": verdicts}).assign(**means)

    def _score_limits(self, metric: str) -> tuple[float, float]:
        """Return the range that a score can have, as far as its name and values show."""
        scores = self._column(metric).dropna()
        if metric.startswith("neg_"):
            return -np.inf, 0
        if metric == "matthews_corrcoef":
            return -1, 1
        return (0, 1) if scores.between(0, 1).all() else (-np.inf, np.inf)

    def best_pipeline(self, fit: bool = True) -> Pipeline:
        """Return the pipeline with the best mean score, fitted on all the documents unless `fit` is false.

        Parameters
        ----------
        fit : bool, default=True
            Whether to fit it.

        Returns
        -------
        pipeline : Pipeline
            The steps from texts to labels.
        """
        pipeline = self._experiment.pipeline(*self._entries[self._scores()[1][0]])
        return pipeline.fit(*self._training) if fit else pipeline

    def agreement(self, k: float | str | None = None) -> "pd.DataFrame":
        """Tabulate the share of kept terms that each two selectors have in common, at `k` or the middle k.

        Parameters
        ----------
        k : int, float or "all", default=None
            One of the values of k that were compared. By default, the middle one.

        Returns
        -------
        shares : DataFrame
            A row and a column for each selector.
        """
        import pandas as pd

        k = self._chosen_k(k)
        names = [name for name, selector in self._experiment.selectors.items() if selector is not None]
        shares = pd.DataFrame(np.eye(len(names)), names, names)
        for first, second in combinations(names, 2):
            pairs: list[list[Any]] = [
                [self._outcomes[split, name].kept.get(k, []) for name in (first, second)]
                for split in range(len(self.splits))
            ]
            found = [len(np.intersect1d(a, b)) / max(len(a), len(b)) for a, b in pairs if len(a) and len(b)]
            shares.loc[first, second] = shares.loc[second, first] = np.mean(found) if found else np.nan
        return shares

    def _chosen_k(self, k: Any) -> Any:
        ks = self._experiment.ks
        if k is not None and k not in ks:
            raise ValueError(f"k={k!r} was not compared. Choose from {ks}.")
        return ks[(len(ks) - 1) // 2] if k is None else k

    def plot(self, metric: str | None = None, *, figure: "Figure | None" = None) -> "Figure":
        """Draw a metric against k, with a line per selector and a panel per classifier.

        Without a `figure` to draw on, pyplot makes one.

        Parameters
        ----------
        metric : str, default=None
            One of the metrics that were measured. By default, the first.
        figure : matplotlib Figure, default=None
            The figure to draw on.

        Returns
        -------
        figure : matplotlib Figure
            Call its ``savefig`` to write a file.
        """
        from ._plots import plot_scores

        summary, selectors = self.summary(metric=metric), list(self._experiment.selectors)
        return plot_scores(summary, selectors, self._experiment.ks, metric or self.score_name, figure)

    def plot_agreement(self, k: float | str | None = None) -> "Figure":
        """Draw :meth:`agreement` as a heat map.

        Parameters
        ----------
        k : int, float or "all", default=None
            One of the values of k that were compared. By default, the middle one.

        Returns
        -------
        figure : matplotlib Figure
            Call its ``savefig`` to write a file.
        """
        from ._plots import plot_shares

        return plot_shares(self.agreement(k), f"Share of terms in common, k = {self._chosen_k(k)}")

    def _repr_html_(self) -> str:
        return str(self.summary().round(4).to_html(index=False, na_rep=""))

    def __repr__(self) -> str:
        return self.summary().round(4).to_string(index=False, max_rows=40)
