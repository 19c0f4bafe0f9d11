"""What the kernel and hull curves share, having no parameters to take errors from.

Both bias the area, the kernel toward chance and the hull upward. So their intervals are those of
the empirical area, stretched if need be to hold the smooth one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastroc._engine.curves import Curves
from fastroc._kernels.jit import Array
from fastroc._kernels.score_limits import wilson
from fastroc._stats.bootstrap_limits import percentile_points
from fastroc._stats.intervals import auc_limits

from .sample import Fields, Sample, mean_and_variance

CATEGORIES = 256
_BATCH = 1000


@dataclass(frozen=True)
class Resampling:
    count: int
    rng: np.random.Generator

    def best_limits(self, sample: Sample, counts: Array, youden: Callable[[Array], Array]) -> Array:
        """Percentile limits for the best column of `youden`, a function of the difference between
        the classes' shares of each category."""
        best, sizes = [], np.maximum(np.rint(sample.sizes / sample.cutoff_effect), 2)
        for start in sample.block.threads.counted(range(0, self.count, _BATCH)):
            cases, controls = (
                self.rng.multinomial(int(size), row / row.sum(), min(_BATCH, self.count - start))
                / size
                for row, size in zip(counts, sizes, strict=True)
            )
            best.append(youden(cases - controls).argmax(axis=1))
        return percentile_points(np.concatenate(best), None, None, sample.confidence)


def area_fields(sample: Sample, fpr: Array, tpr: Array) -> Fields:
    auc = min(float(np.trapezoid(tpr, fpr)), 1.0)
    se, (low, high) = auc_limits(sample.auc, "auto", sample.confidence)
    fields: Fields = {"fpr": fpr, "tpr": tpr, "auc": auc, "se": float(se[0])}
    if not sample.area.is_full_area:
        curve = Curves.whole(tpr, fpr, np.array([[0, len(fpr)]]), tpr.__getitem__)
        partial, limits = curve.partial_areas(sample.area)[0], _partial_limits(sample)
        fields["partial"] = np.array([partial, min(limits[0], partial), max(limits[1], partial)])
    return fields | {"low": min(float(low[0]), auc), "high": max(float(high[0]), auc)}


def _partial_limits(sample: Sample) -> Array:
    """Wilson's limits for the mean height, with the size that its influence function implies."""
    area, z = sample.area, sample.area_z
    counts = sample.counts(sample.pooled(2**14))
    counts = counts if area.by_cases else counts[::-1]
    along, across = np.c_[[0, 0], counts.cumsum(axis=1)] / counts.sum(axis=1, keepdims=True)
    placements = np.clip(across, *np.interp(area.range, along, across)), np.clip(along, *area.range)
    variance = sum(
        mean_and_variance((placed[1:] + placed[:-1]) / 2, row)[1] / row.sum()
        for placed, row in zip(placements, counts, strict=True)
    )
    share = float(np.clip(sample.block.read(area)[0, 0] / area.most, 0, 1))
    spread, variance = share * (1 - share), variance / area.most**2
    size = spread / variance if min(spread, variance) > 1e-20 else sample.sizes.min()
    return np.multiply(area.most, wilson(share, float(size), z))
