"""Slow, plain versions of the statistics, straight from their definitions. Nothing from fastroc."""

import itertools
from fractions import Fraction

import numpy as np
from scipy import optimize, stats


def pair_scores(y, x):
    """Cases × controls: 1 where the case is higher, one half for a tie."""
    y, x = np.asarray(y, bool), np.asarray(x)
    cases, controls = x[y][:, None], x[~y][None, :]
    return (cases > controls).astype(float) + 0.5 * (cases == controls).astype(float)


def auc(y, x, weights=None):
    y = np.asarray(y, bool)
    w = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    return w[y] @ pair_scores(y, x) @ w[~y] / (w[y].sum() * w[~y].sum())


def covariance_parts(y, X):
    """The cases' and the controls' parts of DeLong's covariance."""
    scores = np.array([pair_scores(y, x) for x in np.asarray(X).T])
    return [np.atleast_2d(np.cov(scores.mean(axis=3 - c))) / scores.shape[c] for c in (1, 2)]


def covariance(y, X):
    return sum(covariance_parts(y, X))


def design_covariance(y, X, weights=None, cluster=None):
    """Obuchowski's covariance, with sampling weights."""
    y = np.asarray(y, bool)
    w = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    cluster = np.arange(len(y)) if cluster is None else np.asarray(cluster)
    member = cluster == np.unique(cluster)[:, None]
    u, v = w[y] / w[y].sum(), w[~y] / w[~y].sum()
    scores = [pair_scores(y, x) - auc(y, x, w) for x in np.asarray(X).T]
    a = np.array([member[:, y] @ (u * (each @ v)) for each in scores])
    b = np.array([member[:, ~y] @ (v * (u @ each)) for each in scores])
    c1, c0, c = (k / (k - 1) for k in (len(set(cluster[y])), len(set(cluster[~y])), len(member)))
    return c1 * a @ a.T + c0 * b @ b.T + c * (a @ b.T + b @ a.T)


def curve(y, x, weights=None):
    """Descending thresholds, and (fpr, tpr) from the origin."""
    y, x = np.asarray(y, bool), np.asarray(x)
    w = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    thresholds = np.unique(x[w > 0])[::-1]
    tp, fp = (np.array([0, *(w[c & (x >= t)].sum() for t in thresholds)]) for c in (y, ~y))
    return thresholds, fp / fp[-1], tp / tp[-1]


def partial_auc(y, x, weights=None, fpr_range=None, tpr_range=None):
    _, fpr, tpr = curve(y, x, weights)
    along, height, (low, high) = (fpr, tpr, fpr_range) if fpr_range else (tpr, 1 - fpr, tpr_range)
    area = 0.0
    for (x0, y0), (x1, y1) in itertools.pairwise(zip(along, height, strict=True)):
        left, right = max(x0, low), min(x1, high)
        if left < right:
            area += (right - left) * (y0 + (y1 - y0) * ((left + right) / 2 - x0) / (x1 - x0))
    return area


def point(y, x, name, at, weights=None):
    """The best sensitivity that the curve has at a specificity, or the reverse."""
    _, fpr, tpr = curve(y, x, weights)
    along, height = (1 - fpr, tpr) if name == "sensitivity" else (tpr, 1 - fpr)
    found = list(height[np.abs(along - at) < 1e-12])
    for (x0, y0), (x1, y1) in itertools.pairwise(zip(along, height, strict=True)):
        if min(x0, x1) < at < max(x0, x1):
            found.append(y0 + (y1 - y0) * (at - x0) / (x1 - x0))
    return max(found)


def newcombe(area, m, n, z):
    def gap(t):
        bracket = 1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))
        return (area - t) ** 2 - z * z * t * (1 - t) * bracket / (m * n)

    low = optimize.brentq(gap, 0, area - 1e-9, xtol=1e-14) if area > 0 else 0
    return low, optimize.brentq(gap, area + 1e-9, 1, xtol=1e-14) if area < 1 else 1


def default_interval(y, x):
    y, z = np.asarray(y, bool), stats.norm.ppf(0.975)
    area, m, n, variance = auc(y, x), y.sum(), (~y).sum(), covariance(y, x[:, None])[0, 0]
    score = newcombe(area, m, n, z)
    if variance < 1e-25:
        return score
    logit = np.log(area / (1 - area)) + np.array([-z, z]) * variance**0.5 / (area * (1 - area))
    low, high = 1 / (1 + np.exp(-logit))
    outside = min(c.sum() - np.unique(x[c], return_counts=True)[1].max() for c in (y, ~y))
    if min(m, n) * min(area, 1 - area) < 5 - 1e-9 or outside < 5:
        return min(low, score[0]), max(high, score[1])
    return low, high


def rank_sum_tails(y, x):
    """The exact P(rank sum ≤ observed) and P(≥), by counting subsets of each size and sum."""
    y, ranks = np.asarray(y, bool), (2 * stats.rankdata(x)).astype(int)
    ways = np.zeros((y.sum() + 1, np.sort(ranks)[-y.sum() :].sum() + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, : ways.shape[1] - rank].copy()
    law, observed = ways[-1] / ways[-1].sum(), ranks[y].sum()
    return law[: observed + 1].sum(), law[observed:].sum()


def bootstrap_law(y, x):
    """The probability of each AUC over all stratified resamples."""
    scores, law = pair_scores(y, x), {}
    m, n = scores.shape
    for cases in itertools.product(range(m), repeat=m):
        for controls in itertools.product(range(n), repeat=n):
            area = Fraction(scores[np.ix_(cases, controls)].sum()) / (m * n)
            law[area] = law.get(area, 0) + 1 / (m**m * n**n)
    return law


def bootstrap_variance(y, x):
    """The exact variance of the AUC over stratified resamples."""
    scores = pair_scores(y, x)
    m, n = scores.shape
    return (scores.var() + (n - 1) * scores.mean(1).var() + (m - 1) * scores.mean(0).var()) / (
        m * n
    )


def cluster_df(g, h):
    """Bell and McCaffrey's degrees of freedom, for clusters' shares of cases and of controls."""
    S = sum(
        M @ M.T for M in ((np.diag(s) - np.outer(s, s)) / np.sqrt(1 - s)[:, None] for s in (g, h))
    )
    return np.trace(S) ** 2 / np.sum(S**2)


def corrected_influences(y, x, weights, cluster):
    """Each cluster's influence on the AUC with Bell and McCaffrey's correction, and the df."""
    member = cluster == np.unique(cluster)[:, None]
    u, v = weights[y] / weights[y].sum(), weights[~y] / weights[~y].sum()
    scores, g, h = pair_scores(y, x) - auc(y, x, weights), member[:, y] @ u, member[:, ~y] @ v
    a, b = member[:, y] @ (u * (scores @ v)), member[:, ~y] @ (v * (u @ scores))
    return a / np.sqrt(1 - g) + b / np.sqrt(1 - h), cluster_df(g, h)
