"""Fast, exact ROC analysis for millions of scores and many correlated markers."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:
    # Numba takes a while to import, and `fastroc --help` should not wait for it.
    def __getattr__(name: str) -> Any:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("._api", __name__)
            globals().update(
                {name: getattr(api, name) for name in api.__all__}, __all__=api.__all__
            )
        if name not in globals():
            raise AttributeError(f"module 'fastroc' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]


def _blank_result(name: str) -> Any:
    """Pickles call this with a result's public name, and so outlive any move of its module."""
    return object.__new__(getattr(importlib.import_module(__name__), name))
