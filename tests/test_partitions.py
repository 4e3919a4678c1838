"""fit_partitions, and ``textsel train`` on a file that does not fit in memory."""

import json
import os
import tempfile
from functools import partial

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import make_reviews
from numpy.testing import assert_allclose, assert_array_equal

import sklearn_textsel as ts

TEXTS, Y = map(list, zip(*sorted(zip(*make_reviews(900), strict=True), key=lambda pair: pair[1]), strict=True))
NEW, NEW_Y = make_reviews(600, seed=1)
PAIRS = list(zip(TEXTS, Y, strict=True))


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.setattr("sklearn_textsel.streaming._batches._BATCH_DOCUMENTS", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with dask.config.set(scheduler="sync"):
        yield
    assert not list(tmp_path.glob("textsel-*"))


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr("sklearn_textsel.streaming._survey.SAMPLE_DOCUMENTS", 300)


@pytest.fixture(scope="module")
def whole():
    return ts.TextClassifier().fit(TEXTS, Y)


def batches(texts=TEXTS, y=Y):
    yield [], []
    for first in range(0, len(texts), 70):
        yield texts[first : first + 70], y[first : first + 70]


def frame(y=Y):
    return dask.dataframe.from_pandas(pd.DataFrame({"body": ["", *TEXTS], "kind": [None, *y]}), npartitions=8)


@pytest.mark.parametrize("form", ["function", "pairs", "dicts", "frame", "many blocks"])
def test_partitions_sorted_by_class_are_as_good_as_memory(form, whole, small_sample, monkeypatch, tmp_path):
    data = {
        "function": batches,
        "dicts": dask.bag.from_sequence([{"body": text, "kind": label} for text, label in PAIRS], npartitions=3),
        "frame": frame(),
    }.get(form, dask.bag.from_sequence(PAIRS, npartitions=40))
    if form == "many blocks":
        monkeypatch.setattr("sklearn_textsel.streaming._fitting._BLOCK_CELLS", 1)
    model = ts.TextClassifier()
    assert ts.fit_partitions(model, data, text="body", label="kind") is model
    assert model.score(NEW, NEW_Y) > whole.score(NEW, NEW_Y) - 0.015
    assert np.abs(model.predict_proba(NEW) - whole.predict_proba(NEW)).mean() < 0.04
    assert_array_equal(model.fingerprints_, whole.fingerprints_)
    ts.save_model(model, tmp_path / "model")
    assert_array_equal(ts.load_model(tmp_path / "model").predict_proba(NEW), model.predict_proba(NEW))
    assert_allclose(model.pipeline_.predict_proba(NEW), model.predict_proba(NEW))
    assert len(model.explain(NEW[0]))


@pytest.mark.parametrize("weighter", [ts.TfidfWeighter, ts.BM25Weighter])
def test_the_terms_and_their_weights_are_exact(weighter, small_sample, monkeypatch):
    for name in ("_recipe.TfidfWeighter", "_search.BM25Weighter"):
        monkeypatch.setattr(f"sklearn_textsel.auto.{name}", weighter)
    steps = ts.fit_partitions(ts.TextClassifier(), batches).pipeline_
    counter = ts.TermCounter(steps["count"].ngram_range, steps["count"].char_ngram_range)
    counts = counter.fit_transform(steps[:3].transform(TEXTS))
    assert counter.terms_ == steps["count"].terms_
    assert_allclose(steps["weight"].weighter_.transform(counts).data, weighter().fit_transform(counts).data)


def test_blocks_solved_together_converge_to_the_solution_of_blocks_solved_in_turn(monkeypatch):
    monkeypatch.setattr("sklearn_textsel.streaming._fitting._N_PASSES", 120)
    monkeypatch.setattr("sklearn_textsel.streaming._fitting._BLOCK_CELLS", 1)
    bag = dask.bag.from_sequence(PAIRS[::3], npartitions=6)
    scores = []
    for n_steps, n_shares in ((6, 6), (2, 3)):
        monkeypatch.setattr("sklearn_textsel.streaming._fitting._MAX_STEPS", n_steps)
        monkeypatch.setattr("sklearn_textsel.streaming._fitting._MAX_SHARES", n_shares)
        scores.append(ts.fit_partitions(ts.TextClassifier(), bag).decision_function(NEW))
    assert_allclose(*scores, atol=0.25)


@pytest.mark.parametrize("n_classes", [2, 20])
def test_two_classes_many_classes_and_a_rare_one(n_classes, small_sample):
    y = [row * n_classes // 900 for row in range(900)]
    texts = [f"{text} topic{label}" for text, label in zip(make_reviews(900)[0], y, strict=True)]
    if n_classes > 2:
        texts, y = [*texts, *(f"罕见的{row}号样本 {NEW[row]}" for row in range(3))], [*y, 99, 99, 99]
    model = ts.fit_partitions(ts.TextClassifier(max_terms=60), partial(batches, texts, y))
    assert model.classes_.tolist() == sorted(set(y))
    assert len(model.pipeline_["count"].terms_) <= 60
    assert model.score(texts, y) > 0.98


@pytest.mark.parametrize("form", ["function", "frame"])
def test_several_labels(form, small_sample):
    y = [[label, "急"] if "快递" in text else [label] for text, label in PAIRS]
    model = ts.fit_partitions(
        ts.TextClassifier(), frame(y) if form == "frame" else partial(batches, TEXTS, y), text="body", label="kind"
    )
    assert model.classes_.tolist() == sorted({*Y, "急"})
    assert np.mean(model.predict(NEW)[:, 0] == ["快递" in text for text in NEW]) > 0.98


def test_mistakes_are_named_and_leave_the_model_alone():
    model = ts.TextClassifier().fit(TEXTS[::9], Y[::9])
    before, once = model.predict_proba(NEW), batches()
    for data, message in [
        (batches(), "pass the function itself"),
        (lambda: once, "900 labelled rows when it was first read, and 0"),
        (list, "no labelled row"),
        (partial(batches, TEXTS[:9], Y[:9]), "at least two classes"),
        (lambda: [(TEXTS, Y[:-1])], "Batch 0: It has 900 texts and 899 labels"),
        (lambda: [(TEXTS, Y), ([None], Y[:1])], "Batch 1: Row 0 is missing"),
        (dask.bag.from_sequence([*PAIRS, (3, Y[0])], npartitions=1), "partition 0, row 900 is int"),
        (frame(), "no column 'text'"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            ts.fit_partitions(model, data)
    assert_array_equal(model.predict_proba(NEW), before)
    with pytest.raises(ValueError, match="encoder needs all the documents"):
        ts.fit_partitions(ts.TextClassifier(encoder="auto"), batches)


def test_a_worker_that_is_killed_midway_changes_nothing(tmp_path):
    from distributed import WorkerPlugin

    flag = tmp_path / "killed"

    class Kill(WorkerPlugin):
        n_steps = 0

        def transition(self, key, start, finish, **_):
            self.n_steps += str(key).startswith("_improve") and finish == "memory"
            if self.n_steps == 9 and not flag.exists():
                flag.touch()
                os._exit(1)

    bag = dask.bag.from_sequence(PAIRS, npartitions=8)
    expected = ts.fit_partitions(ts.TextClassifier(), bag).predict_proba(NEW)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        client.register_plugin(Kill())
        model = ts.fit_partitions(ts.TextClassifier(), bag)
    assert flag.exists()
    assert_allclose(model.predict_proba(NEW), expected, rtol=1e-4)


@pytest.mark.parametrize("form", ["csv", "fasttext", "several labels"])
def test_the_command_fits_a_large_file_in_parts(form, run, small_sample, monkeypatch, tmp_path):
    monkeypatch.setattr("sklearn_textsel.cli._large_files.estimate_fit_memory", lambda *counts: float("inf"))
    first, second, saved = tmp_path / "first.csv", tmp_path / "second.txt", tmp_path / "model"
    y = [f"{label}|急" if form == "several labels" and "快递" in text else label for text, label in PAIRS]
    pd.DataFrame({"text": [*TEXTS[:500], "无"], "label": [*y[:500], ""]}).to_csv(first, index=False, encoding="gbk")
    if form == "fasttext":
        second.write_text("".join(f"__label__{label} {text}\n" for text, label in PAIRS[500:]), "utf-8")
    else:
        pd.DataFrame({"text": TEXTS[500:], "label": y[500:]}).to_csv(second, index=False)
    options = ["--label-separator", "|"] * (form == "several labels")
    facts = json.loads(run("train", first, second, "-o", saved, "--json", "--report", tmp_path / "r.html", *options))
    assert "fitted in parts" in run.err
    assert run.err.count("no label") == 1
    assert (facts["documents"], facts["scored_documents"], facts["skipped"]) == (900, 300, {"no label": 1})
    assert facts["scored_on"].endswith("of a sample")
    assert (
        ts.load_model(saved).score(
            NEW, [[own] + ["急"] * ("快递" in text) for text, own in zip(NEW, NEW_Y, strict=True)] if options else NEW_Y
        )
        > 0.9
    )
    assert "--encoder" in run("train", first, "-o", saved, "--encoder", "auto", status=1)


@settings(max_examples=15)
@given(
    rows=st.lists(st.tuples(st.sampled_from(["", "好", "很差", "good rooms", "。"]), st.integers(0, 2)), max_size=6),
    n_partitions=st.integers(1, 9),
)
def test_any_tiny_corpus_gives_probabilities(rows, n_partitions):
    bag = dask.bag.from_sequence([("房间", 0), ("苹果", 1), *rows], npartitions=n_partitions)
    probabilities = ts.fit_partitions(ts.TextClassifier(), bag).predict_proba(["房间", "苹果", ""])
    assert_allclose(probabilities.sum(axis=1), 1)
