"""A sample to draw, and ways to read a figure back."""

import io

import numpy as np
from matplotlib.figure import Figure

import fastroc

_rng = np.random.default_rng(0)
Y = np.arange(200) < 80
X = _rng.normal(size=200) + Y
TABLE = _rng.normal(size=(200, 4)) + np.outer(Y, [0, 2, -1, 0.5])


def draw(results, kind=None, **options):
    """Render too, since bad text and limits fail only then."""
    ax = fastroc.plot(results, kind, ax=Figure().subplots(), **options)
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata()


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]
