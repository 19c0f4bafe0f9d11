"""The look that figures share. Series differ in dashes or shape too, so that they read in grey."""

import re
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

from .text import LITERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for the colour-blind, without the yellow that is faint on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)), (0, (2, 2)))
_SHAPES = "osD^v"

SMALL = 8
_SMALLEST = 6
# Widths, as multiples of the font size.
_HANDLE, _LETTER = 2.6, 0.54
INK = "#222222"
GUIDE: dict[str, Any] = {"color": "#999999", "linewidth": 0.7, "zorder": 1}
# Room for a line that runs along 0 or 1 to clear the frame.
RATE_LIMITS = (-0.015, 1.015)


class Style(NamedTuple):
    colour: str
    dashes: Any
    shape: str

    @classmethod
    def number(cls, index: int) -> "Style":
        return cls(_COLOURS[index % 7], _DASHES[index % 6], _SHAPES[index % 5])

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": 1.5}

    @property
    def point(self) -> dict[str, Any]:
        return {
            "color": self.colour,
            "linestyle": "none",
            "marker": self.shape,
            "markersize": 6.5,
            "markeredgecolor": "white",
            "markeredgewidth": 0.8,
            "zorder": 4,
        }


class Legend:
    """Entries that join those already on the axes, so that calls can share them."""

    def __init__(self, ax: "Axes") -> None:
        self._ax, earlier = ax, ax.get_legend()
        self._handles: list[Any] = list(earlier.legend_handles) if earlier else []
        self._labels = (
            [text.get_text().replace("\n", " ") for text in earlier.get_texts()] if earlier else []
        )
        self._styles = len(self._labels)

    def next_style(self) -> Style:
        self._styles += 1
        return Style.number(self._styles - 1)

    def add(self, handle: Any, label: str) -> None:
        if label:
            handle.set_label(label)
            self._handles.append(handle)
            self._labels.append(label)

    def draw(self, location: Any) -> None:
        if not self._labels:
            return
        size, labels = self._fitted()
        # Matplotlib may drop a label that starts with an underscore, so the text comes later.
        legend = self._ax.legend(
            self._handles,
            ["-"] * len(labels),
            loc=location,
            fontsize=size,
            handlelength=_HANDLE,
            edgecolor="none",
            framealpha=0.85,
        )
        legend.set_in_layout(False)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **LITERAL)

    def _fitted(self) -> tuple[float, list[str]]:
        """A font size and line breaks for a narrow panel, judging widths by length."""
        width, _ = size_in_points(self._ax)
        margins = _HANDLE + 2.5
        fitting = width / (_LETTER * max(map(len, self._labels)) + margins)
        size = min(max(fitting, _SMALLEST), SMALL)
        most = max(round((width / size - margins) / _LETTER), 16)
        return size, [_wrapped(label, most) for label in self._labels]


def _wrapped(label: str, most: int) -> str:
    parts = [label] if len(label) <= most else re.split("(?<=:) ", label, maxsplit=1)
    return "\n".join(textwrap.fill(part, most) for part in parts)


def size_in_points(ax: "Axes") -> tuple[float, float]:
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def frame(ax: "Axes", xlabel: str, ylabel: str) -> None:
    ax.set_xlabel(xlabel, **LITERAL)
    ax.set_ylabel(ylabel, **LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL + 1)


def unit_square(ax: "Axes", xlabel: str, ylabel: str) -> None:
    frame(ax, xlabel, ylabel)
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS, aspect="equal")
