"""Figures of a comparison."""

import warnings
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, ft2font, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text

from ._experiment import BASELINE


def plot_scores(
    summary: pd.DataFrame, selectors: Sequence[str], ks: Sequence[Any], score_name: str, figure: Figure | None
) -> Figure:
    """Draw a summary's means against k."""
    classifiers = sorted(set(summary["classifier"]))
    figure = _sized(figure, 2.5 + 5 * len(classifiers), 4.2)
    panels = figure.subplots(1, len(classifiers), sharey=True, squeeze=False)
    # Counts of terms go on a log scale. Shares and "all" cannot be placed among them, so they are spaced evenly.
    are_counts = all(isinstance(k, Integral) for k in ks)
    ks = sorted(ks) if are_counts else ks
    places = ks if are_counts else range(len(ks))
    means = {(row.selector, row.k, row.classifier): row.mean for row in summary.itertuples()}
    for panel, classifier in zip(panels[0], classifiers, strict=True):
        lines = []
        for selector, marker in zip(selectors, cycle("osD^v<>PX*h")):
            if selector == BASELINE:
                lines.append(panel.axhline(means[selector, "all", classifier], color="0.3", linestyle="--"))
            else:
                lines += panel.plot(places, [means[selector, k, classifier] for k in ks], marker=marker, markersize=5)
        if are_counts:
            panel.set_xscale("log")
        panel.set_xticks(places, list(map(str, ks)))
        panel.set(title=classifier, xlabel="terms kept (k)")
        panel.minorticks_off()
        panel.grid(alpha=0.25)
    panels[0, 0].set_ylabel(score_name)
    with_floor = set(summary.loc[summary["floor"].notna(), "selector"])
    names = [f"{selector} (with floor)" if selector in with_floor else selector for selector in selectors]
    figure.legend(lines, names, loc="outside right upper", frameon=False)
    return _lettered(figure)


def plot_shares(shares: pd.DataFrame, title: str) -> Figure:
    """Draw a square table of shares as a heat map."""
    side = 2.5 + 0.5 * len(shares)
    figure = _sized(None, side, side)
    panel = figure.subplots()
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    panel.set_xticks(range(len(shares)), shares.columns, rotation=40, ha="right")
    panel.set_yticks(range(len(shares)), shares.index)
    panel.set_title(title)
    for (row, column), share in np.ndenumerate(shares):
        panel.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.6 else "black")
    return _lettered(figure)


def _sized(figure: Figure | None, width: float, height: float) -> Figure:
    if figure is None:
        # pyplot chooses a back end for the whole program, so it is not used where a figure is only saved.
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")
    return figure


def _lettered(figure: Figure) -> Figure:
    """Show names as typed: "$" starts no formula, and Chinese gets a font that has it."""
    texts = figure.findobj(Text)
    families = list(rcParams["font.family"])
    if any(ord(character) >= 0x2E80 for text in texts for character in text.get_text()):
        if family := _chinese_family():
            families.append(family)
        else:
            message = "No installed font has Chinese characters. Install one, such as Noto Sans CJK (fonts-noto-cjk)."
            warnings.warn(message, stacklevel=4)
    for text in texts:
        text.set(parse_math=False, fontfamily=families)
    return figure


@cache
def _chinese_family() -> str | None:
    # The system is searched afresh, since matplotlib's own list misses fonts installed after it was made.
    known = {font.fname for font in font_manager.fontManager.ttflist}
    paths = known.union(font_manager.findSystemFonts())
    for path in sorted(paths, key=lambda path: ("Serif" in path, "Bold" in path, path)):
        try:
            font = ft2font.FT2Font(path)
            if all(font.get_char_index(ord(character)) for character in "词选詞") and "Last" not in font.family_name:
                font_manager.fontManager.addfont(path)
                return font.family_name
        except (OSError, RuntimeError):  # Not every font file is one that FreeType can scale.
            continue
    return None
