"""The one place that decides how kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba checks each signed index for wrap-around, which slows hot loops and stops vectorising.
unsigned: Callable[[Any], int] = cast(Any, np.uint64)

# What follows is private to Numba. If it goes, kernels are slower or uncached, but still run.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
with contextlib.suppress(Exception):
    if numba.core.cpu.CPUTargetOptions._nrt:
        # Without Numba's runtime, passing an array to a helper costs no atomic reference count.
        _OPTIONS["_nrt"] = False
_new_kernel: Callable[[Any, Any], Any] | None = None
with contextlib.suppress(Exception):
    from .compiler import Kernel as _new_kernel
_new_cache: Callable[[Any], Any] | None = None
with contextlib.suppress(Exception):
    from .cache import Cache as _new_cache


def jit(function: Function, **options: Any) -> Function:
    """Compile a kernel on first use. It releases the GIL and cannot allocate."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    options = _OPTIONS | options
    kernel = _new_kernel(function, options) if _new_kernel else numba.njit(function, **options)
    if _new_cache is not None:
        kernel._cache = _new_cache(function)
    return cast(Function, kernel)


def jit_inline(function: Function) -> Function:
    """Compile a helper into the body of each kernel that calls it."""
    return jit(function, forceinline=True)


def jit_sums(function: Function) -> Function:
    """Compile a kernel that may add its terms in any order, so that its sums vectorise."""
    return jit(function, fastmath={"reassoc"})


def _refuse_to_interpret(*_: object) -> NoReturn:
    raise RuntimeError(
        "fastroc cannot run with NUMBA_DISABLE_JIT=1, since its kernels rely on machine integers "
        "and vectors; unset it, or use NUMBA_BOUNDSCHECK=1 to debug them"
    )
