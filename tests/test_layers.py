"""Imports run one way, and no folder reaches into another's private parts."""

import ast
import importlib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sklearn_textsel as ts

ROOT = Path(ts.__file__).parent
FOLDERS = """utils targets numerics text corpus segmentation preprocessing similarity selection weighting sampling
    classifiers embedding evaluation auto streaming assessment persistence cli""".split()  # noqa: SIM905
TREES = {
    path.relative_to(ROOT): ast.parse(path.read_text("utf-8"))
    for path in sorted(ROOT.rglob("*.py*"))
    if path.suffix in (".py", ".pyi")
}
each_module = pytest.mark.parametrize("path", TREES, ids=str)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imports(path):
    """Yield each imported module's full name in parts, and the names taken from it."""
    package = ".".join([ROOT.name, *path.parent.parts])
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split("."), []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module.split("."), [alias.name for alias in node.names]


def test_every_folder_has_its_place():
    assert {path.parts[0] for path in TREES} == {*FOLDERS, "__init__.py", "__init__.pyi", "__main__.py"}


@each_module
def test_imports_run_one_way_and_take_only_exports(path):
    own = path.parts[0]
    for (package, *inside), names in imports(path):
        if package == "sklearn":
            assert not any(map(is_private, inside + names))
        elif package == ROOT.name and inside[:1] != [own] and (inside or names):
            assert len(inside) == 1, f"{path} reaches into {inside or names}"
            assert own not in FOLDERS or FOLDERS.index(inside[0]) < FOLDERS.index(own)
            assert set(names) <= set(importlib.import_module(f"{package}.{inside[0]}").__all__)


def defined_names(folder):
    for node in (node for path, tree in TREES.items() if path.parts[0] == folder for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield getattr(node, "attr", getattr(node, "id", None))


@pytest.mark.parametrize("folder", FOLDERS)
def test_private_attributes_stay_in_their_folder(folder):
    # A named tuple's methods only look private. The other two are Numba's, for the kernel cache.
    allowed = {*defined_names(folder), "_replace", "_reduce", "_rebuild"}
    for path, tree in TREES.items():
        if path.parts[0] == folder:
            used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute) and is_private(node.attr)}
            assert used <= allowed, path


def test_no_modules_import_each_other():
    """Imports inside functions count too, though Python would allow them."""
    needs = {}
    for path in TREES:
        if not path.stem.startswith("__"):
            imported = (
                ["/".join(inside)] + ["/".join([*inside, name]) for name in names]
                for (package, *inside), names in imports(path)
                if package == ROOT.name
            )
            needs[path.with_suffix("").as_posix()] = {module for modules in imported for module in modules}
    assert set(needs) <= set(TopologicalSorter(needs).static_order())
