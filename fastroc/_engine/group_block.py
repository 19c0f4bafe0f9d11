"""A curve for every marker and tested group of a block, from one ranking."""

import numpy as np

from fastroc._kernels import groups as kernels
from fastroc._kernels.design_sums import place_units
from fastroc._kernels.jit import Array
from fastroc._kernels.moments import SUMMARY
from fastroc._kernels.saddlepoint import WORK_LENGTH

from .contrast import Contrast
from .curve_block import CurveBlock, RankTest, lazy
from .curves import Curves
from .designs import Design
from .ranking import Ranking
from .sorted_block import SortedBlock


class GroupSweep:
    """How blocks are swept. Curves, if kept, hold only the corners and the outermost controls."""

    def __init__(self, design: Design, test: RankTest, keeps_curves: bool) -> None:
        self.design, self.test, self.keeps_curves = design, test, keeps_curves
        self.sizes = np.bincount(design.contrast.codes, minlength=design.contrast.n_codes)


class GroupBlock(CurveBlock):
    """Markers × groups `rows` gives each one's curve. Groups with the same curve may share it."""

    def __init__(self, block: SortedBlock, sweep: GroupSweep) -> None:
        self.scores, self.threads, self._block = block.scores, block.threads, block
        ranking, buffer, design = block.ranking, block.threads.buffer, sweep.design
        contrast, orient = design.contrast, block.study.orient
        longest = int((ranking.bounds[:, 3] - ranking.bounds[:, 0]).max()) + 2 * contrast.n_codes
        self.rows = rows = np.empty((len(block), contrast.n_tested), np.intp)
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
            design.code_sums(1, ranking),
            contrast.pooled,
            sweep.test,
            block.cohort.is_plain,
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

    def __len__(self) -> int:
        return len(self._summaries)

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

    def marker_of(self, curves: Array) -> Array:
        return np.asarray(self.rows[:, 0].searchsorted(curves, "right") - 1)

    def log_pvalues(self, test: RankTest) -> Array:
        """The sweep has taken them."""
        return self._log_p


def pair_areas(
    block: SortedBlock, marker: int, groups: Array, totals: Array, tested: list[int]
) -> Array:
    """Groups × tested groups: one marker's AUC of each tested group against each group.

    The marker has no missing scores, and `totals` are the groups' weights.
    """
    contrast, weights = Contrast.of_groups(groups, tested, None), block.cohort.weights
    by_code = np.r_[totals[tested], np.delete(totals, tested).sum(), 0]
    sums, work = np.zeros((len(totals), 2, len(tested))), np.empty((4, contrast.n_codes))
    touched = np.zeros((2, len(totals) + 1), np.int32)
    ranked = block.ranking.arrays, marker, contrast.codes, weights, groups, by_code
    block.run(lambda: place_units(*ranked, True, work, touched, sums))
    return np.asarray((sums[:, 1] / totals[:, None] + work[1, : len(tested)]) / totals[tested])
