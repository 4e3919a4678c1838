"""Bring the records of an older format version up to date.

A migration takes the records of a whole file and returns new ones. It builds no estimator, so it does not depend on
today's classes. A new parameter gets the value that gives the old behaviour.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..text import SYMBOL, Terms, Words, character_traits, to_codes
from ..utils import Storable
from ._records import PACKAGE, Record, make_record, map_values, record_type

Fields = dict[str, Any]

_VERSION_1_NAMES = {"BlendedLinearClassifier": "blend", "Folds": "folds", "Words": "words", "score_terms": "score_func"}
# The new name of each private attribute, or None for a cache.
_VERSION_1_ATTRIBUTES = {
    "_always_labelled": "always_labelled_",
    "_carried": "document_labels_",
    "_class_rankings": "class_rankings_",
    "_documents": "documents_",
    "_known_classes": "declared_classes_",
    "_postings": None,
    "_selected": None,
    "_sklearn_version": None,
    "_total_length": "total_length_",
}
_VERSION_1_SETTINGS = {"_metadata_request": "metadata_requests", "_sklearn_output_config": "output_settings"}


def _text_of(words: Record) -> str:
    return vars(words)["utf8"].tobytes().decode("utf-8", "surrogatepass")


def _as_terms(words: Record, has_character_ngrams: bool) -> Record:
    """Version 1 knew a character n-gram only by the brackets in its name."""
    offsets = np.concatenate([[0], vars(words)["lengths"].cumsum(dtype=np.int64)])
    terms = Terms.from_names(Words(to_codes(_text_of(words)), offsets), has_character_ngrams)
    return make_record("terms", vars(words) | {"is_character_ngram": terms.is_character_ngram})


def _counter(fields: Fields) -> Fields:
    fields = fields | {"alphabetic_ranges": None, "count_unknown": False}
    has_character_ngrams = fields["char_ngram_range"] is not None
    is_shared = fields["vocabulary"] is fields.get("terms_")
    if "_stream" in fields:
        fields["seen_terms_"], fields["seen_frequencies_"], fields["n_documents_seen_"] = fields.pop("_stream")
    for name in fields.keys() & {"terms_", "seen_terms_"}:
        fields[name] = _as_terms(fields[name], has_character_ngrams)
    return fields | ({"vocabulary": fields.get("terms_")} if is_shared else {})


def _blend(fields: Fields) -> Fields:
    """The logits were the linear scores themselves, whatever the evidence."""
    if "intercept_" not in fields:
        return fields
    rule = {"full_coverage_": 0.0, "low_top_score_": 0.0, "top_score_power_": 0.0}
    return fields | rule | {"prior_logits_": np.zeros_like(fields["intercept_"])}


def _classifier(fields: Fields) -> Fields:
    fitted = {"n_unlabelled_": 0, "unlabelled_gain_": 0.0, "fingerprints_": np.zeros(0, np.uint32)}
    fitted |= {"encoder_": None, "encoder_share_": 0.0, "vector_blend_": None}
    return fields | {"encoder": None, "encode_all": False, "verbose": False} | (fitted if "pipeline_" in fields else {})


def _stripper(fields: Fields) -> Fields:
    return fields | {"keep_mentioned_tags": False}


def _selector(fields: Fields) -> Fields:
    """The floor was never raised, and cosine term strength had none."""
    has_no_floor = fields.get("related") == "cosine" and fields["min_df"] == "auto"
    return fields | ({"floor_share_": 0.0} | ({"min_df": 1} if has_no_floor else {}) if "scores_" in fields else {})


def _table(fields: Fields) -> Fields:
    return fields | {"terms": fields["terms"] and _as_terms(fields["terms"], True)}


def _renamed(fields: Fields, new_names: Mapping[str, str | None]) -> Fields:
    return {new: value for name, value in fields.items() if (new := new_names.get(name, name))}


def _tokenizer(fields: Fields, has_symbol_terms: bool) -> Fields:
    # With punctuation kept, a symbol was a term under every regex release.
    return fields | {"keep_symbols": has_symbol_terms and not fields["keep_punctuation"]}


def _has_symbol_terms(root: Any) -> bool:
    """Say whether a vocabulary holds a symbol such as ★. That depended on the regex release, which is not stored."""
    vocabularies = []

    def collect(value: Any) -> Any:
        fields = getattr(value, "__dict__", {})
        if isinstance(fields.get("terms_"), Record):
            vocabularies.append(_text_of(fields["terms_"]))
        elif isinstance(fields.get("vocabulary_"), dict):
            vocabularies.append("".join(map(str, fields["vocabulary_"])))
        return value

    map_values(root, before=collect)
    return any((character_traits()[to_codes(text)] & SYMBOL).any() for text in vocabularies)


def _get_type_name(value: Record | Storable) -> str:
    """Return the name of a record's type, or of the type of ours that a user's subclass derives from."""
    return next(base.__name__ for base in type(value).__mro__ if base.__module__.startswith(PACKAGE))


def _replace_fields(value: Record | Storable, fields: Fields) -> Any:
    migrated = object.__new__(type(value))
    vars(migrated).update(fields)
    return migrated


def from_version_1(root: Any) -> Any:
    """Version 1 stored every attribute of an object under the name that it had in the code."""
    by_type: dict[str, Callable[[Fields], Fields]] = {
        "ChineseTokenizer": partial(_tokenizer, has_symbol_terms=_has_symbol_terms(root)),
        "BlendedLinearClassifier": _blend,
        "HTMLStripper": _stripper,
        "TermClassTable": _table,
        "TermCounter": _counter,
        "TextClassifier": _classifier,
    }

    def new_fields(name: str, value: Any) -> Fields:
        return by_type.get(name, _selector if name.endswith("Selector") else dict)(
            _renamed(vars(value), _VERSION_1_ATTRIBUTES)
        )

    def migrate(value: Any) -> Any:
        if isinstance(value, type) and issubclass(value, Record):
            return record_type(_VERSION_1_NAMES.get(value.__name__, value.__name__))
        if isinstance(value, Record):
            name = type(value).__name__
            fields = _renamed(new_fields(name, value), _VERSION_1_SETTINGS)
            if name == "TextClassifier" and "pipeline_" in fields:
                fields["pipeline_"] = fields["pipeline_"].steps
            return make_record(_VERSION_1_NAMES.get(name, name), fields)
        if isinstance(value, Storable):
            # A user's subclass of one of our types is stored as it stands, so skops has built it already.
            return _replace_fields(value, new_fields(_get_type_name(value), value))
        return value

    return map_values(root, after=migrate)


def _add_text_column(fields: Fields) -> Fields:
    """A model of one column did not record the column's name."""
    return fields | ({"text_column_": None} if "pipeline_" in fields else {})


def _add_prompt(fields: Fields) -> Fields:
    """The encoder's default prompt was applied, but not recorded."""
    return fields | {"prompt": None} | ({"prompt_": None} if "source_" in fields else {})


def from_version_2(root: Any) -> Any:
    """Version 3 only adds fields."""
    migrations_by_type: dict[str, Callable[[Fields], Fields]] = {
        "TextClassifier": _add_text_column,
        "TextEmbedder": _add_prompt,
    }

    def migrate(value: Any) -> Any:
        if isinstance(value, Record | Storable) and (migrate_fields := migrations_by_type.get(_get_type_name(value))):
            return _replace_fields(value, migrate_fields(vars(value)))
        return value

    return map_values(root, after=migrate)


# The migration from each version to the next.
MIGRATIONS = {1: from_version_1, 2: from_version_2}
FORMAT_VERSION = max(MIGRATIONS) + 1
