import string

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TEXTSEL_VECTOR_CACHE", str(tmp_path / "vectors"))


@pytest.fixture
def tiny_bert(tmp_path):
    """The directory of a BERT with random weights, whose tokens are single letters and whose limit is 32 tokens."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", *string.ascii_lowercase]
    tokens += [f"##{letter}" for letter in string.ascii_lowercase]
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    directory = tmp_path / "tiny-bert"
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=32, **sizes)).save_pretrained(directory)
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(directory)
    return directory
