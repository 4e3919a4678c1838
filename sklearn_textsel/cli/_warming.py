"""``textsel warm``."""

import pickle
import random
import warnings
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

import sklearn_textsel as ts

from ..utils import writable_cache_folder
from ._output import note

_TOPICS = ("酒店房间干净 服务周到 hotel rooms", "苹果新鲜 又脆又甜 fresh apples", "手机屏幕清晰 電池耐用 phone screens")
_FILLERS = "今天 我们 觉得 真的 非常 杭研 小说\n明书 ＯＫ 3.5% the was <p>好</p> ！ 👍".split(" ")  # noqa: SIM905
_N_TEXTS = 300


def warm() -> None:
    """Use every kernel and table once, and say where they are kept."""
    folders = {writable_cache_folder(variable) for variable in ("NUMBA_CACHE_DIR", "TEXTSEL_CACHE_DIR")}
    if None in folders:
        raise OSError("No cache folder can be written. Run this command as the user who installed the package.")
    note("Compiling. This takes about a minute, once for each installation and kind of processor.")
    chooser, y = random.Random(0), np.arange(_N_TEXTS) % len(_TOPICS)
    texts = [
        " ".join([chooser.choice(_TOPICS[label].split()), *chooser.sample(_FILLERS, 5), str(row)])
        for row, label in enumerate(y)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _use_segmenter(texts)
        _use_steps(texts, y)
        _use_classifier(texts, y)
    note(f"The caches are in {' and '.join(sorted(map(str, folders)))}.")


def _list_variants(estimator: Any) -> list[Any]:
    """Return `estimator` and a copy with read-only arrays, as ``joblib.load(path, mmap_mode="r")`` gives.

    Numba compiles a separate signature for a read-only array.
    """
    buffers: list[pickle.PickleBuffer] = []
    payload = pickle.dumps(estimator, protocol=5, buffer_callback=buffers.append)
    return [estimator, pickle.loads(payload, buffers=[bytes(buffer.raw()) for buffer in buffers])]


def _use_segmenter(texts: list[str]) -> None:
    for options in ({}, {"tags": True}, {"user_dict": {"fresh apples": 9, "杭研": 0, "脆又甜": None}}):
        for some in (texts, texts[:1]):
            ts.segment(some, **options)[:1]
    ts.ChineseTokenizer(pos="n").transform(texts)
    ts.ChineseTokenizer()(texts[0])


def _use_steps(texts: list[str], y: Any) -> None:
    counts = make_pipeline(ts.ChineseTokenizer(), ts.TermCounter((1, 2), (1, 2))).fit_transform(texts)
    steps: list[Any] = [
        ts.SupervisedWeighter(),
        ts.ChiSquareSelector(9),
        ts.IGSelector(9),
        ts.MISelector(9),
        ts.ComplementarySelector(9),
    ]
    steps += [ts.TermStrengthSelector(9), ts.TermStrengthSelector(9, related="cosine")]
    steps += [ts.TermSelector("chi_square", 9, combine="round_robin")]
    classifiers = [ts.WeightedKNNClassifier(), ts.LLSFClassifier(), ts.NBSVMClassifier()]
    for X in (counts, counts.astype(np.float32)):
        for step in steps:
            for fitted_step in _list_variants(step.fit(X, y)):
                fitted_step.transform(X)
        weighted = ts.TfidfWeighter().fit_transform(X)
        for classifier in classifiers:
            for fitted_classifier in _list_variants(classifier.fit(weighted, y)):
                fitted_classifier.predict(weighted)
    ts.compare_selectors(texts, y, k=9, cv=2, progress=False)
    ts.NoiseFilter().fit_resample(texts, y)
    ts.count_terms([(texts, y), (texts, y)])


def _use_classifier(texts: list[str], y: Any) -> None:
    for model in (ts.TextClassifier(), ts.TextClassifier(max_terms=30)):
        model.fit(texts[:200], y[:200], unlabelled=texts[200:])
        for variant in _list_variants(model):
            variant.predict_proba(texts)
            variant.answer(texts)
            variant.explain(texts[0])
            ts.suggest(variant, texts, 3)
    ts.assess(model, texts, y, cv="internal").suspects()
