"""Incomplete directories are rejected, and incomplete hub snapshots are completed."""

import json
import pickle
import shutil
import warnings

import huggingface_hub
import pytest
import torch
from numpy.testing import assert_allclose
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoTokenizer, BertForMaskedLM, BertTokenizer, T5Config, T5EncoderModel

import sklearn_textsel as ts

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["a clean room", "fresh apples"]


def edit_weights(directory, edit):
    weights = {name: tensor.clone() for name, tensor in load_file(directory / "model.safetensors").items()}
    save_file(edit(weights), directory / "model.safetensors", {"format": "pt"})


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_checkpoint_with_other_keys_is_rejected(tiny_bert):
    edit_weights(tiny_bert, lambda weights: {f"backbone.{name}": tensor for name, tensor in weights.items()})
    with pytest.raises(ValueError, match=r"tiny-bert.*does not match the BertModel in config\.json"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


@pytest.mark.parametrize("missing_name", ["embeddings.LayerNorm.bias", "encoder.layer.1.attention.self.key.weight"])
def test_one_missing_weight_is_named(tiny_bert, missing_name):
    edit_weights(tiny_bert, lambda weights: {name: weights[name] for name in weights.keys() - {missing_name}})
    with pytest.raises(ValueError, match=f": 1, such as {missing_name}"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


@pytest.mark.parametrize("changes", [{"num_hidden_layers": 3}, {"intermediate_size": 64}])
def test_a_configuration_of_another_size_is_rejected(tiny_bert, changes):
    edit_json(tiny_bert / "config.json", **changes)
    with pytest.raises(ValueError, match=r"missing or have another shape.*encoder\.layer"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


def test_nan_weights_are_rejected(tiny_bert):
    edit_weights(tiny_bert, lambda weights: weights | {"embeddings.LayerNorm.bias": torch.full([16], torch.nan)})
    with pytest.raises(ValueError, match="not finite"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


def test_an_absent_pooler_and_an_unused_head_are_accepted(tiny_bert, tmp_path):
    expected = SentenceTransformer(str(tiny_bert), device="cpu").encode(TEXTS)
    embedder = ts.TextEmbedder(tiny_bert).fit(TEXTS)
    directory = shutil.copytree(tiny_bert, tmp_path / "masked-lm")
    BertForMaskedLM.from_pretrained(tiny_bert).save_pretrained(directory)
    assert not any("pooler" in name for name in load_file(directory / "model.safetensors"))
    assert_allclose(embedder.load(directory).transform(TEXTS), expected, atol=1e-5)


def test_an_absent_pooler_is_rejected_if_it_is_the_output(tiny_bert, tmp_path):
    directory = tmp_path / "pooler-output"
    SentenceTransformer(str(tiny_bert), device="cpu").save(str(directory), create_model_card=False)
    edit_json(
        directory / "sentence_bert_config.json",
        modality_config={"text": {"method": "forward", "method_output_name": "pooler_output"}},
        module_output_name="sentence_embedding",
    )
    (directory / "modules.json").write_text(json.dumps(json.loads((directory / "modules.json").read_text())[:1]))
    assert ts.TextEmbedder(directory).fit_transform(TEXTS).shape == (2, 16)
    edit_weights(directory, lambda weights: {name: weights[name] for name in weights if "pooler" not in name})
    with pytest.raises(ValueError, match="lacks a weight that the vectors depend on"):
        ts.TextEmbedder(directory).fit(TEXTS)


def test_tied_weights_are_not_reported_as_missing(tiny_bert):
    config = T5Config(vocab_size=64, d_model=16, d_kv=8, d_ff=32, num_layers=2, num_heads=2)
    T5EncoderModel(config).save_pretrained(tiny_bert)
    expected = SentenceTransformer(str(tiny_bert), device="cpu").encode(TEXTS)
    assert_allclose(ts.TextEmbedder(tiny_bert).fit_transform(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize("pattern", ["tokenizer*", "tokenizer.json"])
def test_missing_tokenizer_files_are_rejected(tiny_bert, pattern):
    for path in [*tiny_bert.glob(pattern), *tiny_bert.glob("vocab.txt")]:
        path.unlink()
    with pytest.raises(ValueError, match=r"tiny-bert.*tokenizer has no vocabulary"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


def test_the_tokenizer_of_a_larger_model_is_rejected(tiny_bert):
    vocabulary = AutoTokenizer.from_pretrained(tiny_bert).get_vocab()
    BertTokenizer(vocab=vocabulary | {"zebra": len(vocabulary)}).save_pretrained(tiny_bert)
    with pytest.raises(ValueError, match="token ids up to 58, but vocab_size is 58"):
        ts.TextEmbedder(tiny_bert).fit(TEXTS)


def test_a_pooling_directory_without_the_module_list_is_rejected(tiny_bert, tmp_path):
    SentenceTransformer(str(tiny_bert), device="cpu").save(str(tmp_path / "copy"), create_model_card=False)
    (tmp_path / "copy" / "modules.json").unlink()
    with pytest.raises(ValueError, match=r"has 1_Pooling but no modules\.json"):
        ts.TextEmbedder(tmp_path / "copy").fit(TEXTS)


@pytest.fixture(scope="module")
def hub_vectors():
    return SentenceTransformer(NAME, device="cpu").encode(TEXTS)


@pytest.fixture(scope="module")
def pickled_embedder():
    return pickle.dumps(ts.TextEmbedder(NAME).fit(TEXTS))


@pytest.fixture(scope="module")
def transformers_cache(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hub")
    AutoModel.from_pretrained(NAME, cache_dir=directory)
    AutoTokenizer.from_pretrained(NAME, cache_dir=directory)
    assert not any(directory.rglob("modules.json"))
    return directory


@pytest.fixture
def partial_cache(transformers_cache, hub_vectors, pickled_embedder, tmp_path, monkeypatch):
    """Use a cache that only transformers has filled. The other fixtures are built first, with the normal cache."""
    directory = shutil.copytree(transformers_cache, tmp_path / "hub", symlinks=True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(directory))
    return directory


def test_fit_completes_a_partial_snapshot_and_then_needs_no_network(partial_cache, hub_vectors, monkeypatch):
    assert_allclose(ts.TextEmbedder(NAME).fit_transform(TEXTS), hub_vectors, atol=1e-5)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert_allclose(ts.TextEmbedder(NAME).fit_transform(TEXTS), hub_vectors, atol=1e-5)


@pytest.mark.parametrize("has_tokenizer", [True, False])
def test_a_saved_embedder_completes_a_partial_snapshot(partial_cache, pickled_embedder, hub_vectors, has_tokenizer):
    if not has_tokenizer:
        for path in [*partial_cache.rglob("tokenizer*"), *partial_cache.rglob("vocab.txt")]:
            path.unlink()
    assert_allclose(pickle.loads(pickled_embedder).transform(TEXTS), hub_vectors, atol=1e-5)


def test_a_partial_snapshot_warns_offline_and_its_model_still_loads(partial_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.warns(UserWarning, match=r"no modules\.json.*Mean pooling is assumed"):
        embedder = ts.TextEmbedder(NAME).fit(TEXTS)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    assert_allclose(pickle.loads(pickle.dumps(embedder)).transform(TEXTS), embedder.transform(TEXTS))


def test_a_repository_without_a_module_list_does_not_warn_offline(monkeypatch):
    expected = ts.TextEmbedder("google-bert/bert-base-chinese").fit(TEXTS).probe_
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert_allclose(ts.TextEmbedder("google-bert/bert-base-chinese").fit(TEXTS).probe_, expected)
