"""Numbers and names as figures show them."""

import math
from typing import Any

from fastroc._text import decimal, span

# Names come from users' files, so "$" must not start a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LONGEST_NAME = 48


def shorten(name: object) -> str:
    """A name on one line, without its middle if it would crowd out the plot."""
    text, half = " ".join(str(name).split()), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def quantity(result: Any) -> str:
    """What a result's `auc` or `estimate` holds."""
    return str(result.estimand or "AUC")


def with_interval(estimate: float, low: float, high: float, interval: str = "") -> str:
    if math.isnan(estimate):
        return "undefined"
    limits = f"{interval} {span(low, high)}".strip()
    text = decimal(estimate) + ("" if math.isnan(low) or math.isnan(high) else f" ({limits})")
    return text.replace("-0.", "−0.")


def score(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}".replace("inf", "∞").replace("-", "−")
    return str(value).replace("-", "−") if isinstance(value, int) else shorten(value)


def rule(threshold: Any, direction: str) -> str:
    """Who tests positive."""
    if threshold != threshold:
        return "none positive"
    return f"{'≥' if direction == 'higher' else '≤'} {score(threshold)}"
