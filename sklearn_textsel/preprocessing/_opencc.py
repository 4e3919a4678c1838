"""Convert between the scripts of Chinese."""

import re
from functools import cache
from typing import Any

# OpenCC stops at NUL and refuses lone surrogates.
_UNSAFE = re.compile("([\0\ud800-\udfff])")


@cache
def _converter(conversion: str) -> Any:
    import opencc

    return opencc.OpenCC(conversion)


def convert_script(text: str, conversion: str = "t2s") -> str:
    """Apply one of OpenCC's conversions, by default from Traditional to Simplified."""
    if text.isascii():
        return text
    pieces = _UNSAFE.split(text)
    pieces[::2] = map(_converter(conversion).convert, pieces[::2])
    return "".join(pieces)
