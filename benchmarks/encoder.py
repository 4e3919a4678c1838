"""What a pretrained encoder adds, and what it costs. It needs the extras ``encoder`` and ``bench``."""

import copy
import os
import tempfile
import time
import warnings
from functools import cache
from unittest import mock

import numpy as np
import torch
from sklearn.metrics import f1_score

from sklearn_textsel import TextClassifier, TextEmbedder

from .encoder_peers import ENCODERS, fit_setfit, mixed_precision, sentence_transformer, shuffled, tuned_regression
from .harness import arrays, main, row, table

SIZES, N_DRAWS = (200, 1000, 3000), 3
TIMED_TEXTS = {"titles": 1000, "takeaway": 600, "requests": 2000, "newsgroups": 400}


def macro_f1(y, predicted):
    return 100 * f1_score(y, predicted, average="macro")


def timed(job):
    """Run `job` once, with no vector in the cache. Return its seconds and its result."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TEXTSEL_VECTOR_CACHE=f"{folder}/vectors"):
        start = time.perf_counter()
        result = job()
        return time.perf_counter() - start, result


def peer_vectors(corpus, texts):
    # Chinese BERT knows no capital letters, and the English encoder ignores case.
    return sentence_transformer(corpus).encode([text.lower() for text in texts])


@cache
def stored_peer_vectors(data, corpus, split):
    with mixed_precision():
        return peer_vectors(corpus, shuffled(data, corpus, split)[0][: max(SIZES) if split == "train" else None])


def accuracy(data):
    table("corpus", "labels", "terms alone", "encoder + LR", "ours", "gain", "encoder's share", "calibration error")
    gains = []
    for corpus, encoder in ENCODERS.items():
        (texts, y), (tests, truth) = shuffled(data, corpus), shuffled(data, corpus, "test")
        vectors, test_vectors = (stored_peer_vectors(data, corpus, split) for split in ("train", "test"))
        for size in SIZES:
            draws = []
            for rows in np.arange(max(SIZES)).reshape(-1, size)[:N_DRAWS]:
                model = TextClassifier(encoder=encoder).fit(texts[rows], y[rows])
                peer = tuned_regression(vectors[rows], y[rows]).predict(test_vectors)
                answers = [model.pipeline_.predict(tests), peer, model.predict(tests)]
                error = calibration_error(model.predict_proba(tests).max(axis=1), answers[-1] == truth)
                draws.append([*(macro_f1(truth, own) for own in answers), model.encoder_share_, error])
            *scores, share, error = np.mean(draws, axis=0)
            gains.append(scores[-1] - max(scores[:-1]))
            row(corpus, size, *(f"{own:.1f}" for own in scores), f"{gains[-1]:+.1f}", f"{share:.2f}", f"{error:.3f}")
    print(f"\nMean gain {np.mean(gains):+.1f}, lowest {min(gains):+.1f}")


def calibration_error(probabilities, is_right):
    bins = np.array_split(np.argsort(probabilities), 10)
    return sum(abs((probabilities[own] - is_right[own]).sum()) for own in bins) / len(is_right)


def all_titles(data):
    """Use the whole test set, on which the other figures for `titles` are measured."""
    table("labels", "terms alone", "ours", "with every text encoded")
    (texts, y), (tests, truth) = arrays(data, "titles"), arrays(data, "titles", "test")
    model = TextClassifier(encoder=ENCODERS["titles"]).fit(texts, y)
    answers = [model.pipeline_.predict(tests), model.predict(tests), model.set_params(encode_all=True).predict(tests)]
    row(len(y), *(f"{macro_f1(truth, own):.1f}" for own in answers))


def prediction(data):
    table("corpus", "ours, texts/s", "peer", "peer in bfloat16", "one text: ours, ms", "peer, ms", "macro-F1 lost")
    for corpus, encoder in ENCODERS.items():
        (texts, y), (tests, truth) = shuffled(data, corpus), shuffled(data, corpus, "test")
        model = TextClassifier(encoder=encoder).fit(texts[: max(SIZES)], y[: max(SIZES)])
        head = tuned_regression(stored_peer_vectors(data, corpus, "train"), y[: max(SIZES)])
        scores = [macro_f1(truth, model.set_params(encode_all=own).predict(tests)) for own in (True, False)]

        def peer(batch):
            return head.predict(peer_vectors(corpus, batch))

        batch, singles = tests[: TIMED_TEXTS[corpus]], tests[:40].reshape(-1, 1)
        ours, *peers = (timed(lambda: job(batch))[0] for job in (model.predict, peer, mixed_precision()(peer)))
        alone = [1000 * timed(lambda: list(map(job, singles)))[0] / len(singles) for job in (model.predict, peer)]
        speeds = (f"{len(batch) / own:.0f} ({own / ours:.1f}x)" for own in peers)
        row(
            corpus,
            f"{len(batch) / ours:.0f}",
            *speeds,
            *(f"{own:.0f}" for own in alone),
            f"{scores[0] - scores[1]:.2f}",
        )


def setfit(data):
    table("corpus", "SetFit", "ours", "without unlabelled texts", "SetFit, s", "ours, s")
    for corpus, encoder in ENCODERS.items():
        (texts, y), (tests, truth) = shuffled(data, corpus), shuffled(data, corpus, "test")
        alone = TextClassifier(encoder=encoder).fit(texts[:200], y[:200])
        ours, model = timed(lambda: TextClassifier(encoder=encoder).fit(texts[:200], y[:200], unlabelled=texts[200:]))
        theirs, peer = timed(lambda: fit_setfit(corpus, texts[:200], y[:200]))
        scores = (f"{macro_f1(truth, predict(tests)):.1f}" for predict in (peer, model.predict, alone.predict))
        row(corpus, *scores, f"{theirs:.0f}", f"{ours:.0f}")


class Quantized(TextEmbedder):
    """The encoder with int8 weights in its linear layers."""

    def _load(self, source, device):
        loaded = super()._load(source, device)
        network = copy.copy(loaded.network)
        network._model = torch.ao.quantization.quantize_dynamic(network._model, {torch.nn.Linear})
        network._layers = list(network._model.transformers_model.encoder.layer)
        return loaded._replace(network=network)


def cheaper_encoders(data):
    """Fit on 500 training texts and score 1,000 others, with every text encoded."""
    table("corpus", "encoder", "texts/s", "macro-F1")
    for corpus in ("titles", "requests"):
        (texts, y), name = shuffled(data, corpus), ENCODERS[corpus]
        variants = {
            "float32": TextEmbedder(name, layers=(0.5, 1.0)),
            "int8": Quantized(name, layers=(0.5, 1.0)),
            "default": TextEmbedder(name, layers=(0.5, 1.0), precision="auto"),
            "two thirds of the layers": TextEmbedder(name, layers=(0.33, 0.66), precision="auto"),
            "half of the layers": TextEmbedder(name, layers=(0.25, 0.5), precision="auto"),
        }
        for title, embedder in variants.items():

            def measure():
                model = TextClassifier(encoder=embedder, encode_all=True).fit(texts[:500], y[:500])
                start = time.perf_counter()
                return macro_f1(y[500:1500], model.predict(texts[500:1500])), 1000 / (time.perf_counter() - start)

            score, speed = timed(measure)[1]
            row(corpus, title, f"{speed:.0f}", f"{score:.1f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", UserWarning)
    main(accuracy, all_titles, prediction, cheaper_encoders, setfit)
