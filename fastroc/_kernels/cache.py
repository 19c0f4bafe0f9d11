"""Keep compiled kernels on disk. This alone uses Numba's internals, and may fail to import."""

import contextlib
import functools
import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@functools.cache
def _build_stamp() -> str:
    """Changes with any kernel's source, since callers embed their callees' code."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return _digest(sources, numba.__version__, np.__version__)


@functools.cache
def _prune(folder: Path) -> None:
    """Delete what this Python compiled from other sources or with other libraries."""
    for path in folder.glob(f"*.py{sys.version_info.major}{sys.version_info.minor}*.nbc"):
        if _build_stamp() not in path.name:
            path.unlink(missing_ok=True)


class Cache(caching.NullCache):  # type: ignore[misc]
    """Keeps each compiled variant in its own checksummed file.

    Numba's own cache numbers a function's variants in a shared index, so that processes
    starting together can load each other's code, and it raises when it is read-only or damaged.
    Here any failure, a change to Numba's internals included, costs a compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def _format(self) -> Any:
        return caching.CompileResultCacheImpl(self._function)

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = list(map(str, getattr(signature, "args", signature)))
        variant = _digest(arguments, codegen.magic_tuple(), sys.version, numba.config.BOUNDSCHECK)
        folder = Path(self._format.locator.get_cache_path())
        return folder / f"{self._format.filename_base}.{_build_stamp()}.{variant}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            # Numba's own cache loads the whole compiler here, which doubles a process's start-up.
            rtsys.initialize(context)
            content = self._path(signature, context.codegen()).read_bytes()
            checksum, code = content[:32], content[32:]
            if hashlib.sha256(code).digest() == checksum:
                return self._format.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            path = self._path(signature, compiled.codegen)
            code = serialize.dumps(self._format.reduce(compiled))
            draft = path.with_suffix(f".{uuid.uuid4().hex}.nbc")
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
            _prune(path.parent)
