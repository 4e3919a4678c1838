"""Every public name has a whole numpydoc docstring, and real types in its signature."""

import inspect
import re

import pytest
from numpydoc.validate import validate

import sklearn_textsel as ts

# A summary, a type and a description for each parameter, and a description of what is returned or yielded.
CHECKS = {"GL06", "GL07", "GL08", "SS01", "PR01", "PR02", "PR03", "PR04", "PR07", "RT01", "RT03", "YD01"}
# Users get these from a function, so their docstrings list attributes and no parameters.
RESULTS = {"Assessment", "Comparison", "TermClassTable", "Tokens"}


def public_names():
    """Yield each public function, class and method of ours by its name, with the function that has its signature."""
    for name in dir(ts):
        item = getattr(ts, name)
        if not inspect.isclass(item):
            yield name, item
            continue
        if name not in RESULTS:
            yield name, item.__init__
        for method, function in inspect.getmembers(item, callable):
            if not method.startswith("_") and inspect.unwrap(function).__module__.startswith(ts.__name__):
                yield f"{name}.{method}", function


NAMES = dict(public_names())


@pytest.mark.parametrize("name", NAMES)
def test_the_docstring_is_whole(name):
    assert not [error for error in validate(f"{ts.__name__}.{name}")["errors"] if error[0] in CHECKS]


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_has_real_types(name):
    source = inspect.getsource(inspect.unwrap(NAMES[name]))
    assert not re.search(r"(?<!self: )\bAny\b", source[: re.search(r"\) -> .*:\n", source).end()])


@pytest.mark.parametrize("name", sorted(set(dir(ts))))
def test_every_property_has_a_docstring(name):
    for attribute, value in inspect.getmembers(getattr(ts, name), inspect.isdatadescriptor):
        assert attribute.startswith("_") or value.__doc__, attribute
