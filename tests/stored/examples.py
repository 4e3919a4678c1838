"""Fitted examples of every storable type, and the answers that each gives.

``python tests/stored/examples.py PREFIX`` saves them as ``PREFIX-NAME.textsel`` and their answers as
``PREFIX-answers.json``. The files of a released format version are written once and never again.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts

CHINESE = [
    "房间 前台 早餐 大堂 入住",
    "苹果 新鲜 香蕉 果肉 水分",
    "屏幕 电池 信号 充电 内存",
    "今天 感觉 非常 朋友 价格 的",
]
ENGLISH = ["university studies organization", "evening emergency skis", "added pasted laterally", "the of it was 12"]
SYMBOLS = ["★★★★★ great", "♪ ☆ music", "👍 👨‍👩‍👧 family", "it was so"]
PROBES = [
    "前台和房间都不错，苹果一般",
    "這個蘋果很新鮮，電池也好",
    "<p>屏幕<b>电池</b></p><script>房间</script>",
    "How do I load a <script> tag 在房间",
    "Universities organize evenings; Ｓkis were ADDED, cafe\u0301",
    "★★★★★",
    "房间★前台 ♪\ufe0f 👍 the★music",
    "云原生数据 @张三 见 https://example.com 共１２元",
    "魑魅",
    "",
]


def corpus(topics, n_texts=90, separator="，"):
    """Make up texts of three classes. The last entry of `topics` holds the words that they share."""
    generator = random.Random(0)
    labels = [row % 3 for row in range(n_texts)]
    words = (
        [generator.choice(topics[y if generator.random() < 0.4 else -1].split()) for _ in range(7)] for y in labels
    )
    return [separator.join(row) for row in words], ["abc"[y] for y in labels]


def text_classifiers():
    texts, y = corpus(CHINESE)
    always = np.array([[label == "a", label != "b", label == "b"] for label in y], int)
    many = [f"{label}{row % 7}" for row, label in enumerate(y)]
    words = {"user_dict": [("云原生数据", 10, "n")], "stop_words": ["今天"]}
    table = pd.DataFrame({"title": [text[:5] for text in texts], "body": texts, "stars": [1, 2] * 45})
    encoder = make_pipeline(
        ts.ChineseTokenizer(), ts.TermCounter(), ts.TfidfWeighter(), TruncatedSVD(6, random_state=0)
    )
    return {
        "encoder": ts.TextClassifier(max_terms=3, encoder=encoder).fit(texts, y),
        "binary": ts.TextClassifier(**words).fit(texts, [label == "a" for label in y]),
        "many-classes": ts.TextClassifier().fit([f"{text}{row % 7}号" for row, text in enumerate(texts)], many),
        "always-labelled": ts.TextClassifier().fit(texts, always, label_names=["住", "用", "吃"]),
        "multi-label": ts.TextClassifier(max_terms=40).fit(texts, always[:, :2]),
        "columns": ts.TextClassifier().fit(table[:30], y[:30], unlabelled=table[30:]),
        "one-column": ts.TextClassifier().fit(table[["body"]], y),
        "english": ts.TextClassifier().fit(*corpus(ENGLISH, separator=" ")),
    }


def pipelines():
    texts, y = corpus(CHINESE)
    several = np.array([[label == "a", label != "b"] for label in y], int)

    def fitted(*steps, target=y):
        return make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), *steps).fit(texts, target)

    selectors = [getattr(ts, name)(8) for name in dir(ts) if name.endswith("Selector") and name != "TermSelector"]
    selectors += [ts.TermSelector("bns", 8), ts.MISelector(8, combine="round_robin")]
    selectors += [ts.TermStrengthSelector(8, related="cosine"), SelectKBest(ts.score_func("ig"), k=8)]
    cleaner = ts.TextCleaner(urls="drop", mentions="drop", digits="placeholder", to_simplified=True, max_repeat=2)
    tokenizer = ts.ChineseTokenizer(pos=("n", "v"), user_dict={"云原生数据": "n"}, stop_words=["早餐"])
    all_steps = make_pipeline(ts.HTMLStripper("nav"), cleaner, tokenizer, ts.TermCounter((1, 2), (1, 2)))
    return [
        *map(fitted, selectors),
        fitted(ts.BM25Weighter(), ts.WeightedKNNClassifier(5)),
        fitted(ts.TfidfWeighter(), ts.WeightedKNNClassifier(5), target=several),
        fitted(ts.SupervisedWeighter(), ts.LLSFClassifier(fit_intercept=True)),
        fitted(ts.TfidfWeighter("raw"), ts.NBSVMClassifier(beta=0.5, class_weight={"a": 3, "b": 1, "c": 1})),
        fitted(ts.TfidfWeighter(), ts.NBSVMClassifier(), target=several),
        all_steps.fit(["".join(text.split("，")) for text in texts]),
        make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(None, (2, 2), vocabulary=["‹房间›", "‹苹果›"])).fit(texts),
        ts.select_terms([(texts, y)], ts.IGSelector(9), counter=ts.TermCounter((1, 1), (2, 2))),
    ]


def parts():
    """Values that do not take raw texts, and steps that are unfitted or in the middle of a stream."""
    texts, y = corpus(CHINESE)
    counts = np.random.RandomState(0).poisson(1, (len(y), 6))
    # The bootstrap gives an inner search a splitter that has no public name.
    folds, search = [], GridSearchCV(MultinomialNB(), {"alpha": [1]}, cv=2)
    ts.bootstrap_score(search, counts, y, n_splits=1, scoring=lambda inner, X, y: folds.append(inner.cv) or 0)
    return {
        "tokens": ts.segment(PROBES, tags=True),
        "terms": ts.ChineseTokenizer().transform(texts[:3]),
        "table": ts.count_terms([(texts, y)], counter=ts.TermCounter((1, 1), (1, 1))),
        "streams": [
            ts.TermCounter(char_ngram_range=(1, 1), min_df=2).partial_fit([["好", "书"], ["好"]]),
            ts.IGSelector(3).partial_fit(counts, y, classes=list("abc")),
            ts.IGSelector(3).partial_fit(counts[:1], y[:1]),
            ts.BM25Weighter().partial_fit(counts),
        ],
        "samplers": [ts.NoiseFilter().fit([*texts, ""], [*y, "a"]), ts.TextOverSampler().fit(texts[:4], y[:4])],
        "splitters": [ts.HoldOut(0.3), ts.Bootstrap(2), folds[0]],
        "scorers": [ts.eleven_point_scorer, ts.break_even_scorer],
        "unfitted": [getattr(ts, name)() for name in dir(ts) if hasattr(getattr(ts, name), "get_params")],
    }


def examples():
    """Give what each file holds, by the file's name."""
    symbols = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter((1, 2)), ts.TfidfWeighter(), ts.LLSFClassifier())
    return text_classifiers() | {
        "steps": pipelines(),
        "parts": parts(),
        "symbols": symbols.fit(*corpus(SYMBOLS, 30, " ")),
    }


def answers(value):
    """Give all that a stored value can be asked, as plain lists and dicts."""
    if isinstance(value, list):
        return list(map(answers, value))
    if isinstance(value, dict):
        return answers_of_parts(**value)
    methods = [name for name in ("decision_function", "predict_proba", "predict", "transform") if hasattr(value, name)]
    given = {name: plain(getattr(value, name)(PROBES)) for name in methods}
    if hasattr(value, "explain"):
        given["explain"] = plain(value.explain(PROBES[0], n=3)[["term", "contribution"]].to_numpy())
    if hasattr(value, "explain") and hasattr(value, "feature_names_in_"):
        table = pd.DataFrame({"title": PROBES[::-1], "body": PROBES, "stars": range(len(PROBES))})
        given["table"] = plain(value.predict_proba(table))
    if "transform" in methods:
        given["terms"] = plain(value.get_feature_names_out())
    return given | {"classes": plain(getattr(value, "classes_", None))}


def answers_of_parts(tokens, terms, table, streams, samplers, splitters, scorers, unfitted):
    counter, selector, one_class, weighter = streams
    counts, y = np.random.RandomState(1).poisson(1, (12, 6)), list("abc" * 4)
    model = MultinomialNB().fit(counts, y)
    return {
        "tokens": [list(tokens), list(tokens.tags), list(terms), plain(terms.breaks)],
        "table": [list(table.terms), plain(table.counts), plain(ts.IGSelector().fit_table(table + table).scores_)],
        "counter": plain(counter.partial_fit([["书"]]).get_feature_names_out()),
        "selectors": [plain(own.partial_fit(counts, y).scores_) for own in (selector, one_class)],
        "weighter": plain(weighter.partial_fit(counts).transform(counts)),
        "samplers": [[plain(own.sample_indices_) for own in samplers], list(map(list, samplers[0].dropped_.items()))],
        "splitters": [[plain(test) for _, test in own.split(counts, y)] for own in splitters],
        "scorers": [scorer(model, counts, y) for scorer in scorers],
        "unfitted": [type(own).__name__ for own in unfitted if own.get_params()],
    }


def plain(value):
    return np.asarray(value.toarray() if sparse.issparse(value) else value).tolist()


if __name__ == "__main__":
    made = examples()
    for name, example in made.items():
        ts.save_model(example, f"{sys.argv[1]}-{name}.textsel")
    given = {name: answers(example) for name, example in made.items()}
    Path(f"{sys.argv[1]}-answers.json").write_text(json.dumps(given, ensure_ascii=False), encoding="utf-8")
