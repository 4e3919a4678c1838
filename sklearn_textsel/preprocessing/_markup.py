"""Tell HTML from plain text."""

import re
from collections.abc import Iterable

_BLOCK_NAMES = """address article aside blockquote body br button caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol
    optgroup option p pre section select summary table tbody td textarea tfoot th thead title tr ul"""
_INLINE_NAMES = """a abbr audio b big canvas cite code del em embed font i iframe img input ins kbd label link mark
    meta noscript object q rp rt ruby s script small source span strike strong style sub sup svg template time tt u
    video wbr"""
BLOCK_TAGS = frozenset(_BLOCK_NAMES.split())
INVISIBLE_TAGS = ["script", "style", "template", "noscript", "iframe", "noembed", "noframes"]


def any_of(names: Iterable[str]) -> str:
    """Match any of the names, branching on the first letter, which is faster than trying each in turn."""
    rests: dict[str, list[str]] = {}
    for name in sorted(names):
        rests.setdefault(name[0], []).append(name[1:])
    return "|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items())


_KNOWN = any_of([*BLOCK_TAGS, *_INLINE_NAMES.split()])
_COMMENT_BODY = r"!--[^<>]*(?:-->|</?[a-z]+[\s>])"
# Markup that prose does not produce by chance, as it does "a<b and c>d" or "a<b>c".
_MARKUP = re.compile(
    rf"<(?:{_COMMENT_BODY}|!doctype\s|/[a-z][a-z0-9:-]*\s*>"
    rf"|(?:{_KNOWN})\s[^<>=]*=[^<>]*>|(?:{any_of([*BLOCK_TAGS, *INVISIBLE_TAGS])})\s*/?>)",
    re.IGNORECASE,
)


def has_markup(text: str) -> bool:
    """Say whether a text holds a tag that prose does not produce by chance."""
    return "<" in text and _MARKUP.search(text) is not None


_TAG = re.compile(r"<(/?)([a-z][a-z0-9:-]*)(\s[^<>]*|/)?>", re.IGNORECASE | re.ASCII)
# What only a page does: it starts as one, has a comment, or has tags that follow each other without a gap.
_PAGE_START = re.compile(
    r"\s*<(?:!doctype\s[^<>]*>\s*<|html[^<>]*>\s*<|(?:html|body)[^<>]*>[!-~])", re.IGNORECASE | re.ASCII
)
# These two each start with a fixed character, which the search finds much faster than a choice of several.
_COMMENT = re.compile(f"<{_COMMENT_BODY}", re.IGNORECASE | re.ASCII)
_ADJACENT_TAGS = re.compile(r">(?<=[a-z0-9\"'/]>)(?:\r?\n\s*)?</?[a-z]", re.IGNORECASE | re.ASCII)
# Text that ends in a blank or in these words, or that starts with them, talks about the tag beside it.
_BEFORE_MENTION = re.compile(r"(?:\A|[\s`'\"“(（、用的个写加和与])\Z")
_AFTER_MENTION = re.compile(r"\Z|[\s`'\"”)）、,.?，。？]|标签|標籤|元素|和|与|的|里|中[的间]|是|怎么|有什么")
_LINE_TAGS = frozenset({"br", "hr", "img", "p", "li"})
# A parser takes all that follows one of these for its hidden content.
_SWALLOWING_TAG = re.compile(rf"<({any_of(INVISIBLE_TAGS)})[\s/>]", re.IGNORECASE | re.ASCII)


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    """Say whether a tag stands in the sentence as a word does."""
    before = text[max(tag.start() - 1, 0) : tag.start()]
    return bool(_BEFORE_MENTION.search(before) and _AFTER_MENTION.match(text, tag.end()))


def is_page(text: str) -> bool:
    """Say whether a text uses tags, and does not just mention them."""
    if not has_markup(text):
        return False
    if _ADJACENT_TAGS.search(text) or _PAGE_START.match(text) or _COMMENT.search(text):
        return True
    opened: dict[str, bool] = {}
    n_lines = 0
    for tag in _TAG.finditer(text):
        name, is_mentioned = tag[2].lower(), _is_mentioned(text, tag)
        if tag[1]:
            # An element with content. In "between <b> and </b> tags", both ends are words of the sentence.
            if name in opened and not (opened[name] and is_mentioned and tag.end() < len(text.rstrip())):
                return True
            continue
        opened[name] = is_mentioned
        has_attribute = "=" in (tag[3] or "")
        n_lines += name in ("br", "hr")
        is_used = name in _LINE_TAGS or (has_attribute and name not in INVISIBLE_TAGS)
        if (is_used and not is_mentioned) or n_lines > 2:
            return True
    return False


def escape_mentioned_tags(fragment: str) -> str:
    """Keep the words after a <script> or the like that stands in running text and is never closed."""
    last_closed: dict[str, int] | None = None

    def escape(tag: re.Match[str]) -> str:
        nonlocal last_closed
        if fragment[max(tag.start() - 100, 0) : tag.start()].rstrip().endswith(">"):
            return tag[0]
        if last_closed is None:
            last_closed = {other[2].lower(): other.start() for other in _TAG.finditer(fragment) if other[1]}
        is_mentioned = last_closed.get(tag[1].lower(), -1) < tag.start()
        return f"&lt;{tag[0][1:]}" if is_mentioned else tag[0]

    return _SWALLOWING_TAG.sub(escape, fragment)
