"""``textsel terms`` and ``textsel segment``."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..corpus import FASTTEXT_PREFIX, Dataset, Lines, printable, to_json
from ..segmentation import cut_texts, lexicon_for, read_user_dict
from ..utils import TextFile, in_batches
from ._loading import print_dataset_summary, source_of
from ._output import note, print_table


def _iter_labelled_texts(dataset: Dataset) -> Iterator[tuple[str, Any]]:
    from ..targets import get_row_classes

    for part, batch in dataset.iter_batches():
        _, _, texts, labels = batch.select_labelled()
        # Every batch needs one kind of target, and a fastText file may have a second label only in a later batch.
        if part.documents.label_columns == [FASTTEXT_PREFIX]:
            labels = list(map(get_row_classes, labels))
        yield from zip(texts, labels, strict=True)


def terms(dataset: Dataset, words: dict[str, Any], method: str, top: int, k: int | None, as_json: bool) -> None:
    """Print each class's `top` terms, or the `k` best overall."""
    import numpy as np
    import pandas as pd

    from ..preprocessing import text_steps
    from ..selection import TermSelector, find_score, kept_terms
    from ..streaming import count_terms, labelled_batches
    from ..utils import progress_bar

    favours_rare = find_score(method).favours_rare
    batches = progress_bar(labelled_batches(_iter_labelled_texts(dataset)), "Counting batches", None, None)
    table = count_terms(batches, tokenizer=text_steps(**words))
    print_dataset_summary(dataset)
    if k is None:
        # Every class should get its terms, so all compete, except the rare ones that some scores would favour.
        selector = TermSelector(method).fit_table(table)
        listed = selector.set_params(k="all", min_df=selector.min_df_ if favours_rare else 1).top_terms(top)
    else:
        selector = TermSelector(method, k).fit_table(table)
        best = kept_terms(selector, k)
        names = table.take(best).terms
        listed = pd.DataFrame(
            {
                "term": list(names or ()),
                "score": selector.scores_[best],
                "df": table.df[best].astype(np.int64),
            }
        )
    if favours_rare:
        note(f"This score favours rare terms, so those in fewer than {selector.min_df_} documents come last.")
    if as_json:
        print(to_json(listed.to_dict("records")))
    else:
        print_table(list(listed.columns), listed.itertuples(index=False))


def segment(path: str, tags: bool, hmm: bool, user_dict: Path | None, encoding: str | None, as_json: bool) -> None:
    """Print a line of words for each line."""
    lexicon = lexicon_for(read_user_dict(user_dict), "tagger" if tags else "plain")
    file = TextFile(source_of(path), encoding)
    lines = ((line, None) for _, block in Lines(file).blocks() for line in block)
    first_row = 1
    for batch in in_batches(lines, is_live=path == "-"):
        tokens, _ = cut_texts([line for line, _ in batch], first_row, lexicon, hmm, tags)
        first_row += len(batch)
        if tokens.tags is None:
            shown = map(to_json, tokens) if as_json else (" ".join(" ".join(words).split()) for words in tokens)
        else:
            tagged = (list(zip(*pair, strict=True)) for pair in zip(tokens, tokens.tags, strict=True))
            spell = (
                to_json if as_json else lambda pairs: " ".join(f"{word}/{tag}" for word, tag in pairs if word.strip())
            )
            shown = map(spell, tagged)
        sys.stdout.write("".join(f"{printable(line)}\n" for line in shown))
        sys.stdout.flush()
    note(f"Read {first_row - 1:,} lines from {file.name} ({file.encoding or 'ASCII'}).")
