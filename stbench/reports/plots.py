"""The plots of a report. Each is drawn only when it is asked for."""

import base64
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stbench.core.bouts import Event
from stbench.evaluation.curves import MEASURED, Lines, curves, find_sweeps, swept_keys
from stbench.evaluation.pools import Pool
from stbench.evaluation.run import Run, TimelineRun, figure_name, grouped
from stbench.reports.bouts import draw_timelines, picture_inches
from stbench.reports.drawing import canvas, legible, save, svg
from stbench.reports.text import slug

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_COLUMN = 3.3  # inches, in a paper of two columns
_LETTERS = 52  # that fit across it
_LINE = 0.135  # inches
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"]
_RECORDINGS = 20  # in one picture
_MARKERS = "osD^vPX*"
_MOST_ANNOTATED = 14  # classes in a confusion matrix of a column's width

Series = dict[str, Run]


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    title: str
    subject: str  # the data, with its marks: a file travels without the page
    draw: Callable[["Axes"], None]
    height: float
    width: float = _COLUMN

    def fill(self, figure: "FigureBase") -> None:
        self.draw(figure.subplots())
        figure.suptitle(_wrapped(self.subject, _LETTERS, None), fontsize=8)

    def data_url(self) -> str:
        with canvas(self.width, self.height) as figure:
            self.fill(figure)
            return "data:image/svg+xml;base64," + base64.b64encode(svg(figure)).decode()


def write_plots(plots: Sequence[Plot], *paths: Path) -> None:
    """The plots one above the other, in each of the files."""
    heights = [plot.height for plot in plots]
    with canvas(max(plot.width for plot in plots), sum(heights)) as figure:
        panels = figure.subfigures(len(plots), squeeze=False, height_ratios=heights)
        for plot, panel in zip(plots, panels.flat, strict=True):
            plot.fill(panel)
        for path in paths:
            save(figure, path, dpi=300)
            figure.set_layout_engine("none")  # laid out once is enough


def write_each(plots: Iterable[Plot], folder: Path) -> None:
    """A PDF and a PNG of each plot."""
    uses: Counter[str] = Counter()
    for plot in plots:
        uses[name := slug(plot.name)] += 1
        name += f"-{uses[name]}" * (uses[name] > 1)
        write_plots([plot], folder / f"{name}.pdf", folder / f"{name}.png")


def _wrapped(text: str, width: int, lines: int | None = 3) -> str:
    return textwrap.fill(legible(text), width, max_lines=lines, placeholder="...")


def _series(runs: list[Run]) -> tuple[list[str], Series]:
    """The settings that the runs share, and the runs, each named by what sets it apart."""
    settings = [run.settings(["method", "detector"]) for run in runs]
    shared = [item for item in settings[0] if all(item in own for own in settings)]
    names = [
        ", ".join([run.method, *(item for item in own if item not in shared)])
        for run, own in zip(runs, settings, strict=True)
    ]
    return shared, {
        name + f" (run {run.number})" * (names.count(name) > 1): run
        for run, name in zip(runs, names, strict=True)
    }


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _legend_shape(names: Iterable[str]) -> tuple[int, float]:
    """Its columns, and its height in inches."""
    labels = [_wrapped(name, _LETTERS) for name in names]
    columns = min(max(_LETTERS // (max(map(len, labels)) + 6), 1), 3)
    return columns, 1.15 * _LINE * -(-sum(label.count("\n") + 1 for label in labels) // columns)


def _finish(axes: "Axes", x_label: str, metric: str) -> None:
    axes.set(xlabel=x_label, ylabel=_wrapped(f"{metric.capitalize()}, %", 30))
    axes.grid()
    # Matplotlib would leave out a name that starts with an underscore, were it not given here.
    lines = [line for line in axes.lines if line.get_gid()]
    names = [str(line.get_gid()) for line in lines]
    labels, columns = [_wrapped(name, _LETTERS) for name in names], _legend_shape(names)[0]
    axes.figure.legend(lines, labels, loc="outside lower center", ncols=columns)
    for line in lines:
        line.set_gid("")


def _draw_sizes(series: Series, axes: "Axes") -> None:
    for index, (name, run) in enumerate(series.items()):
        figures = 100 * np.array(run.size_figures(run.record["headline"]))
        axes.plot(
            [own["size"] for own in run.record["sizes"]], figures, "-", gid=name, **_look(index)
        )
    _finish(axes, "Vocabulary size", run.metric)


def _draw_seconds(series: Series, axes: "Axes") -> None:
    for index, (name, run) in enumerate(series.items()):
        value, (low, high) = 100 * run.headline.value, 100 * np.array(run.headline.interval)
        axes.vlines(run.seconds, low, high, _look(index)["color"], linewidth=1, alpha=0.6)
        axes.plot(run.seconds, value, linestyle="", gid=name, **_look(index))
    axes.set_xlim(0, 1.08 * max(1, *(run.seconds for run in series.values())))
    _finish(axes, MEASURED["seconds"], run.metric)


def _draw_density(series: Series, axes: "Axes") -> None:
    densities = [run.points_per_frame for run in series.values()]
    colours = [_look(index)["color"] for index in range(len(series))]
    bars = axes.barh(range(len(series)), densities, 0.6, color=colours)
    axes.set_yticks(range(len(series)), [_wrapped(name, 26, 2) for name in series])
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.margins(x=0.2)
    axes.invert_yaxis()
    axes.set_xlabel("Points per frame")


def _draw_confusion(run: Run, axes: "Axes") -> None:
    percents, names = 100 * run.confusion, [_wrapped(name, 18, 1) for name in run.classes]
    is_small = len(names) <= _MOST_ANNOTATED
    image = axes.imshow(percents, "Blues", vmin=0, vmax=100, interpolation="none")
    size = 7 if is_small else 4
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    axes.set(xlabel="Predicted, % of the label's clips", ylabel="Label")
    axes.spines[:].set_visible(True)
    if not is_small:
        axes.figure.colorbar(image, shrink=0.7)
    for row, column in np.argwhere(percents >= 0.5) if is_small else ():
        value = percents[row, column]
        colour = "white" if value > 55 else "black"
        axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour, fontsize=6)


def _draw_curves(lines: Lines, names: list[str], x: str, figure: str, axes: "Axes") -> None:
    for name, line in lines.items():
        look, places = _look(names.index(name)), [at for at, _ in line]
        estimates = [pool.estimate(figure) for _, pool in line]
        values = 100 * np.array([estimate.value for estimate in estimates])
        low, high = 100 * np.transpose([estimate.interval for estimate in estimates])
        axes.fill_between(places, low, high, color=look["color"], alpha=0.1, linewidth=0)
        axes.vlines(places, low, high, look["color"], linewidth=0.7, alpha=0.5)
        axes.plot(places, values, "-", gid=name, **look)
        short = [any(run.missed_density for run in pool.seeds) for _, pool in line]
        axes.plot(np.compress(short, places), values[short], linestyle="", mfc="white", **look)
    points = [point for line in lines.values() for point in line]
    steps = sorted({at for at, _ in points})
    if 0 < 8 * steps[0] <= steps[-1]:
        axes.set_xscale("log")
        if steps[-1] < 1000 * steps[0]:
            axes.xaxis.get_major_locator().set_params(subs=(1, 2, 5))  # type: ignore[call-arg]
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
    if x not in MEASURED and len(steps) <= 8:
        axes.set_xticks(steps, [f"{step:g}" for step in steps])
        axes.set_xticks([], minor=True)
    label = MEASURED.get(x) or legible(x)
    if any(run.missed_density for _, pool in points for run in pool.seeds):
        label += " (hollow: short of the density)"
    _finish(axes, label, figure_name(figure) or points[0][1].runs[0].metric)


def curve_plots(
    pools: Sequence[Pool], x: str = "", figure: str = "", rename: Callable[[str], str] = str
) -> list[Plot]:
    """For each dataset, the figure against `x`. A line looks the same on each."""
    x, found = curves(pools, x)
    datasets = {
        rename(dataset): {rename(name): line for name, line in lines.items()}
        for dataset, lines in found.items()
    }
    names = list(dict.fromkeys(name for lines in datasets.values() for name in lines))
    along = MEASURED.get(x, x).lower()
    return [
        Plot(
            f"curve {x} {dataset}",
            f"Against {along}, with 95% intervals and seeds pooled: {dataset}",
            dataset,
            partial(_draw_curves, lines, names, x, figure),
            2.4 + _legend_shape(lines)[1],
        )
        for dataset, lines in datasets.items()
    ]


def _by_dataset(
    runs: list[Run], name: str, title: str, draw: Callable[[Series, "Axes"], None]
) -> list[Plot]:
    plots = []
    for dataset, own in grouped(runs, lambda run: run.dataset).items():
        shared, series = _series(own)
        has_bars = draw is _draw_density
        height = 1 + 2 * _LINE * len(series) if has_bars else 2.4 + _legend_shape(series)[1]
        caption = ", ".join([f"{title}: {dataset}", *shared])
        plots.append(Plot(f"{name} {dataset}", caption, dataset, partial(draw, series), height))
    return plots


def size_plots(runs: list[Run]) -> list[Plot]:
    """A plot for each dataset on which some run tried several sizes."""
    swept = {run.dataset for run in runs if len(run.record["sizes"]) > 1}
    runs = [run for run in runs if run.dataset in swept]
    return _by_dataset(runs, "vocabulary", "Accuracy against vocabulary size", _draw_sizes)


def _sweep_plots(runs: list[Run]) -> list[Plot]:
    plots = []
    for key, pools in find_sweeps(runs):
        plots += curve_plots(pools, key)
        if key == swept_keys(pools)[0]:  # the one that lines follow on the other axes
            densities = {round(pool.runs[0].points_per_frame, 1) for pool in pools}
            measured = [x for x in MEASURED if x == "seconds" or len(densities) > 1]
            plots += [plot for x in measured for plot in curve_plots(pools, x)]
    return plots


def comparison_plots(runs: list[Run]) -> list[Plot]:
    return [
        *_sweep_plots(runs),
        *size_plots(runs),
        *_by_dataset(runs, "seconds", "Accuracy against seconds, 95% intervals", _draw_seconds),
        *_by_dataset(runs, "points", "Points per frame", _draw_density),
    ]


def confusion_plots(runs: list[Run]) -> list[Plot]:
    """A plot for each run. That of many classes fills two columns."""
    plots = []
    for dataset, own in grouped(runs, lambda run: run.dataset).items():
        for name, run in _series(own)[1].items():
            side = _COLUMN * (1 if len(run.classes) <= _MOST_ANNOTATED else 2)
            subject, draw = f"{name} on {dataset}", partial(_draw_confusion, run)
            plots.append(Plot(f"confusion {dataset} {name}", subject, subject, draw, side, side))
    return plots


def timeline_plots(run: Run) -> list[Plot]:
    """The truth above the prediction, for each recording."""
    if not isinstance(run, TimelineRun):
        return []
    plots, tests = [], {clip: test for test, clip in enumerate(run.record["tested"]["clips"])}
    for first in range(0, len(tests), _RECORDINGS):
        bars: dict[str, list[Event]] = {}
        for clip, test in list(tests.items())[first : first + _RECORDINGS]:
            bars |= {f"{clip}: {side}": run.events(test, side) for side in ("truth", "predicted")}
        width, height = picture_inches(len(bars) + 1, len(run.classes))
        draw = partial(draw_timelines, bars, labels=run.classes, together=2)
        plots.append(
            Plot(
                f"timelines {run.name}", "Truth above prediction", run.dataset, draw, height, width
            )
        )
    return plots
