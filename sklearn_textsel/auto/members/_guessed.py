"""The members that also learn from unlabelled documents, by the labels that were guessed for them."""

from ._base import GUESSES
from ._naive_bayes import NaiveBayesMember
from ._nbsvm import NBSVMMember


class GuessedNBSVMMember(NBSVMMember):
    name, block = "guessed_nbsvm", GUESSES
    # The guesses come from a linear model, so they are easy to fit. More passes gained nothing.
    max_epochs = 3


class GuessedNaiveBayesMember(NaiveBayesMember):
    name, block = "guessed_naive_bayes", GUESSES
