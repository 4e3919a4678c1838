"""Messy text to clean text."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

from sklearn.utils import check_scalar

from ..text import as_texts, character_class
from ._base import StatelessTextStep
from ._opencc import convert_script
from ._scrubbing import clean_characters

Rewrite = Callable[[str], str]

# All three are ASCII up to where they end, so they take no Chinese along. A comma or semicolon, which may be
# a folded Chinese one, counts only inside a URL; so do brackets only in pairs.
_URL = re.compile(
    r"(?:(?:https?|ftp)://|(?<![a-z0-9.@])www\.)"
    r"(?:[\w\-.~:/?#@!$&*+,;=%]|\([\w\-.,%]*\))*(?:[\w\-~/#=%&]|\([\w\-.,%]*\))",
    re.ASCII | re.IGNORECASE,
)
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}", re.ASCII | re.IGNORECASE)
# A Chinese name ends at a space or punctuation. With none in reach, where it ends is unknown, so it stays.
_MENTION = r"(?<![A-Za-z0-9_.])@(?:[\w-]{1,15}(?![\w-])|[A-Za-z0-9_-]+)"
_NUMBER = r"[\d]+(?:[.,][\d]+)*"


class TextCleaner(StatelessTextStep):
    """Clean and normalise texts. The defaults remove nothing that carries meaning.

    Parameters
    ----------
    fold_width : bool, default=True
        Turn full-width letters, digits and punctuation into half-width ones.
    strip_invisible : bool, default=True
        Delete control and zero-width characters. Tabs, line ends and the joiners inside emoji stay.
    unwrap : bool, default=True
        Delete a single line break that falls inside a Chinese dictionary word.
    urls : {"keep", "drop", "placeholder"}, default="keep"
        The placeholders are the words ``xurl``, ``xemail``, ``xmention`` and ``xnumber``.
    emails : {"keep", "drop", "placeholder"}, default="keep"
        The placeholders are the words ``xurl``, ``xemail``, ``xmention`` and ``xnumber``.
    mentions : {"keep", "drop", "placeholder"}, default="keep"
        The placeholders are the words ``xurl``, ``xemail``, ``xmention`` and ``xnumber``.
    digits : {"keep", "drop", "placeholder"}, default="keep"
        The placeholders are the words ``xurl``, ``xemail``, ``xmention`` and ``xnumber``.
    max_repeat : int, default=None
        Shorten longer repeats of a character, or of a phrase of up to 8, to this many. Numbers stay whole.
    patterns : sequence of str, or mapping from str to str, default=None
        Regular expressions whose matches become a space, or the given replacement.
    to_simplified : bool or "auto", default=False
        Convert Traditional Chinese to Simplified with OpenCC. "auto" converts only the texts that are mainly
        Traditional, so it costs almost nothing on others, and it also knows the variants of Taiwan and Hong Kong.

    Examples
    --------
    >>> cleaner = TextCleaner(urls="placeholder", max_repeat=2, to_simplified=True)
    >>> cleaner.transform(["詳見https://example.com/a?b=1謝謝！！！！ＯＫ"])
    ['详见 xurl 谢谢!!OK']
    """

    def __init__(
        self,
        fold_width: bool = True,
        strip_invisible: bool = True,
        unwrap: bool = True,
        urls: str = "keep",
        emails: str = "keep",
        mentions: str = "keep",
        digits: str = "keep",
        max_repeat: int | None = None,
        patterns: Iterable[str] | Mapping[str, str] | None = None,
        to_simplified: bool | str = False,
    ) -> None:
        self.fold_width = fold_width
        self.strip_invisible = strip_invisible
        self.unwrap = unwrap
        self.urls = urls
        self.emails = emails
        self.mentions = mentions
        self.digits = digits
        self.max_repeat = max_repeat
        self.patterns = patterns
        self.to_simplified = to_simplified

    def _prepare(self) -> tuple[list[Rewrite], list[Rewrite]]:
        """Return the rewrites that run before the characters are cleaned, and those that run after."""
        keeps_all = self.urls == self.emails == self.mentions == self.digits == "keep"
        if keeps_all and self.max_repeat is None and self.patterns is None and self.to_simplified in (False, "auto"):
            return [], []
        if isinstance(self.to_simplified, str) and self.to_simplified != "auto":
            raise ValueError(f"to_simplified must be True, False or 'auto', got {self.to_simplified!r}.")
        after: list[Rewrite] = [convert_script] if self.to_simplified and self.to_simplified != "auto" else []
        kinds: list[tuple[str, Any, str]] = [
            ("urls", _URL, "xurl"),
            ("emails", _EMAIL, "xemail"),
            ("mentions", _MENTION, "xmention"),
            ("digits", _NUMBER, "xnumber"),
        ]
        replacements = {}
        for name, pattern, placeholder in kinds:
            action = getattr(self, name)
            if action not in ("keep", "drop", "placeholder"):
                raise ValueError(f"{name} must be 'keep', 'drop' or 'placeholder', got {action!r}.")
            if action != "keep":
                replacements[name] = partial(_compile(pattern).sub, " " if action == "drop" else f" {placeholder} ")
        after += replacements.values()
        if self.max_repeat is not None:
            limit = check_scalar(self.max_repeat, "max_repeat", int, min_val=1)
            after.append(partial(_compile(rf"([^\d]{{1,8}}?)\1{{{limit},}}").sub, r"\1" * limit))
        # Patterns see the text as the user does. So do URLs, first, while a Chinese comma still ends one.
        before = _user_rewrites(self.patterns)
        return before + ([replacements["urls"]] if "urls" in replacements else []), after

    def transform(self, X: Iterable[str]) -> list[str]:
        """Return the cleaned texts.

        Parameters
        ----------
        X : iterable of str
            The raw texts.

        Returns
        -------
        texts : list of str
            One text for each input.
        """
        before, after = self._prepare()
        texts = as_texts(X)
        for rewrite in before:
            texts = list(map(rewrite, texts))
        texts = clean_characters(
            texts, bool(self.fold_width), bool(self.strip_invisible), self.unwrap, self.to_simplified == "auto"
        )
        for rewrite in after:
            texts = list(map(rewrite, texts))
        return texts


@cache
def _compile(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    r"""Compile a pattern so that its ``[\w]`` and ``[\d]`` match the same characters in every Python version."""
    if isinstance(pattern, str):
        pattern = pattern.replace(r"\w", character_class("regex_word")).replace(r"\d", character_class("regex_digit"))
    return re.compile(pattern)


def _user_rewrites(patterns: Any) -> list[Rewrite]:
    if not isinstance(patterns, Mapping):
        patterns = dict.fromkeys([patterns] if isinstance(patterns, str | re.Pattern) else patterns or (), " ")
    rewrites: list[Rewrite] = []
    for pattern, replacement in patterns.items():
        try:
            rewrites.append(partial(re.compile(pattern).sub, replacement))
            rewrites[-1]("")
        except (re.error, TypeError, IndexError) as error:
            raise ValueError(f"patterns holds {pattern!r}, which does not work: {error}.") from error
    return rewrites
