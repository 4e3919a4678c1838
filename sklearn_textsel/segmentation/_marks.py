"""The per-character notes that the segmentation kernels hand to each other."""

import numpy as np
from numpy.typing import NDArray

Marks = NDArray[np.uint8]
TagIds = NDArray[np.uint16]

# jieba's log probability for what a model has not seen.
UNSEEN = -3.14e100

# Flags, beside a character's traits: how it stands in its text.
JOINS = 256  # continues the character before, unless a dictionary word starts or ends between them
BOUND = 512  # continues the character before, whatever the dictionary says
CONTINUES = 1024  # is in the same block as the character before
LISTED = 2048  # starts a user's entry that reaches outside a block

# Marks: what starts at a character.
INSIDE = 0  # nothing
WORD = 1  # a dictionary word of several characters, or a listed entry
GUESSED = 2  # a word that a hidden Markov model found
OUTSIDE = 3  # a token outside any block
SINGLE = 4  # a character that no longer word covers
RUN = 5  # the first of several such characters, which may hold unknown words
RUN_MORE = 6  # another of those characters
