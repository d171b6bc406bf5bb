"""The plots of a report. Each is drawn only when it is asked for."""

import base64
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stbench.evaluation.run import Run
from stbench.reports.cells import grouped
from stbench.reports.drawing import canvas, save, svg
from stbench.reports.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"]
_MARKERS = "osD^vPX*"
_MOST_ANNOTATED = 25  # classes in a confusion matrix

Series = dict[str, Run]


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    title: str
    draw: Callable[["Axes"], None]
    inches: tuple[float, float] = (6.4, 3.6)

    def data_url(self) -> str:
        with canvas(*self.inches) as figure:
            self.draw(figure.subplots())
            return "data:image/svg+xml;base64," + base64.b64encode(svg(figure)).decode()

    def write(self, folder: Path) -> None:
        """Write a PDF and a PNG. They travel without the page, so they carry the title."""
        with canvas(*self.inches) as figure:
            self.draw(figure.subplots())
            figure.suptitle(_wrapped(self.title, int(13 * self.inches[0])), fontsize=9)
            save(figure, folder / f"{self.name}.pdf")
            figure.set_layout_engine("none")  # laid out once is enough
            save(figure, folder / f"{self.name}.png")


def _wrapped(text: str, width: int, lines: int = 3) -> str:
    return textwrap.fill(printable(text), width, max_lines=lines, placeholder="...")


def _series(runs: list[Run]) -> tuple[list[str], Series]:
    """The settings that the runs share, and the runs, each named by what sets it apart."""
    settings = [run.settings(["method", "detector"]) for run in runs]
    shared = [item for item in settings[0] if all(item in own for own in settings)]
    names = [
        ", ".join([run.method, *(item for item in own if item not in shared)])
        for run, own in zip(runs, settings, strict=True)
    ]
    return shared, {
        (f"run {run.number}: " if runs[1:] else "") + _wrapped(name, 30): run
        for run, name in zip(runs, names, strict=True)
    }


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _finish(axes: "Axes", series: Series, x_label: str) -> None:
    metric = next(iter(series.values())).metric
    axes.set(xlabel=x_label, ylabel=f"{metric.capitalize()}, %")
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _draw_sizes(series: Series, axes: "Axes") -> None:
    for index, (name, run) in enumerate(series.items()):
        figures = 100 * np.array(run.size_figures(run.record["headline"]))
        axes.plot(run.size_figures("size"), figures, "-", label=name, markersize=4, **_look(index))
    _finish(axes, series, "Vocabulary size")


def _draw_seconds(series: Series, axes: "Axes") -> None:
    for index, (name, run) in enumerate(series.items()):
        value, (low, high) = 100 * run.headline.value, 100 * np.array(run.headline.interval)
        axes.vlines(run.seconds, low, high, _look(index)["color"], linewidth=1, alpha=0.6)
        axes.plot(run.seconds, value, linestyle="", label=name, **_look(index))
    axes.set_xlim(0, 1.08 * max(1, *(run.seconds for run in series.values())))
    _finish(axes, series, "Seconds on one core, all stages")


def _draw_density(series: Series, axes: "Axes") -> None:
    densities = [run.record["points_per_frame"] for run in series.values()]
    colours = [_look(index)["color"] for index in range(len(series))]
    axes.bar_label(axes.barh(list(series), densities, 0.6, color=colours), fmt="%.1f", padding=3)
    axes.margins(x=0.1)
    axes.invert_yaxis()
    axes.set_xlabel("Points per frame")


def _draw_confusion(run: Run, axes: "Axes") -> None:
    percents, names = 100 * run.confusion, [_wrapped(name, 28, 1) for name in run.classes]
    is_small = len(names) <= _MOST_ANNOTATED
    image = axes.imshow(percents, "Blues", vmin=0, vmax=100, interpolation="none")
    axes.figure.colorbar(image, label="% of the label's clips", shrink=0.7)
    size = 8 if is_small else 5
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(xlabel="Predicted", ylabel="Label")
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(percents >= 0.5) if is_small else ():
        value = percents[row, column]
        colour = "white" if value > 55 else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=8)


def _by_dataset(
    runs: list[Run], name: str, title: str, draw: Callable[[Series, "Axes"], None]
) -> list[Plot]:
    plots: list[Plot] = []
    for dataset, own in grouped(runs, lambda run: run.dataset).items():
        shared, series = _series(own)
        lines = sum(label.count("\n") + 1.6 for label in series)
        inches = 6.4, max(3.4, 1 + 0.14 * lines)
        stem = f"{name}_{len(plots) + 1}"
        caption = ", ".join([f"{title}: {dataset}", *shared])
        plots.append(Plot(stem, caption, partial(draw, series), inches))
    return plots


def size_plots(runs: list[Run]) -> list[Plot]:
    """A plot for each dataset on which some run tried several sizes."""
    swept = {run.dataset for run in runs if len(run.record["sizes"]) > 1}
    runs = [run for run in runs if run.dataset in swept]
    return _by_dataset(runs, "vocabulary", "Accuracy against vocabulary size", _draw_sizes)


def comparison_plots(runs: list[Run]) -> list[Plot]:
    return [
        *size_plots(runs),
        *_by_dataset(runs, "seconds", "Accuracy against seconds, 95% intervals", _draw_seconds),
        *_by_dataset(runs, "points", "Points per frame", _draw_density),
    ]


def confusion_plot(run: Run) -> Plot:
    side = min(3 + 0.25 * len(run.classes), 11)
    title = f"Confusion matrix of run {run.number}: {run.name}"
    return Plot(f"confusion_{run.number}", title, partial(_draw_confusion, run), (side + 0.8, side))
