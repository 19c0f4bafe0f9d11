"""Numbers as a reader wants them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastroc._text import MISSING, span
from fastroc._text import decimal as decimal
from fastroc._text import interval_name as interval_name

# Table 4 of Nahm (2022), Korean Journal of Anesthesiology 75:25-36.
_GRADES = {0.9: "Excellent", 0.8: "Good", 0.7: "Fair", 0.6: "Poor", 0.5: "Fail", 0: "Below chance"}
GRADES_TEXT = (
    "Grades follow Table 4 of Nahm (2022): excellent from an AUC of 0.9, good from 0.8, fair from "
    "0.7, poor from 0.6 and fail from 0.5. They describe the estimate, not its interval."
)
C_INDEX_TEXT = (
    "The C-index is the share of comparable pairs in which the subject with the earlier event has "
    "the more suspicious score. It is 0.5 for a useless marker."
)
POINTS_AWAY = "the scores point the other way, so these figures mislead; reverse the direction."


def grade(auc: float) -> str:
    # The slack keeps an AUC of exactly 0.8 good, however it was rounded.
    return next((name for least, name in _GRADES.items() if auc >= least - 1e-12), MISSING)


def count(value: float) -> str:
    """Sampling weights make counts fractional."""
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"


def pvalue(value: float) -> str:
    if value < 1e-300:
        return "< 1e-300"
    return f"{value:.1e}" if value < 0.001 else decimal(value)


def equals(value: float) -> str:
    """What follows "p" in a sentence."""
    text = pvalue(value)
    return text if text.startswith("<") else f"= {text}"


def score(value: Any) -> str:
    """An observed score in full, since a rounded cut-off can give other counts."""
    if isinstance(value, float) and math.isinf(value):
        return "above every score" if value > 0 else "below every score"
    return MISSING if value != value else str(value).removesuffix(".0")


def rule(threshold: Any, direction: str) -> str:
    return f"{'≥' if direction == 'higher' else '≤'} {score(threshold)}"


def spans(low: Iterable[float], high: Iterable[float]) -> list[str]:
    return list(map(span, low, high))


def remark(status: str) -> str:
    return "" if status == "ok" else status


def subjects(result: Any) -> str:
    """Who was analysed, as a paper says it."""
    cases, controls = count(max(np.ravel(result.n_cases))), count(max(np.ravel(result.n_controls)))
    if result.estimand is None:
        return f"{cases} cases and {controls} controls"
    if result.horizon is None:
        return f"{cases} subjects with an event and {controls} without"
    return f"{cases} subjects with an event by time {result.horizon:g} and {controls} controls"


def with_limits(estimate: float, low: float, high: float, level: Any) -> str:
    """As a paper gives it. `level` has the confidence level."""
    limits = "no interval" if low != low else f"{interval_name(level)} {span(low, high)}"
    return f"{decimal(estimate)} ({limits})"


def against_chance(low: float, high: float) -> str:
    """What an AUC's interval lets one conclude."""
    if low != low:
        return "from which nothing can be concluded"
    if low > 0.5:
        return "which is better than chance"
    return (
        "which points the other way" if high < 0.5 else "which is not shown to differ from chance"
    )
