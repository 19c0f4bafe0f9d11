"""The public names, which `fastroc` imports on first use."""

from ._input.options import Options
from ._stats.auc import auc
from ._stats.auc_ci import AucInterval, auc_ci
from ._stats.band import Band, band
from ._stats.bootstrap import Bootstrap, bootstrap
from ._stats.compare import compare
from ._stats.compare_independent import compare_independent
from ._stats.comparison import Comparison
from ._stats.delong import Delong, delong
from ._stats.roc import Roc, roc
from ._stats.screen import Screen, screen

__all__ = [
    "AucInterval",
    "Band",
    "Bootstrap",
    "Comparison",
    "Delong",
    "Options",
    "Roc",
    "Screen",
    "auc",
    "auc_ci",
    "band",
    "bootstrap",
    "compare",
    "compare_independent",
    "delong",
    "roc",
    "screen",
]
