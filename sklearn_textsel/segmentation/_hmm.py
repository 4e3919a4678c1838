"""Viterbi kernels that find unknown words in runs of single Chinese characters."""

import numpy as np
from numpy.typing import NDArray

from ..numerics import inner_kernel, kernel, signed, unsigned
from ..text import FIRST_HAN, LAST_HAN, Symbols
from ..utils import Floats, Positions
from ._marks import GUESSED, INSIDE, RUN, RUN_MORE, UNSEEN, Marks, TagIds

# A character begins a word, ends one, is in the middle, or stands alone. jieba's ties go to the later one.
_B, _E, _M, _S = range(4)


@inner_kernel
def _next_run(codes: Symbols, marks: Marks, start: int) -> tuple[int, int]:
    """Return the bounds of the next Chinese stretch of a run. Past the last they are equal."""
    while start < len(marks) and not (marks[unsigned(start)] >= RUN and FIRST_HAN <= codes[start] <= LAST_HAN):
        start += 1
    end = start + (start < len(marks))
    while end < len(marks) and marks[end] == RUN_MORE and FIRST_HAN <= codes[end] <= LAST_HAN:
        end += 1
    return start, end


@kernel
def guess_words(codes: Symbols, marks: Marks, initial: Floats, move: Floats, emission: Floats) -> None:
    """Cut each run with jieba's four-state model."""
    end = signed(0)
    while True:
        start, end = _next_run(codes, marks, end)
        if start == end:
            return
        han = codes[start] - FIRST_HAN
        b, e = initial[_B] + emission[han, _B], initial[_E] + emission[han, _E]
        m, s = initial[_M] + emission[han, _M], initial[_S] + emission[han, _S]
        for position in range(start + 1, end):
            han = codes[position] - FIRST_HAN
            e_b, s_b = e + move[_E, _B] + emission[han, _B], s + move[_S, _B] + emission[han, _B]
            b_e, m_e = b + move[_B, _E] + emission[han, _E], m + move[_M, _E] + emission[han, _E]
            b_m, m_m = b + move[_B, _M] + emission[han, _M], m + move[_M, _M] + emission[han, _M]
            e_s, s_s = e + move[_E, _S] + emission[han, _S], s + move[_S, _S] + emission[han, _S]
            # Until the walk back, the mark holds a bit per state: did it come from M or S?
            marks[position] = (s_b >= e_b) << _B | (m_e >= b_e) << _E | (m_m >= b_m) << _M | (s_s >= e_s) << _S
            b, e = s_b if s_b >= e_b else e_b, m_e if m_e >= b_e else b_e
            m, s = m_m if m_m >= b_m else b_m, s_s if s_s >= e_s else e_s
        state = _S if s >= e else _E
        for position in range(end - 1, start, -1):
            begins = state == _B or state == _S
            state = 2 * (marks[position] >> state & 1) + begins
            marks[position] = GUESSED if begins else INSIDE
        marks[start] = GUESSED


@kernel
def guess_tagged_words(
    codes: Symbols,
    marks: Marks,
    tags: TagIds,
    initial: Floats,
    arrival: Floats,
    begins: NDArray[np.bool_],
    ends: NDArray[np.bool_],
    state_tags: TagIds,
    row_offsets: Positions,
    n_allowed: Positions,
    row_states: NDArray[np.uint8],
    row_emissions: Floats,
    came_from: NDArray[np.uint8],
) -> int:
    """Cut and tag each run with jieba's 256-state model.

    Returns the start of the first run that is longer than `came_from`, or -1 when all are done.
    """
    n_states = len(initial)
    emissions = np.empty(n_states)
    # Live states, for this step and the last, by whether they end a word: only those lead to a beginning.
    live = np.empty((4, n_states), np.uint8)
    scores = np.empty((4, n_states))
    n_live = np.empty(4, np.int64)
    end = signed(0)
    while True:
        start, end = _next_run(codes, marks, end)
        if start == end:
            return -1
        if end - start > len(came_from):
            return start
        now = 0
        for step in range(end - start):
            han = codes[start + step] - FIRST_HAN
            row = row_offsets[han]
            before, now = now, 2 - now
            n_live[now] = n_live[now + 1] = 0
            # Where no allowed state can be reached, jieba opens the choice to all.
            for attempt in range(2):
                if attempt:
                    for state in range(n_states):
                        emissions[state] = UNSEEN
                    for entry in range(row, row_offsets[han + 1]):
                        emissions[row_states[entry]] = row_emissions[entry]
                for candidate in range(n_states if attempt else n_allowed[han]):
                    state = candidate if attempt else signed(row_states[row + candidate])
                    emission = emissions[state] if attempt else row_emissions[row + candidate]
                    top = initial[state] + emission
                    if step:
                        top, source, group = -np.inf, 0, before + begins[state]
                        for member in range(n_live[group]):
                            previous = live[group, member]
                            score = scores[group, member] + arrival[state, previous] + emission
                            source = previous if score >= top else source
                            top = score if score > top else top
                        came_from[step, state] = source
                    if top > -np.inf:
                        group = now + ends[state]
                        live[group, n_live[group]], scores[group, n_live[group]] = state, top
                        n_live[group] += 1
                if n_live[now] + n_live[now + 1]:
                    break
            if n_live[now] + n_live[now + 1] == 0:  # A dead end, at which jieba raises. Start again from it.
                end = start + step
                now = before
                break
        top, state = -np.inf, 0
        for group in range(now, now + 2):
            for member in range(n_live[group]):
                score = scores[group, member]
                if score > top or (score == top and live[group, member] > state):
                    top, state = score, signed(live[group, member])
        for step in range(end - start - 1, -1, -1):
            marks[start + step] = GUESSED if begins[state] or step == 0 else INSIDE
            tags[start + step] = state_tags[state]
            state = signed(came_from[step, state])
