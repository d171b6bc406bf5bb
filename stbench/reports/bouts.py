"""Bouts as subtitles, totals and pictures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stbench.core.bouts import NOTHING, UNKNOWN, Event
from stbench.core.files import write_text
from stbench.errors import StbenchError
from stbench.reports.drawing import canvas, legible, save
from stbench.reports.text import csv_text, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Timelines = Mapping[str, Sequence[Event]]
_GREYS = {NOTHING: "#eef0f3", UNKNOWN: "#9aa3b0"}
# Players read these as mark-up, and SubRip has no way to escape them.
_LOOK_ALIKES = str.maketrans("<>{}\\", "‹›()∖")


def subtitle_paths(videos: Sequence[str], folder: Path) -> dict[str, Path]:
    """Players find subtitles that have the video's name."""
    paths = {video: folder / f"{Path(video).stem}.srt" for video in videos}
    for path, count in Counter(paths.values()).items():
        if count > 1:
            raise StbenchError(f"{count} videos would share {path}; give them different names")
    return paths


def write_subtitles(path: Path, events: Sequence[Event]) -> None:
    def clock(seconds: float) -> str:
        minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", ",")

    cues = (
        f"{number}\n{clock(start)} --> {clock(end)}\n{printable(label).translate(_LOOK_ALIKES)}\n\n"
        for number, (start, end, label) in enumerate((e for e in events if e.label != NOTHING), 1)
    )
    write_text(path, "".join(cues))


def write_totals(path: Path, timelines: Timelines) -> None:
    rows: list[tuple[object, ...]] = [("path", "label", "count", "seconds")]
    for video, events in timelines.items():
        for label in sorted({event.label for event in events}):
            lengths = [end - start for start, end, own in events if own == label]
            rows.append((video, label, len(lengths), f"{sum(lengths):.3f}"))
    write_text(path, csv_text(rows))


def draw_timelines(
    timelines: Timelines, axes: "Axes", labels: Sequence[str] = (), together: int = 1
) -> None:
    """A bar for each, so many `together`. `labels` fixes the colours among several pictures."""
    from matplotlib import colormaps
    from matplotlib.patches import Patch

    shown = sorted({event.label for events in timelines.values() for event in events})
    named = [label for label in labels or shown if label not in _GREYS]
    palette = colormaps["tab10" if len(named) <= 10 else "tab20"]
    colours = {label: palette(number % palette.N) for number, label in enumerate(named)} | _GREYS
    rows = [n - 0.15 * (n % together) for n in range(len(timelines))]
    for row, events in zip(rows, timelines.values(), strict=True):
        spans = [(start, end - start) for start, end, _ in events]
        axes.broken_barh(spans, (row - 0.4, 0.8), facecolors=[colours[e.label] for e in events])
    names = [name.rpartition(": ")[2] if n % together else name for n, name in enumerate(timelines)]
    axes.set_yticks(rows, [legible("…" * (len(name) > 48) + name[-48:]) for name in names])
    axes.set(xlabel="Seconds", xmargin=0, ylim=(len(timelines) - 0.5, -0.5))
    handles = [Patch(color=colours[label]) for label in shown]
    axes.figure.legend(handles, list(map(legible, shown)), loc="outside lower center", ncols=6)


def picture_inches(bars: int, labels: int) -> tuple[float, float]:
    return 8, min(0.9 + 0.25 * bars + 0.2 * (labels // 6), 200)


def write_picture(path: Path, timelines: Timelines) -> None:
    labels = {event.label for events in timelines.values() for event in events}
    with canvas(*picture_inches(len(timelines), len(labels))) as figure:
        draw_timelines(timelines, figure.subplots())
        save(figure, path)
