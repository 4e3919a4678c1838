"""The fixed character tables, against the sources that they were made from."""

import hashlib
import re
import unicodedata

import numpy as np
import opencc
import pytest

from sklearn_textsel import ChineseTokenizer, TextCleaner
from sklearn_textsel.text import COMBINING, DIGIT, LETTER, RECENT, SIGN, character_class, character_tables

TABLES = character_tables()
# Every Python version that we support knows these characters.
SETTLED = [chr(code) for code in np.flatnonzero(TABLES["traits"][:0x32400] & RECENT == 0).tolist()]


def test_the_tables_never_change():
    """Saved models depend on every entry."""
    classes = (character_class(name).encode() for name in ("regex_word", "regex_digit"))
    content = b"".join([*(table.astype("<u4").tobytes() for table in TABLES.values()), *classes])
    assert hashlib.sha256(content).hexdigest()[:16] == "b70a949244633512"


def test_traits_follow_unicode():
    expected = {"L": LETTER | SIGN, "M": COMBINING, "Nd": DIGIT, "Nl": SIGN, "No": SIGN}
    for character in SETTLED:
        category = unicodedata.category(character)
        assert category != "Cn"
        if wanted := expected.get(category, expected.get(category[0])):
            assert TABLES["traits"][ord(character)] & wanted, hex(ord(character))


def test_mappings_follow_unicode_and_opencc():
    for character in SETTLED:
        assert chr(TABLES["lower"][ord(character)]) == chr(TABLES["cased"][ord(character)]).lower()[0]
    changed = np.flatnonzero(TABLES["matching"] != TABLES["lower"])
    converted = opencc.OpenCC("t2s").convert("\n".join(map(chr, changed)))
    assert converted.split("\n") == list(map(chr, TABLES["matching"][changed]))


@pytest.mark.parametrize(("name", "pattern"), [("regex_word", r"\w"), ("regex_digit", r"\d")])
def test_character_classes_follow_python(name, pattern):
    text = "".join(SETTLED)
    assert re.findall(f"[{character_class(name)}]", text) == re.findall(pattern, text)


def test_symbols_are_terms():
    assert ChineseTokenizer()("好评★★ ♪") == ["好评", "★", "★", "♪"]
    assert ChineseTokenizer(keep_symbols=False)("好评★★ ♪ 👍") == ["好评", "👍"]


def test_characters_that_python_versions_disagree_about():
    """These are a Kawi digit from Unicode 15, and a Todhri letter and a dot that compose from Unicode 16 on."""
    assert TextCleaner(digits="drop").transform(["\U00011f50 7"]) == ["\U00011f50  "]
    assert ChineseTokenizer()("\U000105d2\u0307") == ["\U000105d2\u0307"]
