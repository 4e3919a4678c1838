"""A cache of machine code that is never stale and never loads damaged bytes.

Numba's own cache notices edits only to a kernel's own file, runs whatever it reads, and is not read
from a folder that the user cannot write to.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from ..utils import cache_folders, write_cache_file

_CHECKSUM_BYTES = 32
_VARIABLE = "NUMBA_CACHE_DIR"
# The decorators of `_jit.py`. The match is not anchored to a line, since a false positive costs only a compilation.
_DECORATOR = re.compile(rb"@(?:\w+\.)*(?:kernel|inner_kernel|formula)\b")


@cache
def _sources_digest() -> bytes:
    """Hash every package that has compiled functions. A kernel inlines the functions and constants that it uses."""
    root = Path(__file__).parent.parent
    sources = {path.relative_to(root).parts: path.read_bytes() for path in root.rglob("*.py")}
    packages = {parts[0] for parts, source in sources.items() if _DECORATOR.search(source)}
    return hashlib.sha256(b"".join(sources[parts] for parts in sorted(sources) if parts[0] in packages)).digest()


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(_sources_digest() + numba.__version__.encode() + name.encode() + payload).digest()


class KernelCache(NullCache):
    """One file for each compiled signature. Any failure costs a compilation, not the run.

    A file's checksum also covers the sources, so a stale file looks damaged.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if not function.__module__.startswith(__name__.partition(".")[0]):
            raise NotImplementedError("The checksum covers only the sources of this package.")
        self._name = f"{function.__module__.partition('.')[2]}.{function.__name__}"
        # The sources are read now: after an upgrade under a running process, they would not be the ones it compiles.
        _sources_digest()

    def _file(self, signature: Any, codegen: Any) -> str:
        bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        variant = repr((signature, codegen.magic_tuple(), sys.implementation.cache_tag, bounds))
        return f"{self._name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for folder in cache_folders(_VARIABLE):
            with suppress(Exception):
                content = (folder / (name := self._file(sig, target_context.codegen()))).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == _checksum(name, payload):
                    # Numba would first import all that its compiler knows. Running needs only its allocator.
                    rtsys.initialize(target_context)
                    return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(Exception):
            if not (cres.lifted or cres.library.has_dynamic_globals):
                name, payload = self._file(sig, cres.codegen), dumps(cres._reduce())
                write_cache_file(_VARIABLE, name, _checksum(name, payload) + payload)
