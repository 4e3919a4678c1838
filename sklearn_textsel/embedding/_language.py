"""Choose an encoder by the language of the texts."""

import re

CHINESE_ENCODER = "google-bert/bert-base-chinese"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_N_TEXTS, _OPENING_LENGTH = 2000, 500
_HAN, _KANA_OR_HANGUL = re.compile("[\u3400-\u9fff]"), re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
_WORD = re.compile(r"[^\W\d_]+")
# The encoder of one language is chosen if this share of the texts are in its script.
_MIN_SCRIPT_SHARE = 0.8
# These make up a tenth or more of English prose, and are rare in other languages.
_ENGLISH_WORDS = frozenset(
    {"the", "and", "of", "to", "is", "you", "for", "that", "it", "with", "what", "my", "this", "have", "how", "not"}
)
_MIN_ENGLISH_SHARE = 0.04


def encoder_for(texts: list[str]) -> str:
    """Return the name of the encoder that suits most of `texts`."""
    openings = (text[:_OPENING_LENGTH].lower() for text in texts[:: 1 + len(texts) // _N_TEXTS])
    sample = [text for text in openings if _WORD.search(text)]
    chinese = [text for text in sample if _HAN.search(text) and not _KANA_OR_HANGUL.search(text)]
    if len(chinese) > _MIN_SCRIPT_SHARE * len(sample):
        return CHINESE_ENCODER
    latin = [words for words in map(_WORD.findall, sample) if 2 * sum(map(str.isascii, words)) > len(words)]
    is_english = [word in _ENGLISH_WORDS for words in latin for word in words]
    if len(latin) > _MIN_SCRIPT_SHARE * len(sample) and sum(is_english) > _MIN_ENGLISH_SHARE * len(is_english):
        return ENGLISH_ENCODER
    return MULTILINGUAL_ENCODER
