"""The `prompt` parameter, against sentence-transformers on texts with the prefix written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer

import sklearn_textsel as ts

TEXTS = ["a clean room", "fresh apples"]


@pytest.fixture
def reference(tiny_bert):
    return SentenceTransformer(str(tiny_bert), device="cpu")


def save_with_prompts(tiny_bert, prompts, default_prompt_name=None):
    directory = tiny_bert.with_name("with-prompts")
    model = SentenceTransformer(str(tiny_bert), device="cpu", prompts=prompts, default_prompt_name=default_prompt_name)
    model.save(str(directory), create_model_card=False)
    return directory


def test_each_prompt_has_separate_cached_vectors(tiny_bert, reference):
    for prompt in ("", "query: ", "topic: "):
        expected = reference.encode([prompt + text for text in TEXTS])
        assert_allclose(ts.TextEmbedder(tiny_bert, prompt=prompt).fit_transform(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("prompts", "default_prompt_name", "expected_prompt"),
    [
        ({}, None, ""),
        ({"document": "d: "}, None, ""),
        ({"query": "q: ", "document": "d: "}, None, "q: "),
        ({"query": "q: ", "Classification": "c: "}, None, "c: "),
        ({"query": "q: ", "document": "d: "}, "document", "d: "),
    ],
)
def test_auto_uses_the_declared_prompt(tiny_bert, reference, prompts, default_prompt_name, expected_prompt):
    directory = save_with_prompts(tiny_bert, prompts, default_prompt_name)
    embedder = ts.TextEmbedder(directory, prompt="auto").fit(TEXTS)
    assert embedder.prompt_ == expected_prompt
    assert_allclose(embedder.transform(TEXTS), reference.encode(TEXTS, prompt=expected_prompt), atol=1e-5)
    assert_allclose(ts.TextEmbedder(directory, prompt="").fit_transform(TEXTS), reference.encode(TEXTS), atol=1e-5)
    default_vectors = SentenceTransformer(str(directory), device="cpu").encode(TEXTS)
    assert_allclose(ts.TextEmbedder(directory).fit_transform(TEXTS), default_vectors, atol=1e-5)


def test_every_window_has_the_prompt_and_no_token_is_truncated(tiny_bert, reference):
    # The limit is 32 tokens, of which 2 are special and 6 are the prompt's.
    windows = ["a " * 20, "b " * 20, "c " * 20]
    vectors = ts.TextEmbedder(tiny_bert, prompt="query: ").fit_transform(["".join(windows)])
    assert_allclose(vectors[0], reference.encode(windows, prompt="query: ").mean(axis=0), atol=1e-5)


@pytest.mark.parametrize(("prompt", "message"), [(3, "prompt must be a string"), ("a " * 30, "prompt has 30 tokens")])
def test_an_invalid_prompt_is_rejected(tiny_bert, prompt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.TextEmbedder(tiny_bert, prompt=prompt).fit(TEXTS)


def test_a_model_file_stores_the_prompt(tiny_bert, reference, tmp_path):
    directory = save_with_prompts(tiny_bert, {"query": "q: "})
    ts.save_model(ts.TextEmbedder(directory, prompt="auto").fit(TEXTS), tmp_path / "model")
    # This copy of the encoder declares no prompt.
    loaded = ts.load_model(tmp_path / "model", encoder=tiny_bert)
    assert_allclose(loaded.transform(TEXTS), reference.encode(TEXTS, prompt="q: "), atol=1e-5)


@pytest.mark.parametrize("default_prompt_name", [None, "query"])
def test_a_version_2_file_uses_only_the_default_prompt_and_full_windows(
    tiny_bert, tmp_path, monkeypatch, default_prompt_name
):
    directory = save_with_prompts(tiny_bert, {"query": "q: "}, default_prompt_name)
    embedder = ts.TextEmbedder(directory).fit(TEXTS)
    del embedder.prompt, embedder.prompt_
    with monkeypatch.context() as patch:
        patch.setattr("sklearn_textsel.persistence._files.FORMAT_VERSION", 2)
        patch.setattr("sklearn_textsel.persistence._files._read_model", lambda *arguments: None)
        ts.save_model(embedder, tmp_path / "model")
    # Thirty tokens fill one window, so sentence-transformers truncates the text after a prompt.
    texts = [*TEXTS, "a " * 20 + "b " * 10]
    expected = SentenceTransformer(str(directory), device="cpu").encode(texts)
    assert_allclose(ts.load_model(tmp_path / "model").transform(texts), expected, atol=1e-5)


def test_the_classifier_uses_the_declared_prompt(tiny_bert):
    directory, generator = save_with_prompts(tiny_bert, {"query": "q: "}), np.random.default_rng(0)
    texts = ["".join(generator.choice(list(letters), 12)) for letters in ("abcdef", "uvwxyz") * 20]
    assert ts.TextClassifier(encoder=directory).fit(texts, [0, 1] * 20).encoder_.prompt_ == "q: "
