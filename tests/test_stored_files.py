"""Files that earlier releases wrote give the answers that they gave."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from stored.examples import answers, examples

import sklearn_textsel as ts
from sklearn_textsel.auto._confidence import Confidence
from sklearn_textsel.auto._tables import Layout
from sklearn_textsel.auto._vector_space import VectorSpace
from sklearn_textsel.persistence import FORMAT_VERSION, MIGRATIONS, storable_types
from sklearn_textsel.persistence._records import map_values
from sklearn_textsel.utils import Storable, declared_fields, stored_fields

STORED = Path(__file__).parent / "stored"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def assert_same(given, expected):
    if isinstance(expected, dict):
        assert given.keys() == expected.keys()
        given, expected = [given[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        for pair in zip(given, expected, strict=True):
            assert_same(*pair)
    else:
        assert given == (pytest.approx(expected, abs=1e-5) if isinstance(expected, float) else expected)


def pytest_generate_tests(metafunc):
    if "expected" in metafunc.fixturenames:
        folders = [STORED, *map(Path, filter(None, [metafunc.config.getoption("--saved-models")]))]
        assert all(any(folder.glob("*-answers.json")) for folder in folders)
        files = {
            Path(str(path).replace("answers.json", f"{name}.textsel")): expected
            for folder in folders
            for path in sorted(folder.glob("*-answers.json"))
            for name, expected in json.loads(path.read_text("utf-8")).items()
        }
        metafunc.parametrize(("path", "expected"), files.items(), ids=[path.stem for path in files])


def test_a_stored_file_gives_its_answers(path, expected, tmp_path):
    ts.save_model(ts.load_model(path), tmp_path / "again")
    for file in (path, tmp_path / "again"):
        assert_same(answers(ts.load_model(file)), expected)


@pytest.mark.parametrize("name", ["classifier", "pipelines"])
def test_the_first_version_1_files(name):
    expected = json.loads((STORED / "version-1.json").read_text(encoding="utf-8"))
    loaded = ts.load_model(STORED / f"version-1-{name}.textsel")
    models = loaded if isinstance(loaded, list) else [loaded]
    assert_allclose([model.decision_function(expected["texts"]) for model in models], expected[name], atol=1e-5)


class MarkedTokenizer(ts.ChineseTokenizer):
    """A user's subclass. The version 1 file names it ``test_stored_files.MarkedTokenizer``."""

    __module__ = "test_stored_files"


def test_version_1_values_that_did_not_load_whole():
    tokenizer, weights = ts.load_model(
        STORED / "version-1-odd-values.textsel", trusted=["test_stored_files.MarkedTokenizer"]
    )
    assert (type(tokenizer).__name__, tokenizer("好书★")) == ("MarkedTokenizer", ["好书"])
    assert tokenizer.get_params()["keep_symbols"] is False
    assert weights.class_weight == {False: 1, True: 5}


def declared():
    kinds = {name: kind for name, kind in storable_types().items() if isinstance(kind, type)}
    return {name: " | ".join(map(" ".join, declared_fields(kind))) for name, kind in sorted(kinds.items())}


def test_stored_fields_change_only_with_the_format_version():
    """If this fails, add a migration, list the fields under the new version, and save the examples again."""
    listed = json.loads((STORED / f"version-{FORMAT_VERSION}-fields.json").read_text("utf-8"))
    assert declared() == listed
    assert list(MIGRATIONS) == list(range(1, FORMAT_VERSION))
    for version in range(1, FORMAT_VERSION + 1):
        assert ts.model_info(STORED / f"version-{version}-binary.textsel")["format"] == version


def test_stored_tuples_and_step_names_keep_their_order():
    """Model files hold these named tuples as bare tuples, and find the steps by name."""
    assert Layout._fields == ("names", "text", "categorical", "prose")
    assert Confidence._fields == ("prior", "full_coverage", "low_top_score", "power")
    assert VectorSpace._fields == ("mean", "radius", "directions")
    model = ts.TextClassifier().fit(["房间干净", "苹果很甜"], ["酒店", "水果"])
    assert list(model.pipeline_.named_steps) == ["strip", "clean", "tokenize", "count", "weight", "classify"]


@pytest.fixture(scope="module")
def made():
    return examples()


def test_the_examples_cover_every_type_and_name_nothing_private(made, tmp_path):
    ts.save_model(made, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        schema = archive.read("schema.json").decode()
    assert set(re.findall(r'"(\w+)", "__module__": "sklearn_textsel"', schema)) >= set(storable_types())
    assert set(re.findall(r'"(_[a-zA-Z]\w*)":', schema)) == {"_sklearn_version", "_skops_version"}


def test_every_attribute_is_stored_or_a_declared_cache(made):
    estimators = []
    map_values(made, before=lambda value: estimators.append(value) or value)
    for estimator in estimators:
        if isinstance(estimator, Storable) and hasattr(estimator, "get_params"):
            assert set(vars(estimator)) <= {*stored_fields(estimator), *estimator._cache_attributes}
