"""Real encoders. These need the extra ``encoder`` and download two models: ``pytest tests/real_encoders``."""

import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
from doc_examples import run_examples
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, StaticEmbedding
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils import estimator_checks

import sklearn_textsel as ts
from sklearn_textsel.embedding._network import Network

NAME = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = {
    "animal": "dog cat horse sheep tiger rabbit monkey wolf goat zebra donkey lion",
    "food": "bread soup rice cheese pizza salad noodles cake butter pasta sandwich pie",
    "vehicle": "car bus truck tram bicycle scooter van taxi tractor motorcycle jeep lorry",
}
TEXTS, NEW = (
    [f"this is the {word}" for words in THINGS.values() for word in words.split()[half::2]] for half in (0, 1)
)
Y = np.repeat(list(THINGS), 6)


@pytest.fixture(scope="module")
def embedder():
    return ts.TextEmbedder(NAME).fit([])


@pytest.fixture(scope="module")
def reference(embedder):
    return SentenceTransformer(NAME, device="cpu")


@pytest.fixture
def folder(reference, tmp_path):
    reference.save(str(tmp_path / "encoder"), create_model_card=False)
    return tmp_path / "encoder"


@pytest.fixture
def saved(tmp_path):
    """The path of a model of the hub's encoder, and its answers."""
    model = ts.TextClassifier(encoder=NAME).fit(TEXTS, Y)
    ts.save_model(model, tmp_path / "model")
    return tmp_path / "model", model.predict_proba(NEW)


def test_short_texts_get_the_encoders_own_vectors(embedder, reference):
    texts = [*TEXTS, "", " ", "A much longer sentence, With Capitals!", "房间 👍", TEXTS[0]]
    assert_allclose(embedder.transform(texts), reference.encode(texts), atol=1e-5)
    assert_allclose(clone(embedder).fit_transform(iter(texts)), reference.encode(texts), atol=1e-5)
    assert embedder.transform([]).shape == (0, 384)
    assert np.isfinite(embedder.transform(["half \ud83d an emoji", "\0"])).all()
    with pytest.raises(TypeError, match="Row 1 is missing"):
        embedder.transform(["text", None])


@pytest.mark.parametrize(("layers", "numbers"), [((0.5, 1.0), (3, 6)), ([2], [2]), ((4, 1), (4, 1))])
def test_layers_are_the_mean_hidden_states(layers, numbers, reference):
    with torch.no_grad():
        tokens = reference.tokenizer(TEXTS[0], return_tensors="pt")
        states = reference.transformers_model(**tokens, output_hidden_states=True).hidden_states
    expected = np.hstack([normalize(states[number].mean(dim=1)) for number in numbers])
    assert_allclose(ts.TextEmbedder(NAME, layers=layers).fit_transform(TEXTS)[:1], expected, atol=1e-5)


def test_a_vector_does_not_depend_on_its_batch_or_thread(monkeypatch, tmp_path):
    fast = ts.TextEmbedder(NAME, layers=(0.5, 1.0), precision="auto")
    together = fast.fit_transform(TEXTS)
    assert (
        np.linalg.norm(together - clone(fast).set_params(precision="float32").fit_transform(TEXTS), axis=1).max() < 0.05
    )
    monkeypatch.setenv("TEXTSEL_VECTOR_CACHE", str(tmp_path / "other"))
    with ThreadPoolExecutor(4) as threads:
        assert_allclose(np.vstack(list(threads.map(lambda text: fast.transform([text]), TEXTS))), together, atol=1e-5)


def test_a_long_text_is_the_mean_of_its_windows(embedder, reference):
    first, second = "dog " * 100, "bread " * 100
    assert_allclose(embedder.transform([first + second])[0], reference.encode([first, second]).mean(axis=0), atol=1e-5)
    for n_words in (1000, 1_000_000):
        vectors = embedder.transform(["word " * n_words + ending for ending in (first, second)])
        assert (vectors @ reference.encode(["dog", "bread"]).T).argmax(axis=0).tolist() == [0, 1]


@pytest.mark.parametrize("is_pipeline", [True, False])
def test_a_search_encodes_each_text_once(is_pipeline, monkeypatch):
    encoded, encode = [], Network.encode
    monkeypatch.setattr(
        Network, "encode", lambda self, texts, *rest: encoded.extend(texts) or encode(self, texts, *rest)
    )
    if is_pipeline:
        search = GridSearchCV(
            make_pipeline(ts.TextEmbedder(NAME), LogisticRegression()), {"logisticregression__C": [1, 9]}
        )
    else:
        search = GridSearchCV(ts.TextClassifier(encoder=NAME), {"max_terms": [None, 9]}, cv=3)
    assert search.fit(TEXTS * 2, [*Y, *Y]).score(NEW, Y) > 0.9
    assert sorted(text for text in encoded if text in TEXTS) == sorted(TEXTS)


def test_it_behaves_as_a_transformer(embedder, capsys):
    for check in (
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
    ):
        getattr(estimator_checks, f"check_{check}")("TextEmbedder", ts.TextEmbedder())
    assert len(pickle.dumps(embedder)) < 10_000
    assert_array_equal(pickle.loads(pickle.dumps(embedder)).transform(TEXTS), embedder.transform(TEXTS))
    table = clone(embedder).set_output(transform="pandas").fit_transform(pd.Series(TEXTS[:2], [7, 9]))
    assert (table.index.tolist(), table.columns[-1]) == ([7, 9], "textembedder383")
    assert not capsys.readouterr().err
    clone(embedder).set_params(verbose=True).fit_transform(NEW)
    assert "18/18" in capsys.readouterr().err


@pytest.mark.parametrize(
    "parameters",
    [
        {"layers": [7]},
        {"layers": []},
        {"layers": 3},
        {"layers": [1.5]},
        {"max_windows": 0},
        {"precision": 8},
        {"model": 3},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises((ValueError, TypeError), match=next(iter(parameters))):
        ts.TextEmbedder(NAME).set_params(**parameters).fit(TEXTS)


def test_the_classifier_knows_words_that_it_never_saw():
    model = ts.TextClassifier(encoder="auto").fit(TEXTS, Y)
    assert model.encoder_.source_ == NAME
    assert model.score(NEW, Y) > 0.9 > 0.6 > ts.TextClassifier().fit(TEXTS, Y).score(NEW, Y)


def test_chinese_bert_reads_capitals_and_adds_to_the_terms(real_reviews):
    texts, y = ([text[:40] for text in real_reviews[0][::4]], real_reviews[1][::4])
    model = ts.TextClassifier(encoder="auto").fit(texts[::3], y[::3])
    assert model.encoder_.source_ == "google-bert/bert-base-chinese"
    assert model.score(texts[1::3], y[1::3]) > ts.TextClassifier().fit(texts[::3], y[::3]).score(texts[1::3], y[1::3])
    upper, lower, other = model.encoder_.transform(["NBA新闻", "nba新闻", "GDP新闻"])
    assert_allclose(upper, lower, atol=1e-5)
    assert np.abs(upper - other).max() > 0.01


def test_a_static_embedding_works(reference, tmp_path):
    static = SentenceTransformer(modules=[StaticEmbedding(reference.tokenizer, embedding_dim=8)], device="cpu")
    static.save(str(tmp_path / "static"), create_model_card=False)
    vectors = ts.TextEmbedder(tmp_path / "static", layers=(0.5, 1.0), precision="auto").fit_transform(TEXTS)
    assert_allclose(vectors, normalize(static.encode(TEXTS)), atol=1e-5)


def test_a_file_names_the_encoder_and_holds_no_weights(saved):
    path, expected = saved
    (encoder,) = ts.model_info(path)["encoders"]
    assert (encoder["name"], len(encoder["revision"]), len(encoder["fingerprint"])) == (NAME, 40, 64)
    assert path.stat().st_size < 200_000
    code = "import sys, sklearn_textsel as ts; print(ts.load_model(sys.argv[1]).predict_proba(sys.argv[2:]).tolist())"
    done = subprocess.run([sys.executable, "-c", code, path, *NEW], check=True, capture_output=True)
    assert_allclose(json.loads(done.stdout), expected, atol=1e-5)
    assert not done.stderr


def test_without_the_hub_a_folder_takes_its_place(saved, folder, monkeypatch):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", unreachable)
    path, expected = saved
    with pytest.raises(OSError, match=r"Check the name and the network.*encoder=FOLDER"):
        ts.load_model(path).predict([""])
    moved = ts.load_model(path, encoder=folder)
    assert_allclose(moved.predict_proba(NEW), expected, atol=1e-5)

    ts.save_model(moved, path)
    assert_allclose(ts.load_model(path).predict_proba(NEW), expected, atol=1e-5)
    shutil.rmtree(folder)
    with pytest.raises(FileNotFoundError, match=r"does not exist.*--encoder FOLDER"):
        ts.load_model(path).predict(NEW)


def test_changed_weights_and_settings_are_refused(folder, tmp_path):
    ts.save_model(ts.TextClassifier(encoder=folder).fit(TEXTS, Y), tmp_path / "model")
    pooling = folder / "1_Pooling" / "config.json"
    pooling.write_text(pooling.read_text().replace('"mean"', '"cls"'))
    with pytest.raises(ValueError, match=r"other settings.*fit the model again"):
        ts.load_model(tmp_path / "model").predict(NEW)

    weights = {name: own.clone() for name, own in load_file(folder / "model.safetensors").items()}
    weights["embeddings.word_embeddings.weight"][-1, 0] += 0.001
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ValueError, match=r"other weights.*fit the model again"):
        ts.load_model(tmp_path / "model").predict(NEW)


def test_pickled_weights_and_foreign_code_are_refused(folder, reference, tmp_path):
    dense = SentenceTransformer(modules=[*reference, Dense(384, 4)], device="cpu")
    dense.save(str(tmp_path / "dense"), create_model_card=False, safe_serialization=False)
    with pytest.raises(ValueError, match=r"no model\.safetensors in .*Dense"):
        ts.TextEmbedder(tmp_path / "dense").fit(TEXTS)

    (folder / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(ValueError, match="could not be loaded"):
        ts.TextEmbedder(folder).fit(TEXTS)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match=r"no model\.safetensors"):
        ts.TextEmbedder(folder).fit(TEXTS)
    (folder / "modules.json").write_text(json.dumps([{"path": "", "type": "own_code.Transformer"}]))
    with pytest.raises(ValueError, match=r"needs the code of 'own_code\.Transformer'"):
        ts.TextEmbedder(folder).fit(TEXTS)


def test_the_commands(run, folder, tmp_path):
    train, new, model = (tmp_path / name for name in ("train.csv", "new.csv", "model"))
    pd.DataFrame({"text": TEXTS, "label": Y}).to_csv(train, index=False)
    pd.DataFrame({"text": NEW, "label": Y}).to_csv(new, index=False)
    assert json.loads(run("train", train, "-o", model, "--encoder", "auto", "--json"))["encoder"]["share"] > 0.5
    assert f"The encoder {NAME} has" in run.err
    assert NAME in run("info", model)
    for options in ([], ["--encoder", folder]):
        answers = [
            json.loads(line)["predicted"] for line in run("predict", model, new, "--json", *options).splitlines()
        ]
        assert np.mean(answers == Y) > 0.9
    assert "does not exist" in run("evaluate", model, new, "--encoder", tmp_path / "missing", status=1)
    pd.DataFrame({"text": NEW}).to_csv(new, index=False)
    assert len(run("suggest", model, new, "-n", 3, "--json", "--encoder", folder).splitlines()) == 3
    assert len(run("audit", train, "--encoder", folder, "--json").splitlines()) == len(TEXTS)


def test_the_examples_in_the_docs(new_reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(Path(__file__).parents[2] / "docs/reference/encoders.md", new_reviews(30, signal=0.6))


def test_an_encoder_of_another_language_does_little_harm(real_reviews):
    texts, y = np.array([text[:40] for text in real_reviews[0]], object), np.array(real_reviews[1])
    losses = []
    for start in range(8):
        model = ts.TextClassifier(encoder=NAME).fit(texts[start::20], y[start::20])
        losses.append(model.pipeline_.score(texts[19::20], y[19::20]) - model.score(texts[19::20], y[19::20]))
    assert np.mean(losses) < 0.02
