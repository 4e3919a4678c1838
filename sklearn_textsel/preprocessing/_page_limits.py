"""Find the pages on which an HTML parser would take far too long."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ._markup import BLOCK_TAGS, has_markup

# A parser's time grows with the square of each of these. Browsers stop nesting at 512.
MAX_DEPTH = MAX_ATTRIBUTES = 10_000


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_NEVER_OPEN = _names("area base body br col colgroup embed head hr html img input link meta param source track wbr")
# A parser opens these again after their parent is closed, except in a new table cell.
_FORMATTING = _names("b big code em font i nobr s small strike strong tt u")
_TABLE_PARTS = _names("td th tr tbody thead tfoot caption")
# What each tag closes by starting, and the elements that hide those from it.
_CLOSES = {
    **dict.fromkeys(("td", "th"), (_names("td th"), _names("table"))),
    "tr": (_names("tr td th"), _names("table")),
    **dict.fromkeys(("tbody", "thead", "tfoot", "caption"), (_TABLE_PARTS, _names("table"))),
    "li": (_names("li"), BLOCK_TAGS - _names("li p div address")),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), BLOCK_TAGS - _names("dd dt p div address"))),
    "p": (_names("p"), _names("table td th button object")),
    "option": (_names("option"), _names("select")),
    "a": (_names("a"), BLOCK_TAGS),
}
# Comments, scripts and styles hold no tags, however they look.
_TAG = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))|<(script|style|textarea)[\s>].*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*)([^<>]*)",
    re.IGNORECASE | re.DOTALL,
)
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{2 * MAX_ATTRIBUTES},}}")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")


def page_limit_passed(page: str) -> str | None:
    """Say which limit a page is past, if any, in words that can follow its row number."""
    # A shorter page has no room for enough tags or attributes to be slow.
    if len(page) <= 3 * MAX_DEPTH or not has_markup(page):
        return None
    if page.count("<") > MAX_DEPTH and _is_too_deep(page):
        return f"nests HTML elements more than {MAX_DEPTH:,} deep, which is the limit."
    if len(page) > 20 * MAX_ATTRIBUTES and _LONG_TAG.search(page):
        for tag in _TAG.finditer(page):
            if len(tag[4] or "") > 2 * MAX_ATTRIBUTES and len(_QUOTED.sub(" ", tag[4]).split()) > MAX_ATTRIBUTES:
                return f"has an HTML tag with more than {MAX_ATTRIBUTES:,} attributes, which is the limit."
    return None


def _is_too_deep(page: str) -> bool:
    """Follow the open elements roughly, counting as closed only those that a parser surely closes."""
    stack: list[tuple[str, str]] = []
    depths: dict[str, list[int]] = defaultdict(list)
    reopened: set[tuple[str, str]] = set()

    def innermost(names: Iterable[str]) -> int:
        return max((depths[name][-1] for name in names if depths[name]), default=-1)

    def close_from(depth: int) -> None:
        closed, stack[depth:] = stack[depth:], []
        for name, _ in closed:
            depths[name].pop()
        if closed[0][0] not in _TABLE_PARTS | {"table"}:
            reopened.update(element for element in closed[1:] if element[0] in _FORMATTING)

    for _, slash, name, attributes in (found.groups() for found in _TAG.finditer(page) if found[3]):
        name = name.lower()
        if slash:
            if depths[name] and (name in BLOCK_TAGS or stack[-1][0] not in BLOCK_TAGS):
                close_from(depths[name][-1])
        elif name not in _NEVER_OPEN and not (depths["svg"] and attributes.endswith("/")):
            closes, barriers = _CLOSES.get(name, ((), ()))
            while (depth := innermost(closes)) >= 0 and depth > innermost(barriers):
                close_from(depth)
            depths[name].append(len(stack))
            stack.append((name, attributes))
            if len(stack) + len(reopened) > MAX_DEPTH:
                return True
    return False
