"""What users would build from a pretrained encoder without us, and the samples that both sides get."""

import tempfile
from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from .harness import arrays

CHINESE_ENCODER, ENGLISH_ENCODER = "google-bert/bert-base-chinese", "sentence-transformers/all-MiniLM-L6-v2"
ENCODERS = {
    "titles": CHINESE_ENCODER,
    "takeaway": CHINESE_ENCODER,
    "requests": ENGLISH_ENCODER,
    "newsgroups": ENGLISH_ENCODER,
}
TEST_SIZES = {"titles": 3000, "takeaway": 2000, "requests": 4500, "newsgroups": 1500}
# SetFit's paper draws pairs 20 times. On one core that would take from 45 minutes to 2 hours on the other corpora.
SETFIT_ITERATIONS = {"titles": 5, "takeaway": 5, "requests": 20, "newsgroups": 5}
SETFIT_TOKENS = {"titles": 64, "takeaway": 64, "requests": 64, "newsgroups": 256}


def shuffled(data, corpus, split="train"):
    """Return the texts and labels in one fixed random order. The test set is cut to what two cores can encode."""
    texts, y = arrays(data, corpus, split)
    order = np.random.default_rng(0).permutation(len(y))[: TEST_SIZES[corpus] if split == "test" else None]
    return texts[order], y[order]


@cache
def sentence_transformer(corpus):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODERS[corpus], device="cpu")


def tuned_regression(vectors, y):
    """Fit logistic regression on centred unit vectors, with C and the class weights chosen by cross-validation."""
    model = make_pipeline(StandardScaler(with_std=False), Normalizer(), LogisticRegression(max_iter=1000))
    grid = {"logisticregression__C": [1, 3, 10, 30, 100], "logisticregression__class_weight": [None, "balanced"]}
    return GridSearchCV(model, grid, scoring="f1_macro", cv=KFold(5, shuffle=True, random_state=0)).fit(vectors, y)


def mixed_precision():
    """Let a peer compute in bfloat16 wherever we do."""
    import torch

    return torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False), cache_enabled=False)


def fit_setfit(corpus, texts, y):
    """Fine-tune the encoder with SetFit, and return its function from texts to labels."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    codes = np.unique(y, return_inverse=True)[1]
    model = SetFitModel(sentence_transformer.__wrapped__(corpus), LogisticRegression(max_iter=1000))
    usual_length = model.model_body.max_seq_length
    with tempfile.TemporaryDirectory() as folder, mixed_precision():
        options = {"num_iterations": SETFIT_ITERATIONS[corpus], "save_strategy": "no", "report_to": "none"}
        rows = Dataset.from_dict({"text": list(texts), "label": codes.tolist()})
        model.model_body.max_seq_length = SETFIT_TOKENS[corpus]
        Trainer(model, TrainingArguments(folder, **options), train_dataset=rows).train()
    model.model_body.max_seq_length = usual_length
    encode = mixed_precision()(model.model_body.encode)
    # SetFit's own head has C = 1, which is far too little for 150 classes.
    head = tuned_regression(encode(list(texts)), y)
    return lambda texts: head.predict(encode(list(texts)))
