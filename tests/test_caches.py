"""The caches of machine code and tables: a stale or damaged file is never used, and none is needed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sklearn_textsel
from sklearn_textsel.numerics import kernel

SEGMENT = (
    "import sys; from sklearn_textsel import segment;"
    "assert segment(['北京大学很好'], hmm=False)[0] == ['北京大学', '很', '好']; assert 'jieba' not in sys.modules"
)
# Prints a result that depends on an intrinsic in another file, and how often the kernel came from the cache.
PRODUCT = """
from scipy import sparse
from sklearn_textsel.numerics import _svm, lanes
result = _svm.product(sparse.csr_matrix([[3.0]], dtype="float32"), lanes(1, 2))[0, 0]
print(result, sum(_svm._product.stats.cache_hits.values()))
"""


def test_caches_survive_a_race_damage_and_having_nowhere_to_write(tmp_path):
    def run_together(*folders):
        variables = [os.environ | {"NUMBA_CACHE_DIR": str(f), "TEXTSEL_CACHE_DIR": str(f)} for f in folders]
        started = [
            subprocess.Popen([sys.executable, "-c", SEGMENT], env=env, stderr=subprocess.PIPE) for env in variables
        ]
        return [(process.communicate()[1], process.returncode) for process in started]

    cache = tmp_path / "cache"
    assert run_together(cache, cache) == [(b"", 0)] * 2
    files = sorted(path for path in cache.rglob("*") if path.is_file())
    assert {path.suffix for path in files} == {".npz", ".nbc"}
    for number, path in enumerate(files):
        if number % 3 or path.suffix == ".npz":
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (tmp_path / "file").touch()
    assert run_together(cache, tmp_path / "file" / "below") == [(b"", 0)] * 2


@pytest.fixture
def run_copy(tmp_path):
    """Run a kernel in a new process, from a copy of the package that has its own cache."""
    source = Path(sklearn_textsel.__file__).parent
    shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))

    def run(before="", program=PRODUCT):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", before + program]
        return subprocess.run(
            command, cwd=tmp_path, env=variables, check=True, capture_output=True, text=True
        ).stdout.split()

    return run


def test_damaged_machine_code_is_compiled_again(run_copy, tmp_path):
    assert run_copy() == ["6.0", "0"]
    (path,) = (tmp_path / "cache").rglob("*.nbc")
    content = bytearray(path.read_bytes())
    content[1000:5096] = bytes(4096)
    path.write_bytes(content)
    assert [run_copy(), run_copy()] == [["6.0", "0"], ["6.0", "1"]]
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    assert run_copy() == ["6.0", "0"]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
def test_a_change_in_another_file_compiles_the_caller_again(run_copy, tmp_path, newline):
    for path in tmp_path.rglob("*.py"):
        path.write_bytes(newline.join([*path.read_bytes().splitlines(), b""]))
    assert [run_copy(), run_copy()] == [["6.0", "0"], ["6.0", "1"]]
    path = tmp_path / "sklearn_textsel/numerics/_lanes.py"
    path.write_bytes(path.read_bytes().replace(b"builder.fadd", b"builder.fsub"))
    assert run_copy() == ["-6.0", "0"]


def test_nested_packages_and_packages_without_kernels_invalidate_the_cache(run_copy, tmp_path):
    sources = {
        "caller/nested/scaling.py": "from sklearn_textsel.numerics import kernel\n"
        "from sklearn_textsel.callee.functions import add_offset\n"
        "@kernel  # A comment after the decorator.\n"
        "def scale_value(value): return 10 * add_offset(value)\n",
        "callee/functions.py": "from sklearn_textsel.numerics import formula\n"
        "from .nested.constants import OFFSET\n"
        "@formula\n"
        "def add_offset(value): return value + OFFSET\n",
        "callee/nested/constants.py": "OFFSET = 1\n",
    }
    paths = {name: tmp_path / "sklearn_textsel" / name for name in sources}
    for name, path in paths.items():
        path.parent.mkdir(parents=True)
        path.write_text(sources[name])
    program = (
        "from sklearn_textsel.caller.nested.scaling import scale_value;"
        "print(scale_value(1), sum(scale_value.stats.cache_hits.values()))"
    )
    assert [run_copy(program=program), run_copy(program=program)] == [["20", "0"], ["20", "1"]]
    paths["callee/nested/constants.py"].write_text("OFFSET = 2\n")
    assert run_copy(program=program) == ["30", "0"]
    paths["caller/nested/scaling.py"].write_text(sources["caller/nested/scaling.py"].replace("10", "100"))
    assert run_copy(program=program) == ["300", "0"]


@pytest.mark.parametrize(
    "change",
    [
        # Numba's own modules need the class back once ours are imported.
        "moved = vars(caching).pop('NullCache'); import sklearn_textsel.numerics._svm;caching.NullCache = moved",
        "from numba.core.compiler import CompileResult; del CompileResult._reduce",
    ],
)
def test_kernels_run_if_numbas_cache_changes(run_copy, change):
    assert run_copy(f"from numba.core import caching; {change}") == ["6.0", "0"]


def test_a_kernel_from_outside_the_package_runs_without_a_cache():
    scope = {"__name__": "elsewhere"}
    exec("def double(x): return 2 * x", scope)
    assert kernel(scope["double"])(4) == 8


# Uses the product as a server and a notebook would, and prints what that compiled, built or imported.
AFTER_WARM = """
import os, sys
import joblib
import numpy as np
from numba.core import event
import sklearn_textsel as ts
from sklearn_textsel.cli import main
from sklearn_textsel.segmentation import _cache
_cache.write_cache_file = lambda _, name, content: print("built", name)
os.access = lambda _, mode: not mode & os.W_OK
with event.install_recorder("numba:compile") as compiled:
    assert main(["predict", "model", "reviews.csv", "-o", "answers.csv"]) == 0
    print(*{"skops", "matplotlib", "sklearn.svm", "sklearn.model_selection"} & set(sys.modules), end="")
    corpus = ts.load_corpus("reviews.csv")
    model = ts.TextClassifier().fit(corpus.texts, corpus.labels)
    ts.load_model("model").predict_proba(["房间很好"]), ts.segment(["房间很好"], tags=True)
    ts.compare_selectors(corpus.texts, corpus.labels, k=5, cv=2)
    from sklearn.pipeline import make_pipeline
    pipelines = [
        make_pipeline(ts.ChineseTokenizer(), ts.TermCounter(), ts.IGSelector(9), ts.TfidfWeighter(), classifier)
        for classifier in (ts.WeightedKNNClassifier(), ts.LLSFClassifier(), ts.NBSVMClassifier())
    ]
    joblib.dump([model, *(pipeline.fit(corpus.texts, corpus.labels) for pipeline in pipelines)], "models.joblib")
    mapped_models = joblib.load("models.joblib", mmap_mode="r")
    for mapped_model in mapped_models:
        mapped_model.predict(corpus.texts), mapped_model.predict(["房间很好"])
    mapped_models[0].answer(corpus.texts), mapped_models[0].explain("房间很好")
print(*{own.data["dispatcher"].__name__ for _, own in compiled.buffer}, end="")
"""


def test_a_warmed_installation_serves_a_user_who_cannot_write_to_it(tmp_path, reviews):
    source = Path(sklearn_textsel.__file__).parent
    shutil.copytree(source, tmp_path / "built" / source.name, ignore=shutil.ignore_patterns("__pycache__", "*.pyc"))
    # Only to save time: what the other tests compiled need not be compiled again.
    if (kernels := source / "__pycache__" / "textsel").exists():
        shutil.copytree(
            kernels, tmp_path / "built" / kernels.relative_to(source.parent), ignore=shutil.ignore_patterns(".*")
        )
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_CACHE_DIR")}
    options = {"env": variables | {"XDG_CACHE_HOME": str(tmp_path / "home")}, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-m", source.name, "warm"], cwd=tmp_path / "built", check=False, **options)
    assert str(tmp_path / "built") in done.stderr.splitlines()[-1], done.stderr

    # An image's files have other paths and times than at the build.
    image = shutil.copytree(tmp_path / "built", tmp_path / "image", copy_function=shutil.copyfile)
    cached = {path.name.partition("-")[0] for path in image.rglob("*.nbc")}
    assert cached >= {
        ".".join([*path.relative_to(source).with_suffix("").parts, name])
        for path in source.rglob("*.py")
        for name in re.findall(r"@kernel\ndef (\w+)", path.read_text("utf-8"))
    }
    sklearn_textsel.save_model(sklearn_textsel.TextClassifier().fit(*reviews), image / "model")
    pd.DataFrame({"text": reviews[0], "label": reviews[1]}).to_csv(image / "reviews.csv", index=False)
    done = subprocess.run([sys.executable, "-c", AFTER_WARM], cwd=image, check=False, **options)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
