import random
from itertools import combinations

import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from sklearn_textsel import ChineseTokenizer, duplicate_groups


def shingles(text):
    return {text[start : start + 5] for start in range(len(text) - 4)}


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.9])
def test_groups_equal_brute_force(threshold):
    generator, texts = random.Random(0), []
    for _ in range(60):
        original = generator.choices("天地人和山水风云日月abc", k=generator.randint(5, 200))
        texts += ["".join("改" if generator.random() < rate else c for c in original) for rate in (0, 0.01, 0.02, 0.05)]
    sets = list(map(shingles, texts))
    pairs = [(i, j) for (i, a), (j, b) in combinations(enumerate(sets), 2) if len(a & b) / len(a | b) >= threshold]
    links = coo_matrix(([1] * len(pairs), tuple(zip(*pairs, strict=True))), shape=(240, 240))
    assert duplicate_groups(texts, threshold).tolist() == connected_components(links, directed=False)[1].tolist()


def test_what_counts_as_equal():
    texts = ["Good 電腦!", "ｇｏｏｄ，电脑", "好", "不好", "", " ", ":)", ":(", "👍", "👎"]
    assert duplicate_groups(texts).tolist() == duplicate_groups(texts, 1).tolist() == [0, 0, 1, 2, 3, 3, 4, 5, 6, 7]
    assert duplicate_groups(ChineseTokenizer().transform(["好书", "烂书", "好书。"])).tolist() == [0, 1, 0]
    assert duplicate_groups([]).tolist() == []


def test_many_near_copies_of_one_text():
    text = "".join(random.Random(0).choices("天地人和山水风云日月", k=100))
    assert duplicate_groups([f"{text}{number}" for number in range(20_000)]).max() == 0
