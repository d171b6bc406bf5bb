"""Still pictures: a sheet of frames, and the temporal filters."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.detectors.motion import gabor_pair, sinc_pair
from stbench.errors import StbenchError
from stbench.reports.drawing import canvas, legible, save

PICTURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_PANEL_INCHES = 1.9


def check_picture_name(path: Path, others: Collection[str] = ()) -> None:
    if path.suffix.lower() not in (suffixes := (*PICTURES, *others)):
        raise StbenchError(f"cannot write {path}: its name must end in {', '.join(suffixes)}")


def _lines(caption: str) -> str:
    return "\n".join(map(legible, caption.split("\n")))


def write_sheet(path: Path, title: str, frames: dict[int, dict[str, NDArray[np.uint8]]]) -> None:
    """A column for each frame and a row for each view of it; a single frame's views in one row."""
    columns = {f"frame {t}": panels for t, panels in frames.items()}
    if len(columns) == 1:
        ((frame, views),) = columns.items()
        columns = {caption: {frame: panel} for caption, panel in views.items()}
    first = next(iter(columns.values()))
    shape = next(iter(first.values())).shape[:2]
    height, width = np.maximum(_PANEL_INCHES * np.divide(shape, max(shape)), (0.35, 1.15))
    beside = 0.2 + 0.062 * max(len(line) for caption in first for line in caption.split("\n"))
    with canvas(max(width * len(columns) + beside, 3), height * len(first) + 0.65) as figure:
        figure.set_layout_engine("compressed", w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)
        grid = figure.subplots(len(first), len(columns), squeeze=False)
        for column, (heading, panels) in zip(grid.T, columns.items(), strict=True):
            column[0].set_title(_lines(heading))
            for axes, panel in zip(column, panels.values(), strict=True):
                axes.imshow(panel[..., ::-1])
                axes.set(xticks=[], yticks=[], frame_on=False)
        for axes, caption in zip(grid[:, 0], first, strict=True):
            axes.set_ylabel(_lines(caption), rotation=0, ha="right", va="center")
        figure.suptitle(legible(title), x=0.01, ha="left", fontsize=9, weight="bold")
        save(figure, path)


def write_steps(path: Path, steps: Sequence[str]) -> None:
    """A block diagram of stages that follow one another."""
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#e8f0f8", "edgecolor": "#0072b2"}
    with canvas(1.35 * len(steps), 1) as figure:
        axes, last = figure.subplots(), None
        axes.set(xlim=(-0.5, len(steps) - 0.5), ylim=(-1, 1))
        axes.set_axis_off()
        for x, step in enumerate(steps):
            arrow = last and {"arrowstyle": "<-", "patchB": last.get_bbox_patch()}
            options: Any = {"ha": "center", "va": "center", "bbox": box, "arrowprops": arrow}
            last = axes.annotate(step, (max(x - 1, 0), 0), (x, 0), **options)
        save(figure, path)


def write_filters(path: Path, taus: Sequence[float]) -> None:
    """The taps of the two motion detectors, and their gain at each frequency."""
    frequencies = np.linspace(0, 0.5, 257)
    pairs = {"cuboids (Gabor)": gabor_pair, "asym (one-sided sinc)": sinc_pair}
    with canvas(10, 5) as figure:
        grid = figure.subplots(2, 3, sharex="col")
        for (even, odd, response), (name, pair) in zip(grid, pairs.items(), strict=True):
            for tau in taus:
                taps, centre = pair(tau)
                lags = np.arange(len(taps)) - centre
                waves = np.exp(-2j * np.pi * np.outer(frequencies, lags))
                # The root of the mean of even² + odd², for a sinusoid of amplitude 1.
                gain = np.hypot(abs(waves @ taps.real), abs(waves @ taps.imag)) / np.sqrt(2)
                even.plot(lags, taps.real, ".-", linewidth=1)
                odd.plot(lags, taps.imag, ".-", linewidth=1)
                response.plot(frequencies, gain, label=f"tau = {tau:.3g}")
            even.set(title=f"{name}: even part", ylabel="Weight")
            odd.set(title=f"{name}: odd part")
            response.set(title=f"{name}: response", ylabel="Gain")
        for axes in grid.flat:
            axes.grid()
        labels = ["Frames into the past"] * 2 + ["Cycles a frame"]
        for axes, label in zip(grid[-1], labels, strict=True):
            axes.set_xlabel(label)
        grid[1, -1].legend()
        save(figure, path)
