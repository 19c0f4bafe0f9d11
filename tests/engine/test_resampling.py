"""Each replicate must equal the naive statistic under that resample's own counts."""

import numpy as np
import pytest

from fastroc._engine.blocks import sort_markers, start_threads
from fastroc._engine.designs import design_of
from fastroc._engine.resampling import Resamples
from fastroc._input.reading import read_study
from fastroc._input.statistic import read_statistic
from tests import naive
from tests.samples import close, each_kind, samples

AT = [0.9, 0, 1, 0.5, 0.505, 0.25]
DESIGNS = {
    "plain": lambda rng, size: {},
    "frequency": lambda rng, size: {"frequency": rng.integers(1, 4, size)},
    "table": lambda rng, size: {"frequency": rng.integers(1, 5000, size)},
    "weights": lambda rng, size: {"sample_weight": rng.lognormal(size=size)},
    "cluster": lambda rng, size: {"cluster": np.arange(size) // 3},
}


def check_replicates(y, X, given, options, stratified):
    study = read_study(y, given, options | {"nan_policy": "omit"})
    threads, sampler = start_threads(study), design_of(study.cohort).sampler(stratified)
    drawn, ranking = Resamples(sampler, 70, 0, threads), sort_markers(study, threads).ranking
    units, _, weights = drawn.subjects(np.argsort(study.cohort.order), None)
    counts = np.hstack(drawn.tiles(range(2)))[units].T * (1.0 if weights is None else weights)
    oracles = [
        (read_statistic(), lambda y, x, w: [naive.auc(y, x, w)]),
        (
            read_statistic(fpr_range=(0.1, 0.5)),
            lambda *data: [naive.partial_auc(*data, fpr_range=(0.1, 0.5))],
        ),
        (
            read_statistic(tpr_range=(0.7, 1)),
            lambda *data: [naive.partial_auc(*data, tpr_range=(0.7, 1))],
        ),
        *(
            (
                read_statistic(name, at=AT),
                lambda y, x, w, name=name: [naive.point(y, x, name, at, w) for at in AT],
            )
            for name in ("sensitivity", "specificity")
        ),
    ]
    for statistic, oracle in oracles:
        replicates = drawn.replicates(ranking, statistic)[0]
        for marker, x in enumerate(X.T):
            for resample in 5, 69:
                w = counts[resample] * ~np.isnan(x)
                defined = w[y].sum() and w[~y].sum()
                expected = oracle(y, x, w) if defined else [np.nan] * statistic.size
                assert replicates[marker, :, resample] == close(expected, 1e-10)


@each_kind
@pytest.mark.parametrize("design", DESIGNS)
def test_replicates_equal_reweighted_statistics(kind, design):
    for index, (rng, y, X) in enumerate(
        samples(kind, count=2, n_markers=2, least=6, sizes=(20, 300))
    ):
        X[rng.random(len(y)) < 0.2, 1] = np.nan
        check_replicates(y, X, X, DESIGNS[design](rng, len(y)), stratified=index == 0)
