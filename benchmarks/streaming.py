"""Selection and training from a file larger than the memory used, streamed and on Dask."""

import json
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from sklearn_textsel import (
    ChineseTokenizer,
    ChiSquareSelector,
    TermCounter,
    TextClassifier,
    fit_partitions,
    select_terms,
)

from .classifier import calibration_error
from .harness import main, peak_megabytes, read, row, seconds, table

N_BYTES = 2e9
CLUSTER = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


def write_corpus(data, path):
    """Repeat `articles` up to the size. Each copy gains a made-up word, so that the vocabulary keeps growing."""
    texts, labels = read(data, "articles")
    with path.open("w", encoding="utf-8") as file:
        number = 0
        while file.tell() < N_BYTES:
            for text, label in zip(texts, labels, strict=True):
                number += 1
                print(json.dumps({"text": f"{text} id{number}", "label": label}, ensure_ascii=False), file=file)


def batches(path):
    with open(path, encoding="utf-8") as file:
        for lines in iter(partial(file.readlines, 16_000_000), []):
            rows = list(map(json.loads, lines))
            yield [row["text"] for row in rows], [row["label"] for row in rows]


def streamed(path):
    return select_terms(batches(path), ChiSquareSelector(5000)).get_feature_names_out().tolist()


def in_memory(path):
    texts, labels = ([item for part in side for item in part] for side in zip(*batches(path), strict=True))
    pipeline = make_pipeline(ChineseTokenizer(), TermCounter(), ChiSquareSelector(5000))
    return pipeline.fit(texts, labels).get_feature_names_out().tolist()


def two_gigabytes(data):
    from dask import bag
    from distributed import Client, LocalCluster

    with tempfile.TemporaryDirectory() as folder:
        write_corpus(data, path := Path(folder, "corpus.jsonl"))
        table("5,000 terms from 2 GB", "seconds", "peak MB", "same terms")
        found = {}
        for job in (in_memory, streamed):
            (time,) = seconds(lambda: found.update({job: job(path)}), repeats=1)
            code = f"from benchmarks.streaming import streamed; streamed({str(path)!r})"
            peak = f"{peak_megabytes(code):.0f}" if job is streamed else ""
            row(job.__name__.replace("_", " "), f"{time:.1f}", peak, found[job] == found[in_memory])
        code = f"from sklearn_textsel.cli import main; main(['terms', {str(path)!r}, '-k', '5000'])"
        (time,) = seconds(lambda: found.update(peak=peak_megabytes(code)), repeats=1)
        row("`textsel terms`, which also cleans", f"{time:.1f}", f"{found['peak']:.0f}", "")
        for n_workers in (1, 2):
            with LocalCluster(n_workers=n_workers, **CLUSTER) as cluster, Client(cluster):
                corpus = bag.read_text(path, blocksize="128MB", encoding="utf-8").map(json.loads)
                (time,) = seconds(lambda: found.update(dask=select_terms(corpus, ChiSquareSelector(5000))), repeats=1)
            same = found["dask"].get_feature_names_out().tolist() == found[in_memory]
            row(f"Dask, {n_workers} worker{'s' * (n_workers > 1)}", f"{time:.1f}", "", same)


def quality(model, texts, y):
    probabilities = model.predict_proba(texts)
    predicted = model.classes_[probabilities.argmax(axis=1)]
    error = calibration_error(probabilities.max(axis=1), predicted == y)
    return f"{100 * f1_score(y, predicted, average='macro'):.1f}, {error:.3f}"


def sorted_partitions(data):
    """Each cell is the macro-F1 and the calibration error. A small sample stands for a much larger corpus."""
    from dask import bag

    table("corpus", "`fit`", "eight partitions, sorted by class", "with a sample of a tenth")
    for corpus in ("skewed", "newsgroups"):
        (texts, y), test = read(data, corpus), read(data, corpus, "test")
        parts = bag.from_sequence(sorted(zip(texts, y, strict=True), key=lambda pair: pair[1]), npartitions=8)
        models = [TextClassifier().fit(texts, y), fit_partitions(TextClassifier(), parts)]
        with mock.patch("sklearn_textsel.streaming._survey.SAMPLE_DOCUMENTS", len(y) // 10):
            models.append(fit_partitions(TextClassifier(), parts))
        row(corpus, *(quality(model, *test) for model in models))


def own_peak():
    with open("/proc/self/status", encoding="utf-8") as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024


def training_on_two_gigabytes(data):
    from dask import bag
    from distributed import Client, LocalCluster

    with tempfile.TemporaryDirectory() as folder:
        write_corpus(data, path := Path(folder, "corpus.jsonl"))
        table("`fit_partitions` on 2 GB", "seconds", "peak MB of a worker", "macro-F1, calibration error")
        for n_workers in (2, 1):
            with LocalCluster(n_workers=n_workers, memory_limit="3GB", **CLUSTER) as cluster, Client(cluster) as client:
                corpus = bag.read_text(path, blocksize="64MB", encoding="utf-8").map(json.loads)
                workers, model = set(client.nthreads()), TextClassifier()
                (time,) = seconds(partial(fit_partitions, model, corpus), repeats=1)
                assert set(client.nthreads()) == workers, "A worker ran out of memory and was restarted."
                peak = max(client.run(own_peak).values())
            name = f"Dask, {n_workers} worker{'s' * (n_workers > 1)}"
            row(name, f"{time:.0f}", f"{peak:.0f}", quality(model, *read(data, "articles", "test")))


if __name__ == "__main__":
    main(two_gigabytes, sorted_partitions, training_on_two_gigabytes)
