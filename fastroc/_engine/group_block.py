"""A curve for every marker and tested group of a block, from one ranking."""

import numpy as np

from fastroc._input.cohort import Cohort
from fastroc._kernels import groups as kernels
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import SUMMARY
from fastroc._kernels.rank_test import NO_TEST, NORMAL
from fastroc._kernels.saddlepoint import WORK_LENGTH

from .curve_block import CurveBlock, RankTest, lazy
from .curves import Curves, share_won
from .designs import Design
from .designs.independent import sum_by
from .ranking import Ranking
from .sorted_block import SortedBlock
from .strata import stratum_weights, weighted_mean


class GroupSweep:
    """How blocks are swept. Curves, if kept, hold only the corners and the outermost controls."""

    def __init__(self, design: Design, test: RankTest, keeps_curves: bool) -> None:
        self.design, self.test, self.keeps_curves = design, test, keeps_curves
        cohort, contrast = design.cohort, design.contrast
        self._cells, self._size = contrast.codes, cohort.n_strata * contrast.n_codes
        if cohort.stratum is not None:
            self._cells = cohort.stratum_of_slot * contrast.n_codes + contrast.codes
        self.sizes = np.bincount(self._cells, minlength=self._size).reshape(-1, contrast.n_codes)
        self._totals = sum_by(self._cells, cohort.weights, self._size)

    def totals(self, ranking: Ranking) -> Array:
        """The weights by code of each stratum, and of each marker if some scores are missing."""
        totals = self._totals
        if ranking.has_missing():
            totals = ranking.sum_present(self._cells, self._size, self.design.cohort.weights)
        return totals.reshape(-1, self.sizes.shape[1])

    @lazy
    def unadjusted(self) -> "GroupSweep":
        design = Design(self.design.cohort.unadjusted, self.design.contrast)
        return GroupSweep(design, (0, NO_TEST), keeps_curves=False)


class GroupBlock(CurveBlock):
    """Markers × groups `rows` gives each one's curve. Groups with the same curve may share it."""

    def __init__(self, block: SortedBlock, sweep: GroupSweep) -> None:
        self.scores, self.threads, self._block = block.scores, block.threads, block
        self._sweep, buffer, design = sweep, block.threads.buffer, sweep.design
        is_stratified = design.cohort.stratum is not None
        ranking = block.segments if is_stratified else block.ranking
        contrast, orient = design.contrast, block.study.orient
        longest = int((ranking.bounds[:, 3] - ranking.bounds[:, 0]).max()) + 2 * contrast.n_codes
        self.rows = rows = np.empty((len(ranking), contrast.n_tested), np.intp)
        summaries, log_p = buffer("group summaries", (rows.size + 1,), SUMMARY), np.empty(rows.size)
        shape, spans = (2 * len(ranking.slots) + 6 * rows.size,), np.empty((rows.size, 2), np.intp)
        self._points = None
        if sweep.keeps_curves:
            self._points = (
                buffer("group tp", shape),
                buffer("group fp", shape),
                buffer("group at", shape, np.intp),
            )
        count = kernels.summarise_groups(
            ranking.arrays,
            contrast.codes,
            block.cohort.weights,
            sweep.sizes,
            sweep.totals(block.ranking),
            contrast.pooled,
            # The strata need only their ties, which any test has summed.
            (0, NORMAL) if is_stratified else sweep.test,
            block.cohort.weights is None and block.cohort.cluster is None,
            orient,
            buffer("group integers", (kernels.INTEGER_ROWS, longest + 4), np.intp),
            buffer("group floats", (kernels.FLOAT_ROWS, max(2 * longest + 8, WORK_LENGTH))),
            summaries,
            log_p,
            rows,
            self._points,
            spans,
        )
        self._summaries, self._log_p, self._spans = summaries[:count], log_p[:count], spans[:count]
        self.turned = orient & (self._summaries["wins"] < self._summaries["losses"])
        if is_stratified:
            by_curve = rows.reshape(len(block), -1, contrast.n_tested).transpose(0, 2, 1)
            self._summaries = self._summaries.take(by_curve.ravel())
            self.rows = np.arange(len(self)).reshape(len(block), -1)
            self.turned = self._areas() < 0.5 if orient else np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self._summaries) // self._sweep.design.cohort.n_strata

    def _areas(self) -> Array:
        areas = share_won(self._summaries["wins"], self._summaries["losses"])
        if self._sweep.design.cohort.stratum is None:
            return areas
        weights = self.stratum_weights
        return weighted_mean(weights, areas.reshape(-1, *weights.shape)).ravel()

    @lazy
    def stratum_totals(self) -> Array:
        own = self._summaries.reshape(len(self), -1)
        own = own if self._block.study.omit_missing else own[: self.rows.shape[1]]
        return np.array([own["cases"], own["controls"]])

    @lazy
    def stratum_weights(self) -> Array:
        return stratum_weights(self.stratum_totals, self._sweep.design.cohort)

    def unadjusted(self) -> Array:
        with self.threads.apart():
            plain = GroupBlock(self._block, self._sweep.unadjusted)
        areas = plain._areas()[plain.rows.ravel()]
        return np.where(self.turned, 1 - areas, areas)

    @lazy
    def ranking(self) -> Ranking:
        return self._block.ranking

    @lazy
    def summaries(self) -> Array:
        """As the markers' own directions give them, before any curve is `turned`."""
        return self._summaries

    @lazy
    def signs(self) -> Array:
        signs = self._block.signs[self.marker_of(np.arange(len(self)))]
        return np.where(self.turned, -signs, signs)

    @lazy
    def curves(self) -> Curves:
        assert self._points is not None
        tp, fp, positions = self._points

        def key_at(points: Array | slice) -> Array:
            assert not isinstance(points, slice)
            keys = self.ranking.key_at(positions[points])
            curves = self._spans[:, 0].searchsorted(points, "right") - 1
            return np.where(self.turned[curves], -keys, keys)

        return Curves.whole(tp, fp, self._spans, key_at)

    @property
    def cohort(self) -> Cohort:
        return self._block.cohort

    def by_marker(self, values: Array) -> Array:
        return values

    def marker_of(self, curves: Array) -> Array:
        return np.asarray(self.rows[:, 0].searchsorted(curves, "right") - 1)

    def log_pvalues(self, test: RankTest) -> Array:
        """The sweep has taken them."""
        return self._log_p
