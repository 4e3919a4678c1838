"""Counts to weights."""

from ._base import BaseWeighter, kernel_arguments, weigh_cells
from ._weighters import BM25Weighter, SupervisedWeighter, TfidfWeighter, fit_totals

__all__ = [
    "BM25Weighter",
    "BaseWeighter",
    "SupervisedWeighter",
    "TfidfWeighter",
    "fit_totals",
    "kernel_arguments",
    "weigh_cells",
]
