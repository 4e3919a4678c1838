"""The Numba decorators."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Casts for kernels. Numba tests every signed index for being negative, which an `unsigned` one is spared.
# `signed` keeps a variable in one type, where a literal or a narrow integer would cost another compilation.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


def formula(function: Function) -> Function:
    """Let kernels call `function` on numbers. From Python, it stays an ordinary function of NumPy arrays."""
    return cast(Function, register_jitable(error_model="numpy")(function))


def inner_kernel(function: Function) -> Function:
    """Compile `function` into the kernels that call it. It has no entry for Python, which saves compiling one."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile `function` on first use, release the GIL while it runs, and cache the machine code."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    # The cache builds on private parts of Numba. Without them, kernels still compile.
    with suppress(Exception):
        from ._kernel_cache import KernelCache

        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
