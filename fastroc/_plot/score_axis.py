"""Place a curve's thresholds along an axis, be they numbers, infinities or categories."""

import bisect
import math
import numbers
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._input.options import listing, plain
from fastroc._kernels.jit import Array
from fastroc._stats.roc import Roc

from .text import LITERAL, score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 12


class ScoreAxis:
    """`scores` ascend, and lie at `positions`.

    Numbers lie at their values, with infinities a little beyond the rest. Categories, and numbers
    that an axis could not tell apart, are `ordinal`: they lie at 0, 1, 2 and so on.
    """

    def __init__(self, curve: Roc) -> None:
        self.higher = curve.direction == "higher"
        self.scores = curve.thresholds[:0:-1] if self.higher else curve.thresholds[1:]
        self.infinite: dict[float, float] = {}
        values = self._numeric_positions()
        self.ordinal = values is None
        self.positions = np.arange(len(self.scores), dtype=float) if values is None else values

    def _numeric_positions(self) -> Array | None:
        values = self.scores
        if values.dtype == object:
            if len(values) <= _MOST_LABELS or not self._ascending_numbers():
                return None
            values = values.astype(np.float64)
        finite = values[int(values[0] == -np.inf) : len(values) - int(values[-1] == np.inf)]
        if len(finite) < 2:
            return None
        low, high = self.finite_range = float(finite[0]), float(finite[-1])
        if not max(1e-11 * max(-low, high), 1e-250) < high - low < 1e300:
            return None
        gap = (high - low) / 10
        ends = {-math.inf: low - gap, math.inf: high + gap}
        self.infinite = {end: at for end, at in ends.items() if end in (values[0], values[-1])}
        return np.clip(values, low - gap, high + gap) if self.infinite else values

    def _ascending_numbers(self) -> bool:
        scores = self.scores
        if scores.dtype != object:
            return True
        return isinstance(scores[0], numbers.Real) and bool((scores[1:] > scores[:-1]).all())

    def points(self, ranks: Any) -> Any:
        """The points of the curve that split the scores just below each of `ranks`."""
        return len(self.scores) - ranks if self.higher else ranks

    def _as_stored(self, threshold: Any) -> Any:
        """A float as the scores would hold it, if they are decimals or came from float32."""
        if not isinstance(threshold, float) or not 1e-37 < abs(threshold) < 1e38:
            return threshold
        if self.scores.dtype == object:
            return Decimal(str(threshold)) if isinstance(self.scores[0], Decimal) else threshold
        with np.errstate(over="ignore"):
            is_narrow = (self.scores.astype(np.float32) == self.scores).all()
        return float(np.float32(threshold)) if is_narrow else threshold

    def point(self, threshold: Any) -> int:
        """The point of the curve that a threshold gives."""
        threshold = plain(threshold)
        is_number = isinstance(threshold, numbers.Real)
        if is_number and threshold != threshold:
            raise InputError("threshold", "is NaN", "pass a score")
        if is_number and self._ascending_numbers():
            search = bisect.bisect_left if self.higher else bisect.bisect_right
            return int(self.points(search(self.scores, self._as_stored(threshold))))
        if self.scores.dtype != object:
            raise InputTypeError("threshold", f"is {threshold!r}", "pass a number")
        levels, threshold = self.scores.tolist(), self._as_stored(threshold)
        if threshold in levels:
            return int(self.points(levels.index(threshold) + (not self.higher)))
        if is_number and math.isinf(threshold):
            return int(self.points(len(levels) if threshold > 0 else 0))
        raise InputError(
            "threshold",
            f"is {threshold!r}",
            "use an observed score ({choices})",
            choices=listing(levels),
        )

    def position(self, threshold: Any, point: int) -> float:
        """Where to mark a threshold. Among categories, that is between the two that it parts."""
        if self.ordinal:
            return float(self.points(point)) - 0.5
        if math.isfinite(threshold):
            return float(threshold)
        return float(self.positions[0 if self.points(point) <= 1 else -1])

    def label(self, ax: "Axes") -> None:
        if self.ordinal:
            ticks = self.positions[:: math.ceil(len(self.scores) / _MOST_LABELS)]
            labels = [score(plain(self.scores[int(at)])) for at in ticks]
            crowded = len(labels) * max(map(len, labels)) > 60
            slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
            ax.set_xticks(ticks, labels, **slant, **LITERAL)
        elif self.infinite:
            low, high = self.finite_range
            names = {at: score(float(at)) for at in ax.get_xticks() if low <= at <= high}
            names |= {at: score(end) for end, at in self.infinite.items()}
            ax.set_xticks(list(names), list(names.values()))
