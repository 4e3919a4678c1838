"""The device is a setting of the run, and a batch that does not fit in its memory is halved."""

import pickle

import pytest
import torch
from numpy.testing import assert_allclose
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from transformers import BertModel

import sklearn_textsel as ts

TEXTS = [first + second for first in "abcde" for second in "abcdefgh"]
MISSING_DEVICE = "cuda:99"


@pytest.fixture
def expected(tiny_bert):
    return SentenceTransformer(str(tiny_bert), device="cpu").encode(TEXTS)


@pytest.fixture
def gpu_embedder(tiny_bert):
    """An embedder in the state that a fit on another machine's GPU leaves."""
    return ts.TextEmbedder(tiny_bert).fit(TEXTS).set_params(device=MISSING_DEVICE)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("device", [None, "cpu"])
def test_load_model_replaces_the_stored_device(gpu_embedder, expected, tmp_path, device):
    ts.save_model([make_pipeline(gpu_embedder), ts.TextClassifier(encoder=clone(gpu_embedder))], tmp_path / "model")
    pipeline, classifier = ts.load_model(tmp_path / "model", device=device)
    assert pipeline[0].device == classifier.encoder.device == device
    assert_allclose(pipeline.transform(TEXTS), expected, atol=1e-5)


def test_a_pickle_keeps_its_device_and_warns_once_if_it_is_missing(gpu_embedder, expected):
    unpickled = pickle.loads(pickle.dumps(gpu_embedder))
    with pytest.warns(UserWarning, match=r"'cuda:99' is not available.*default device") as records:
        assert_allclose([unpickled.transform([text])[0] for text in TEXTS], expected, atol=1e-5)
    assert (len(records), unpickled.device) == (1, MISSING_DEVICE)
    assert unpickled.load(device="cpu").device == "cpu"


@pytest.mark.parametrize("device", [MISSING_DEVICE, "gpu"])
def test_a_requested_device_must_be_available(tiny_bert, tmp_path, device):
    message = f"""'{device}' is not available.*device="cpu\""""
    with pytest.raises(ValueError, match=message):
        ts.TextEmbedder(tiny_bert, device=device).fit(TEXTS)
    ts.save_model(ts.TextEmbedder(tiny_bert).fit(TEXTS), tmp_path / "model")
    with pytest.raises(ValueError, match=message):
        ts.load_model(tmp_path / "model", device=device)


def limit_batch_size(monkeypatch, max_batch_size, error):
    """Make BERT raise `error` for a larger batch, and return the list that records every batch size."""
    batch_sizes, original_forward = [], BertModel.forward

    def forward(self, input_ids, **options):
        batch_sizes.append(len(input_ids))
        if len(input_ids) > max_batch_size:
            raise error
        return original_forward(self, input_ids, **options)

    monkeypatch.setattr(BertModel, "forward", forward)
    return batch_sizes


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")], ids=["torch", "cublas"]
)
def test_the_batch_is_halved_until_it_fits(tiny_bert, expected, monkeypatch, error):
    embedder = ts.TextEmbedder(tiny_bert).fit(TEXTS)
    batch_sizes = limit_batch_size(monkeypatch, 12, error)
    assert_allclose(embedder.transform(TEXTS), expected, atol=1e-5)
    assert batch_sizes == [40, 20, 10, 10, 10, 10]


def test_one_text_that_does_not_fit_is_an_error(tiny_bert, monkeypatch):
    embedder = ts.TextEmbedder(tiny_bert).fit(TEXTS)
    limit_batch_size(monkeypatch, 0, torch.OutOfMemoryError())
    with pytest.raises(MemoryError, match=r'for one text.*device="cpu"'):
        embedder.transform(TEXTS)


def test_other_errors_are_not_retried(tiny_bert, monkeypatch):
    embedder = ts.TextEmbedder(tiny_bert).fit(TEXTS)
    batch_sizes = limit_batch_size(monkeypatch, 0, RuntimeError("driver failure"))
    with pytest.raises(RuntimeError, match="driver failure"):
        embedder.transform(TEXTS)
    assert batch_sizes == [40]
