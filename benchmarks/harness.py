"""What every benchmark shares: corpora, clocks and tables."""

import argparse
import gc
import gzip
import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

CHINESE = ("titles", "articles", "skewed")
SINGLE_LABEL = (*CHINESE, "newsgroups")


def read(data, corpus, split="train"):
    """Give the texts and labels of DATA/CORPUS/SPLIT.jsonl.gz. Multi-label rows give lists."""
    with gzip.open(Path(data, corpus, f"{split}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], [row.get("label", row.get("labels")) for row in rows]


@cache
def arrays(data, corpus, split="train"):
    """Give what `read` gives, as arrays of objects."""
    texts, y = read(data, corpus, split)
    return np.array(texts, object), np.fromiter(y, object)


def read_reuters(data):
    """Give train texts, train indicators, test texts and test indicators for the 90 usual topics."""
    from sklearn.preprocessing import MultiLabelBinarizer

    sides = [read(data, "reuters", split) for split in ("train", "test")]
    topics = set.intersection(*({topic for row in labels for topic in row} for _, labels in sides))
    binarizer = MultiLabelBinarizer().fit([topics])
    result = []
    for texts, labels in sides:
        rows = [row for row, carried in enumerate(labels) if topics.intersection(carried)]
        result.append([texts[row] for row in rows])
        result.append(binarizer.transform([topics.intersection(labels[row]) for row in rows]))
    return result


def seconds(*jobs, repeats=5, budget=4.0):
    """Give each job's best wall time. Jobs take turns, and stop repeating after `budget` seconds each."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            if sum(taken) < budget:
                gc.collect()
                start = time.perf_counter()
                job()
                taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def peak_megabytes(code):
    """Run Python source in a new process, on Linux, and give its peak resident memory."""
    report = "\nprint(*[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line])"
    done = subprocess.run([sys.executable, "-c", code + report], check=True, stdout=subprocess.PIPE)
    return int(done.stdout.split()[-1]) / 1024


def table(*headings):
    """Start a Markdown table."""
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    """Print one row of the current table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(*parts):
    """Run the parts named on the command line, or all, with numerical libraries held to one thread."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("data", type=Path, help="folder of corpora, each NAME/{train,test}.jsonl.gz")
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    arguments = parser.parse_args()
    import scipy.linalg  # noqa: F401  (the limit reaches only libraries that are already loaded)
    import sklearn.neighbors  # noqa: F401

    with threadpool_limits(1):
        for name in arguments.only:
            by_name[name](arguments.data)
