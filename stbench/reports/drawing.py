"""Making and saving matplotlib figures, with no global state and no display."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stbench.core.files import atomic_path
from stbench.reports.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FONT = "DejaVu Sans"
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs stays text
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.columnspacing": 1.2,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.2,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "grid.color": "#e3e7ed",
    "axes.axisbelow": True,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "stbench",
    "savefig.dpi": 150,
}


@contextmanager
def canvas(width: float, height: float) -> Iterator["Figure"]:
    """A figure of that many inches, to be drawn and saved inside the block."""
    # Imported late: a run with one vocabulary size draws nothing, and should not wait for it.
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]):
        yield Figure((width, height), layout="constrained")


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


@cache
def _font_with(character: str) -> str | None:
    """The family of an installed font that has it."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    upright = {f.name for f in fontManager.ttflist if (f.style, f.weight) == ("normal", 400)}
    # The last resort font has a box for every character, and the TeX fonts have their own codes.
    for family in [_FONT, *sorted(n for n in upright if not n.startswith(("Last Resort", "cm")))]:
        if ord(character) in _characters(findfont(FontProperties(family=[family]))):
            return family
    return None


@cache
def legible(text: str) -> str:
    """The text, with code points and a warning for characters that no installed font has."""
    text = printable(text)
    if lacking := {c: f"(U+{ord(c):04X})" for c in text if not c.isascii() and not _font_with(c)}:
        print(
            f"stbench: no installed font has {''.join(lacking)}, so plots give the code points in "
            f"{text}. Install a font for that script, and delete matplotlib's font cache.",
            file=sys.stderr,
        )
    return text.translate(str.maketrans(lacking))


def _choose_fonts(figure: "Figure") -> None:
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        families = {_font_with(c) for c in text.get_text() if not c.isascii()} - {None, _FONT}
        if families:
            text.set_fontfamily([_FONT, *sorted(map(str, families))])


def save(figure: "Figure", path: Path, dpi: int = 150) -> None:
    _choose_fonts(figure)
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=dpi)


def svg(figure: "Figure") -> bytes:
    _choose_fonts(figure)
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
