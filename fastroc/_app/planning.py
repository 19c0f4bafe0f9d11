"""Solve a study plan for whichever quantity is not given."""

from typing import Any

import fastroc
from fastroc._errors import InputError


def solve_plan(
    auc: float | None = None,
    other_auc: float | None = None,
    n_cases: int | None = None,
    n_controls: int | None = None,
    **keywords: Any,
) -> "fastroc.StudyPlan":
    """Keywords that are None take their defaults."""
    given = {name: value for name, value in keywords.items() if value is not None}
    aucs: Any = auc if other_auc is None else (auc, other_auc)
    if n_cases is None and n_controls is None and auc is not None:
        return fastroc.sample_size(aucs, **given)
    if n_cases is None or n_controls is None:
        raise InputError(
            None,
            "there is too little to plan from",
            "give {auc}, or both {n_cases} and {n_controls}",
        )
    for name in "width", "ratio", *["power"] * (auc is not None):
        if name in given:
            raise InputError(name, "follows from the other options", "leave it out")
    if auc is None:
        return fastroc.detectable_auc(n_cases, n_controls, other_auc=other_auc, **given)
    return fastroc.power(aucs, n_cases, n_controls, **given)
