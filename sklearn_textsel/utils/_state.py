"""The state of an estimator: what a model file stores, and what a failed fit leaves behind."""

import inspect
from collections.abc import Callable
from functools import wraps
from itertools import chain
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])
# Where scikit-learn keeps the choices of set_fit_request and set_output, by their names in a file.
_SETTINGS = {"metadata_requests": "_metadata_request", "output_settings": "_sklearn_output_config"}


class Storable:
    """A type that a model file can hold. The file has its constructor's parameters and the attributes named here.

    Changing these names needs a new format version and a migration.
    """

    # A fitted object has all of these, and may have the optional ones.
    _fitted_attributes: ClassVar[tuple[str, ...]] = ()
    _optional_attributes: ClassVar[tuple[str, ...]] = ()
    # These are derived from the others when they are needed, and are never stored.
    _cache_attributes: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _parameter_names(cls) -> tuple[str, ...]:
        return tuple(inspect.signature(cls.__init__).parameters)[1:]

    def _to_fields(self) -> dict[str, Any]:
        """Return the attributes in their stored form. Only the declared ones are kept."""
        return vars(self)

    def _from_fields(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def _check_fitted_state(self) -> None:
        """Raise ValueError if the attributes disagree with each other."""


class DeclaredFields(NamedTuple):
    """The names that a type stores."""

    parameters: tuple[str, ...]
    fitted: tuple[str, ...]
    optional: tuple[str, ...]


def declared_fields(kind: type[Storable]) -> DeclaredFields:
    """Return the names that a type stores."""
    return DeclaredFields(kind._parameter_names(), kind._fitted_attributes, kind._optional_attributes)


def stored_fields(value: Storable) -> dict[str, Any]:
    """Return what a model file holds of `value`."""
    attributes = value._to_fields()
    fields = {name: attributes[name] for name in chain(*declared_fields(type(value))) if name in attributes}
    return fields | {name: vars(value)[attribute] for name, attribute in _SETTINGS.items() if attribute in vars(value)}


def from_stored_fields(kind: type[Storable], fields: dict[str, Any]) -> Storable:
    """Undo :func:`stored_fields`. Kernels check no bounds, so nothing in `fields` is taken on trust."""
    parameters, fitted, optional = declared_fields(kind)
    own = {name: value for name, value in fields.items() if name not in _SETTINGS}
    is_fitted = not own.keys() <= set(parameters)
    if unknown := sorted(own.keys() - {*parameters, *fitted, *optional}):
        raise ValueError(f"{kind.__name__} has the unknown fields {unknown}")
    if missing := sorted({*parameters, *fitted * is_fitted} - own.keys()):
        raise ValueError(f"{kind.__name__} lacks the fields {missing}")
    value = kind.__new__(kind)
    value._from_fields(own)
    vars(value).update({attribute: fields[name] for name, attribute in _SETTINGS.items() if name in fields})
    if is_fitted:
        value._check_fitted_state()
    return value


def _forget(estimator: Storable) -> None:
    for name in (*estimator._fitted_attributes, *estimator._optional_attributes, *estimator._cache_attributes):
        vars(estimator).pop(name, None)


def unfitted_on_error(fit: Method) -> Method:
    """Make `fit` start from an unfitted estimator, and leave it unfitted if it fails.

    The old fit is not kept, because the steps before this one in a pipeline have already replaced theirs.
    """

    @wraps(fit)
    def guarded(self: Storable, *arguments: Any, **options: Any) -> Any:
        _forget(self)
        try:
            return fit(self, *arguments, **options)
        except BaseException:
            _forget(self)
            raise

    return cast(Method, guarded)


def unchanged_on_error(fit: Method) -> Method:
    """Make a failed `fit` leave the estimator as it was. `fit` may replace attributes, but not edit them in place."""

    @wraps(fit)
    def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
        before = vars(self).copy()
        try:
            return fit(self, *arguments, **options)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, guarded)
