"""The convex hull of the empirical curve."""

import numpy as np

from fastroc._engine.curves import turning_points

from .model_free import CATEGORIES, Resampling, area_fields
from .sample import Fields, Sample


def fit_hull(sample: Sample, resampling: Resampling) -> tuple[str, Fields]:
    from scipy.optimize import isotonic_regression

    (tp, fp), (m, n) = sample.curve, sample.sizes
    corners = np.flatnonzero(turning_points(tp, fp))
    cases, controls = sample.counts(corners)
    # The hull's edges are the blocks in which the share of cases falls.
    sizes = cases + controls
    vertices = corners[isotonic_regression(controls / sizes, weights=sizes).blocks]
    fields = area_fields(sample, fp[vertices] / n, tp[vertices] / m)
    if len(vertices) == 2:
        return "", fields
    best = int(vertices[::-1][(tp[vertices] * n - fp[vertices] * m)[::-1].argmax()])
    points = sample.pooled(CATEGORIES)
    first, last = resampling.best_limits(sample, sample.counts(points), lambda d: d.cumsum(axis=1))
    # A resample holds no score between the observed ones, so the limits reach one category further.
    strict, lenient = points[first], points[min(last + 2, len(points) - 1)]
    fields |= sample.observed(best, min(strict, best), max(lenient, best))
    return "", fields | {"sensitivity": float(tp[best] / m), "specificity": float(1 - fp[best] / n)}
