"""jieba's dictionary and hidden Markov models as arrays.

The files are read in place. Importing jieba would add log handlers and share its global state.
"""

import importlib.util
import math
import pickle
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..text import FIRST_HAN, LAST_HAN, offsets_of, to_codes
from ._cache import Arrays, cached_arrays
from ._marks import UNSEEN

_spec = importlib.util.find_spec("jieba")
if _spec is None or _spec.origin is None:
    raise ModuleNotFoundError("Segmentation reads jieba's dictionary. Install it: pip install jieba==0.42.1")
_FOLDER = Path(_spec.origin).parent
_N_HAN = LAST_HAN - FIRST_HAN + 1

# A tag's id is its position here. "x" comes first because arrays start as zeros.
TAGS = tuple(
    """x eng m a ad ag an b bg c d df dg e en f g h i in j jn k l ln mg mq n ng nr nrfg nrt ns nt nz o p
    q qe qg r rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq w y yg z zg""".split()  # noqa: SIM905
)
TAG_IDS = {tag: position for position, tag in enumerate(TAGS)}


def _read_model(folder: str, *names: str) -> list[Any]:
    return [pickle.loads((_FOLDER / folder / f"{name}.p").read_bytes()) for name in names]


def _dictionary() -> Arrays:
    fields = (_FOLDER / "dict.txt").read_text(encoding="utf-8").split()
    # Frequent words go into the trie first, and so get the slots that need no probing.
    rows = sorted(zip(map(int, fields[1::3]), fields[0::3], fields[2::3], strict=True), reverse=True)
    frequencies, words, tags = zip(*rows, strict=True)
    return {
        "codes": to_codes("".join(words)),
        "offsets": offsets_of(words),
        "frequencies": np.array(frequencies, np.int32),
        # math.log, as in jieba: NumPy's may differ in the last bit, and so break a tie the other way.
        "weights": np.array(list(map(math.log, frequencies))),
        "tags": np.array([TAG_IDS[tag] for tag in tags], np.uint16),
    }


def _word_model() -> Arrays:
    start, transition, emission = _read_model("finalseg", "prob_start", "prob_trans", "prob_emit")
    characters = list(map(chr, range(FIRST_HAN, LAST_HAN + 1)))
    return {
        "start": np.array([start[state] for state in "BEMS"]),
        "transition": np.array([[transition[old].get(new, UNSEEN) for new in "BEMS"] for old in "BEMS"]),
        "emission": np.array([[emission[state].get(han, UNSEEN) for state in "BEMS"] for han in characters]),
    }


def _tag_model() -> Arrays:
    start, transition, emission, allowed = _read_model(
        "posseg", "prob_start", "prob_trans", "prob_emit", "char_state_tab"
    )
    # jieba breaks ties by comparing states, so ids follow their sorted order.
    states = sorted(transition)
    state_ids = {state: position for position, state in enumerate(states)}
    rows: list[dict[int, float]] = [{} for _ in range(_N_HAN)]
    for han, listed in allowed.items():
        rows[ord(han) - FIRST_HAN] = {state_ids[state]: emission[state].get(han, UNSEEN) for state in listed}
    # A character's row holds the states it allows, then those that it has only an emission for.
    rows = [dict(sorted(row.items())) for row in rows]
    n_allowed = list(map(len, rows))
    for state, emitted in emission.items():
        for han, score in emitted.items():
            if FIRST_HAN <= ord(han) <= LAST_HAN:
                rows[ord(han) - FIRST_HAN][state_ids[state]] = score
    return {
        "start": np.array([start[state] for state in states]),
        "arrival": np.array([[transition[old].get(new, -np.inf) for old in states] for new in states]),
        "begins": np.array([place in "BS" for place, _ in states]),
        "ends": np.array([place in "ES" for place, _ in states]),
        "state_tags": np.array([TAG_IDS[tag] for _, tag in states], np.uint16),
        "row_offsets": offsets_of(rows),
        "n_allowed": np.array(n_allowed, np.int64),
        "row_states": np.array([state for row in rows for state in row], np.uint8),
        "row_emissions": np.array([score for row in rows for score in row.values()]),
    }


# The dictionary is needed only while a lexicon is built, so it is not held in memory.
dictionary = cached_arrays(_dictionary, _FOLDER / "dict.txt")
word_model = cache(cached_arrays(_word_model, _FOLDER / "finalseg" / "prob_emit.p"))
tag_model = cache(cached_arrays(_tag_model, _FOLDER / "posseg" / "prob_emit.p"))
