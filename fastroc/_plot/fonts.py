"""Find installed fonts for the letters that a figure's own font lacks."""

import contextlib
import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def add_fallbacks(ax: "Axes") -> None:
    from matplotlib import font_manager
    from matplotlib.text import Text

    for text in ax.findobj(Text):
        if letters := [letter for letter in text.get_text() if not letter.isascii()]:
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = (letter for letter in letters if not own.get_char_index(ord(letter)))
            families = filter(None, map(_family_with, lacking))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))


@functools.lru_cache(maxsize=4096)
def _family_with(letter: str) -> str | None:
    from matplotlib import font_manager

    # The font of last resort has a box for every letter.
    fonts = [each for each in font_manager.fontManager.ttflist if "Last Resort" not in each.name]
    for font in sorted(
        fonts, key=lambda each: (each.style != "normal", "Sans" not in each.name, each.name)
    ):
        with contextlib.suppress(OSError, RuntimeError):
            if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return font.name
    return None
