"""The public names, which `fastroc` imports on first use."""

from ._errors import InputError
from ._input.options import Options
from ._input.survival import Survival
from ._plot.figure import plot
from ._stats.auc import auc
from ._stats.auc_ci import AucInterval, AucOverTime, auc_ci
from ._stats.average_precision import average_precision
from ._stats.band import Band, band
from ._stats.bootstrap import Bootstrap, bootstrap
from ._stats.comparing.compare import compare
from ._stats.comparing.compare_independent import compare_independent
from ._stats.comparing.comparison import Comparison, Pairs
from ._stats.comparing.delong import Delong, delong
from ._stats.comparing.differences import Joint
from ._stats.cutoffs.cutoff import Cutoff, cutoff
from ._stats.cutoffs.evaluate import Estimate, Evaluation, evaluate
from ._stats.cutoffs.rule import CutoffOptions
from ._stats.multiclass_auc import multiclass_auc
from ._stats.panels.panel import panel
from ._stats.panels.result import Panel
from ._stats.planning.plans import StudyPlan, detectable_auc, power, sample_size
from ._stats.roc import Measures, Roc, roc
from ._stats.screening.auc_classif import auc_classif
from ._stats.screening.group_screen import GroupScreen
from ._stats.screening.screen import screen
from ._stats.screening.screen_groups import screen_groups
from ._stats.screening.screen_table import Screen
from ._stats.screening.select_best import Selection, select_best
from ._stats.smoothing.smooth import Smooth, smooth
from ._stats.strata import Strata, StratumPoints
from ._stats.warm_up import warm_up

__all__ = [
    "AucInterval",
    "AucOverTime",
    "Band",
    "Bootstrap",
    "Comparison",
    "Cutoff",
    "CutoffOptions",
    "Delong",
    "Estimate",
    "Evaluation",
    "GroupScreen",
    "InputError",
    "Joint",
    "Measures",
    "Options",
    "Pairs",
    "Panel",
    "Roc",
    "Screen",
    "Selection",
    "Smooth",
    "Strata",
    "StratumPoints",
    "StudyPlan",
    "Survival",
    "auc",
    "auc_ci",
    "auc_classif",
    "average_precision",
    "band",
    "bootstrap",
    "compare",
    "compare_independent",
    "cutoff",
    "delong",
    "detectable_auc",
    "evaluate",
    "multiclass_auc",
    "panel",
    "plot",
    "power",
    "roc",
    "sample_size",
    "screen",
    "screen_groups",
    "select_best",
    "smooth",
    "warm_up",
]
