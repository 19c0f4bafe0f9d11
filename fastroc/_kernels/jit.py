"""The one place that decides how kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba checks each signed index for wrap-around, which slows hot loops and stops vectorising.
unsigned: Callable[[Any], int] = cast(Any, np.uint64)


def jit(function: Function, **options: Any) -> Function:
    """Compile a kernel on first use. It releases the GIL and cannot allocate."""
    # Without Numba's runtime, passing an array to a helper costs no atomic reference count.
    kernel = numba.njit(function, nogil=True, error_model="numpy", _nrt=False, **options)
    kernel._cache = _Cache(function)
    return cast(Function, kernel)


def jit_inline(function: Function) -> Function:
    """Compile a helper into the body of each kernel that calls it."""
    return jit(function, forceinline=True)


def jit_sums(function: Function) -> Function:
    """Compile a kernel that may add its terms in any order, so that its sums vectorise."""
    return jit(function, fastmath={"reassoc"})


@functools.cache
def _build_stamp() -> str:
    """Changes with any kernel's source, since callers embed their callees' code."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    versions = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    return hashlib.sha256(repr((sources, versions)).encode()).hexdigest()


class _Cache:
    """Keeps each compiled variant in its own checksummed file.

    Numba's own cache numbers a function's variants in a shared index, so that processes
    starting together can load each other's code, and it raises when it is read-only or damaged.
    Here any such failure costs a compilation.
    """

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def _format(self) -> Any:
        return caching.CompileResultCacheImpl(self._function)

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = tuple(getattr(signature, "args", signature))
        variant = repr((_build_stamp(), list(map(str, arguments)), codegen.magic_tuple()))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:24]
        folder = Path(self._format.locator.get_cache_path())
        return folder / f"{self._format.filename_base}.{digest}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache loads the whole compiler here, which doubles a new process's start-up.
        rtsys.initialize(context)
        with contextlib.suppress(OSError, RuntimeError):
            content = self._path(signature, context.codegen()).read_bytes()
            checksum, code = content[:32], content[32:]
            if hashlib.sha256(code).digest() == checksum:
                return self._format.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            path = self._path(signature, compiled.codegen)
            code = serialize.dumps(self._format.reduce(compiled))
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
