import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc._stats.band import local_tail
from tests.samples import close, each_kind, samples


@each_kind
@pytest.mark.parametrize("simultaneous", [True, False])
def test_bands_surround_the_curve(kind, simultaneous):
    for _, y, x in samples(kind, count=5):
        band = fastroc.band(y, x, simultaneous=simultaneous, n_resamples=200, rng=0)
        assert (band.fpr[0], band.fpr[-1]) == (0, 1)
        assert (np.diff(band.fpr) > 0).all()
        assert band.tpr == close(fastroc.roc(y, x).sensitivity_at(1 - band.fpr))
        assert (
            (band.low >= 0) & (band.low <= band.tpr) & (band.tpr <= band.high) & (band.high <= 1)
        ).all()
        assert (band.low < band.high)[:-1].all()


def test_pointwise_limits_are_the_bootstraps():
    _, y, x = next(samples("normal", sizes=(300, 301), least=100))
    band = fastroc.band(y, x, simultaneous=False, fpr=[0.5, 0.25], rng=0)
    points = fastroc.bootstrap(y, x, "sensitivity", at=[0.75, 0.5], rng=0)
    assert [band.low, band.high] == close([points.low, points.high])


def test_simultaneous_limits_are_the_envelope_of_the_boxes():
    _, y, x = next(samples("normal", sizes=(150, 151), least=50))
    band, curve = fastroc.band(y, x), fastroc.roc(y, x)
    boxes = []
    for counts in curve.tp, curve.fp:
        size = counts[-1]
        tail = local_tail(size, 0.95**2)
        lower = np.nan_to_num(stats.beta.ppf(tail, counts, size - counts + 1))
        boxes.append((lower, np.nan_to_num(stats.beta.isf(tail, counts + 1, size - counts), nan=1)))
    (tp_low, tp_high), (fp_low, fp_high) = boxes
    for fpr, low, high in list(zip(band.fpr, band.low, band.high, strict=True))[1:-1]:
        assert low == close(tp_low[fp_high <= fpr].max(initial=0), 1e-9)
        assert high == close(tp_high[fp_low >= fpr].min(initial=1), 1e-9)


@pytest.mark.parametrize("size", [10, 50, 1000])
@pytest.mark.parametrize("level", [0.8, 0.9, 0.98])
def test_local_limits_hold_jointly(size, level):
    ordered = np.sort(np.random.default_rng(0).random((4000, size)))
    law, tail = stats.beta(np.arange(1, size + 1), np.arange(size, 0, -1)), local_tail(size, level)
    missed = np.mean(((ordered < law.ppf(tail)) | (ordered > law.isf(tail))).any(axis=1))
    assert missed == pytest.approx(1 - level, rel=0.3)
