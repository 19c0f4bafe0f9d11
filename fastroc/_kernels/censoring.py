"""The Kaplan-Meier curve of censoring, and what estimating it adds to influences.

Rows are in order of time between each stratum's `edges`, with events before censorings.
"""

from .jit import Array, jit, unsigned


@jit
def inverse_survival(
    weights: Array, is_censored: Array, edges: Array, work: Array, out: Array
) -> None:
    """1 / G just before each row, for each column. Tied censorings' factors telescope."""
    for stratum in range(len(edges) - 1):
        work[:] = 0.0
        for row in range(edges[stratum + 1] - 1, edges[stratum] - 1, -1):
            for column in range(len(work)):
                out[unsigned(row), column] = work[column]
                work[column] += weights[unsigned(row), column]
        work[:] = 1.0
        for row in range(edges[stratum], edges[stratum + 1]):
            counts = 1.0 * is_censored[unsigned(row)]
            for column in range(len(work)):
                beyond, out[unsigned(row), column] = out[unsigned(row), column], work[column]
                leaving = counts * weights[unsigned(row), column]
                work[column] *= 1 + (leaving / beyond if beyond > 0 else 0.0)


@jit
def describe_censoring(
    time: Array, is_censored: Array, weights: Array, edges: Array, out: Array
) -> None:
    """By row: its weight, 1 / Y if it is censored, and λ / Y if it is the first to be then."""
    for stratum in range(len(edges) - 1):
        start, row, at_risk = edges[stratum], edges[stratum + 1] - 1, 0.0
        while row >= start:
            last, first, censored, exposed = row, row, 0.0, at_risk
            while row >= start and time[unsigned(row)] == time[unsigned(last)]:
                at_risk += weights[unsigned(row)]
                if is_censored[unsigned(row)]:
                    first, censored = row, censored + weights[unsigned(row)]
                row -= 1
            for own in range(row + 1, last + 1):
                out[own, 0], out[own, 1], out[own, 2] = (
                    weights[own],
                    is_censored[own] / at_risk,
                    0.0,
                )
            if censored:
                out[first, 2] = censored / (exposed + censored) / at_risk


@jit
def add_censoring_errors(
    weighted: Array,
    sources: Array,
    slots: Array,
    edges: Array,
    described: Array,
    own: float,
    out: Array,
) -> None:
    """Add to markers × slots `out`, from the influences that are `weighted` by 1 / G.

    `sources` gives each row's column of those, or -1. They are added themselves too, times `own`.
    """
    for marker in range(len(out)):
        values, sums = weighted[marker], out[marker]
        for stratum in range(len(edges) - 1):
            rows, later, expected = range(edges[stratum], edges[stratum + 1]), 0.0, 0.0
            for row in rows:
                source = sources[unsigned(row)]
                later += values[unsigned(max(source, 0))] * (source >= 0)
            for row in rows:
                source, terms = sources[unsigned(row)], described[unsigned(row)]
                value = values[unsigned(max(source, 0))] * (source >= 0)
                later -= value
                expected += terms[2] * later
                sums[slots[unsigned(row)]] += own * value + terms[0] * (terms[1] * later - expected)
