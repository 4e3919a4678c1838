"""What a character is, as bits that kernels can test."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.uint16]

# The characters that jieba treats as Chinese.
FIRST_HAN, LAST_HAN = 0x4E00, 0x9FD5

IN_BLOCK = 1  # the dictionary may match here
LETTER = 2
DIGIT = 4
SIGN = 8  # a word on its own: a Chinese character, an emoji, ①
SPACE = 16
COMBINING = 32
EMOJI = 64
REGIONAL = 128  # half of a flag emoji
SURROGATE = 4096  # half of a UTF-16 pair, which other libraries refuse
SYMBOL = 8192  # a picture that is treated as an emoji, though Unicode no longer counts it as one: ★, ♪
RECENT = 16384  # added after Unicode 13, so the Python versions that we support disagree about it
# The segmenter uses the bits from 256 to 2048.
