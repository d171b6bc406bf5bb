"""Making and saving matplotlib figures, with no global state and no display."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stbench.core.files import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs stays text
    "font.size": 9,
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

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure((width, height), layout="constrained")


def save(figure: "Figure", path: Path) -> None:
    with atomic_path(path) as draft:
        figure.savefig(draft)


def svg(figure: "Figure") -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
