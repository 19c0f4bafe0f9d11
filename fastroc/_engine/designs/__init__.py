"""What rows are, and what follows from it: variances, effective sizes, influences and resamples."""

from fastroc._engine.contrast import Contrast
from fastroc._input.cohort import Cohort
from fastroc._input.follow_up import FollowUp

from .adjusted import Adjusted
from .clustered import Clustered
from .concordance import Concordance
from .donors import Donors
from .horizon import Horizon
from .independent import Design
from .stratified import Stratified
from .weighted import Weighted

__all__ = ["Design", "design_of"]


def design_of(cohort: Cohort, contrast: Contrast | None = None) -> Design:
    """The contrast is by default that of the cohort's cases and controls."""
    if isinstance(cohort, FollowUp):
        return (Horizon if cohort.has_classes else Concordance)(cohort)
    if cohort.is_adjusted:
        return (Stratified if cohort.is_exchangeable else Adjusted)(cohort, contrast)
    if cohort.cluster is not None:
        return (Donors if cohort.has_donors else Clustered)(cohort, contrast)
    return (Design if cohort.sample_weight is None else Weighted)(cohort, contrast)
