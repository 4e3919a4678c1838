"""Pages to their visible text."""

import html
import re
from collections.abc import Callable, Iterable
from html.entities import html5

from ..text import RefusedTextError, as_texts
from ._base import StatelessTextStep
from ._markup import BLOCK_TAGS, INVISIBLE_TAGS, any_of, escape_mentioned_tags, has_markup, is_page
from ._page_limits import page_limit_passed

_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)\b", re.IGNORECASE)
_UNFINISHED_TAG = re.compile(r"<(?=[a-zA-Z][^<>\"']*(?:<|\Z))")
_BLOCK_TAG = re.compile(rf"<(?=/?(?:{any_of(BLOCK_TAGS)})[\s/>])", re.IGNORECASE | re.ASCII)
# A lone line break stays, so that TextCleaner can mend a word that it splits.
_SPACES = re.compile(r"\s\s+")
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")


class HTMLStripper(StatelessTextStep):
    """Reduce HTML to its visible text.

    Scripts, styles and comments go, and entities are decoded. Block elements and ``<br>`` separate words;
    inline elements do not. A text with no markup only has its entities decoded, so "a<b" loses nothing.

    Parameters
    ----------
    drop : str or sequence of str, default=None
        CSS selectors for more elements to leave out, such as ``"nav, footer, .advert"``.
    parser : {"lexbor", "beautifulsoup"}, default="lexbor"
        Lexbor, through selectolax, or the slower BeautifulSoup with lxml (extra ``soup``).
    keep_mentioned_tags : bool, default=True
        Leave prose whole if it only mentions a tag, as in "How do I load a <script> tag?". If False, one known tag
        makes a text HTML.

    Examples
    --------
    >>> HTMLStripper(drop="nav").transform(["<nav>首页</nav><p><b>北</b>京</p><p>R&amp;D</p>", "价格<100"])
    ['北京 R&D', '价格<100']
    """

    def __init__(
        self, drop: str | Iterable[str] | None = None, parser: str = "lexbor", keep_mentioned_tags: bool = True
    ) -> None:
        self.drop = drop
        self.parser = parser
        self.keep_mentioned_tags = keep_mentioned_tags

    def _prepare(self) -> Callable[[str], str]:
        if self.parser not in _PARSERS:
            raise ValueError(f"parser must be one of {', '.join(map(repr, _PARSERS))}, got {self.parser!r}.")
        parse = _PARSERS[self.parser]
        dropped = [self.drop] if isinstance(self.drop, str) else list(self.drop or ())
        for selector in dropped:
            try:
                parse("<p></p>", selector)
            except ImportError:
                raise
            except Exception as error:  # Each parser has an exception of its own.
                raise ValueError(f"drop holds {selector!r}, which is not a CSS selector.") from error
        unwanted = ", ".join(["[hidden]", *dropped])
        # On a short page, a CSS search takes longer than parsing.
        return lambda page: parse(page, unwanted if dropped or len(page) > 2000 or "hidden" in page.lower() else "")

    def transform(self, X: Iterable[str]) -> list[str]:
        """Return the visible text of each page.

        Parameters
        ----------
        X : iterable of str
            Pages or plain texts.

        Returns
        -------
        texts : list of str
            One text for each page.
        """
        text_of = self._prepare()
        texts = []
        for row, page in enumerate(as_texts(X)):
            if "<" not in page or not (is_page(page) if self.keep_mentioned_tags else has_markup(page)):
                texts.append(_ENTITY.sub(_decode_entity, page) if "&" in page else page)
                continue
            if reason := page_limit_passed(page):
                raise RefusedTextError(row, reason)
            if not _WHOLE_PAGE.search(page, 0, 2000):
                # Comments and reviews mix typed text with a few tags.
                page = _UNFINISHED_TAG.sub("&lt;", page)
                page = escape_mentioned_tags(page) if self.keep_mentioned_tags else page
            # A space before each block tag costs far less than visiting each element from Python.
            text = text_of(_BLOCK_TAG.sub(" <", page))
            texts.append(_SPACES.sub(" ", text).strip())
        return texts


def _decode_entity(found: re.Match[str]) -> str:
    # html.unescape alone would read the start of "&notes;" as "¬".
    return html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0])


def _with_lexbor(page: str, unwanted: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page)
    root = tree.root
    assert root is not None
    for element in tree.css(unwanted) if unwanted else ():
        if element.tag == "html":
            return ""
        if element.tag in BLOCK_TAGS:
            element.insert_before(" ")
        element.decompose(recursive=False)
    tree.strip_tags(INVISIBLE_TAGS)
    return root.text()


def _with_beautifulsoup(page: str, unwanted: str) -> str:
    from bs4 import BeautifulSoup

    tree = BeautifulSoup(page.encode("utf-8", "ignore"), "lxml", from_encoding="utf-8")
    for element in tree.select(", ".join([*INVISIBLE_TAGS, unwanted] if unwanted else INVISIBLE_TAGS)):
        element.replace_with(" " if element.name in BLOCK_TAGS else "")
    return tree.get_text()


_PARSERS = {"lexbor": _with_lexbor, "beautifulsoup": _with_beautifulsoup}
