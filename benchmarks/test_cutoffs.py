import fastroc
from benchmarks.data import cohort


def test_cutoff(race):
    y, x = cohort(10**6)
    race.within(lambda: fastroc.cutoff(y, x), "roc", lambda: fastroc.roc(y, x), 2)


def test_resampled_cutoff(race):
    y, x = cohort(10**4)
    race.within(
        lambda: fastroc.cutoff(y, x, n_resamples=2000),
        "bootstrap",
        lambda: fastroc.bootstrap(y, x),
        10,
    )


def test_screen_with_partial_area_and_cutoff(race):
    y, X = cohort(1000, 20_000)
    race.within(
        lambda: fastroc.screen(y, X, fpr_range=(0, 0.1), cutoff="youden"),
        "screen",
        lambda: fastroc.screen(y, X),
        3,
    )
