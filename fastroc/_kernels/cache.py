"""Keep compiled kernels on disk. This uses Numba's internals, and may fail to import."""

import contextlib
import functools
import hashlib
import itertools
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable
from importlib import machinery
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import AppDirs

from .processors import levels_within

_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"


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
    for path in folder.glob(f"*.{_PYTHON}*.nbc"):
        if _build_stamp() not in path.name:
            path.unlink(missing_ok=True)


def folders() -> list[Path]:
    """Where kernels are sought, and written to the first that allows it."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "fastroc")]
    own = AppDirs("numba", appauthor=False).user_cache_dir
    return [Path(__file__).parent / "__pycache__", Path(own, "fastroc")]


def writable_folder() -> Path:
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    raise OSError("there is no folder to keep compiled code in; set NUMBA_CACHE_DIR to one")


class Cache(caching.NullCache):  # type: ignore[misc]
    """Keeps each compiled variant in its own checksummed file, whose name owes nothing to a path.

    Numba's own cache numbers a function's variants in a shared index, so that processes
    starting together can load each other's code, and it raises when it is read-only or damaged.
    Here any failure, a change to Numba's internals included, costs a compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{_PYTHON}"

    def _name(self, signature: Any, target: tuple[str, str, str]) -> str:
        arguments = list(map(str, getattr(signature, "args", signature)))
        variant = _digest(
            arguments, target, machinery.EXTENSION_SUFFIXES[0], numba.config.BOUNDSCHECK
        )
        return f"{self._stem}.{_build_stamp()}.{variant}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Code for this very processor, or else for the highest level that it has."""
        with contextlib.suppress(Exception):
            # Numba's own cache loads the whole compiler here, which doubles a process's start-up.
            rtsys.initialize(context)
            own = system, _, features = context.codegen().magic_tuple()
            # Whoever compiles for a level wants that level's code, and no lower one's.
            levels = levels_within(features) if features else []
            targets = [own, *((system, level, "") for level in levels)]
            for target, folder in itertools.product(targets, folders()):
                with contextlib.suppress(OSError):
                    content = (folder / self._name(signature, target)).read_bytes()
                    if hashlib.sha256(content[32:]).digest() == content[:32]:
                        return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            path = writable_folder() / self._name(signature, compiled.codegen.magic_tuple())
            code = serialize.dumps(compiled._reduce())
            draft = path.with_suffix(f".{uuid.uuid4().hex}.nbc")
            # Code that holds an address of this process would be wrong in any other.
            if not compiled.library.has_dynamic_globals:
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(path)
                _prune(path.parent)
