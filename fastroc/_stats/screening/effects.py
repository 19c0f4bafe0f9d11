"""Means, detection rates and fold changes, under the same weights as the AUC."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastroc._engine.blocks import BLOCK_SIZE, NO_LIMITS, Limits
from fastroc._engine.curve_block import CurveBlock
from fastroc._engine.estimates import Estimates
from fastroc._engine.strata import stratum_weights, weighted_mean
from fastroc._errors import InputError
from fastroc._input.study import Study
from fastroc._kernels import effects as kernels
from fastroc._kernels.jit import Array

from .measure import Fields, Measure, Run

SCALES = {
    "log1p": "log1p scores",
    "linear": "linear scores",
    "log2": "log2 scores",
}
# scanpy's, which keeps the fold change of an undetected marker finite.
_PSEUDOCOUNT = 1e-9


@dataclass
class Effects(Measure):
    """Means are taken in layers, which are strata or donors, and then averaged over those."""

    scale: str
    base: float = math.e
    design: Any = None
    by_row: Any = None
    totals: Any = None
    limits: Limits = NO_LIMITS
    reads_curves = False

    def describe(self, study: Study) -> str:
        study.cohort.require_classes("a fold change")
        return f"fold changes of {SCALES[self.scale]}"

    def started(self, run: Run) -> "Effects":
        cohort, contrast = run.design.cohort, run.design.contrast
        layer, weights = cohort.stratum_of_slot, cohort.weights
        if cohort.has_donors and not cohort.is_adjusted:
            layer, weights = cohort.clusters_by_kind[0], (cohort.source or cohort).weights
        cell, size = (
            layer * np.intp(contrast.n_codes) + contrast.codes,
            (layer.max() + 1) * contrast.n_codes,
        )
        weights, slots = np.ones(len(cohort)) if weights is None else weights, cohort.slot_of_row
        by_row = cell[slots].astype(np.uint32), np.where(slots < 0, 0, weights[slots])
        totals = np.bincount(cell, weights, size).reshape(-1, contrast.n_codes)
        limits = Limits(most=BLOCK_SIZE // int(size))
        return replace(self, design=run.design, by_row=by_row, totals=totals, limits=limits)

    def measure(self, block: CurveBlock, auc: Estimates) -> Fields:
        scores, cohort = block.scores, self.design.cohort
        if scores.levels:
            raise InputError("effects", "needs scores that are plain numbers", "leave it out")
        n_markers = len(scores.values.indptr) - 1 if scores.is_sparse else scores.values.shape[1]
        sums = np.zeros((n_markers, self.totals.size, 3))
        cells, weights = self.by_row
        if scores.is_sparse:
            data, rows, pointers = scores.values
            kernels.sum_sparse(data, rows, pointers, cells, weights, sums)
        else:
            kernels.sum_dense(scores.values, cells, weights, sums)
        sums = sums.transpose(2, 0, 1).reshape(3, n_markers, *self.totals.shape)
        sums[2] = np.where(sums[2] < self.totals * (1 - 1e-12), self.totals - sums[2], 0)
        # Each is classes × markers × groups × layers.
        summed, detected, totals = self.design.contrast.by_class(sums).transpose(0, 3, 1, 4, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = (totals > 0) / np.count_nonzero(totals, axis=-1, keepdims=True)
            if cohort.stratum is not None:
                shares = stratum_weights(totals, cohort)
            means, rates = (weighted_mean(shares, each / totals) for each in (summed, detected))
            change = self._log2(means[0]) - self._log2(means[1])
        names = "mean", "mean_other", "detected", "detected_other", "log2_fold_change"
        values = *means, *np.minimum(rates, 1), change
        return {name: block.by_marker(each) for name, each in zip(names, values, strict=True)}

    def _log2(self, means: Array) -> Array:
        if self.scale == "log2":
            return means
        if self.scale == "linear":
            return np.log2(means + _PSEUDOCOUNT)
        natural = means * math.log(self.base)
        return np.where(
            natural > 700,
            natural / math.log(2),
            np.log2(np.expm1(np.minimum(natural, 700)) + _PSEUDOCOUNT),
        )
