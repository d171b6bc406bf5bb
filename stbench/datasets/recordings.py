"""Long recordings, and a table of the events in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from stbench.core.bouts import NOTHING, UNKNOWN, Event
from stbench.core.checks import check_choice, check_flag
from stbench.core.wording import counted, some, suggestion
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.folder import absolute
from stbench.datasets.grouping import Grouping
from stbench.datasets.listed import OVERSHOOT, locate
from stbench.datasets.manifest import Manifest, Row, read_manifest
from stbench.errors import StbenchError
from stbench.video import open_reader
from stbench.video.reader import Seconds
from stbench.video.reading import USUAL_FPS

_SLACK = 0.05  # seconds; events that share a frame, or a rounded time, do not overlap


def recordings(
    root: str,
    manifest: str | None,
    gaps: str,
    labels: Sequence[str] | None,
    frame_rate: float | None,
    folds: int,
    seed: int,
    allow_partial: bool,
    grouping: str,
    columns: Mapping[str, str | None],
    unit: str | None,
    sheet: str | None,
) -> Dataset:
    """`frame_rate` is that of folders of frames, which have none of their own."""
    check_choice("dataset.gaps", gaps, (NOTHING, "ignore"))
    check_flag("dataset.allow_partial", allow_partial)
    if manifest is None:
        raise StbenchError(
            "dataset=recordings needs dataset.manifest: a table of path, label, start and end. To "
            "try it without one, use dataset=synthetic_recordings"
        )
    listed = read_manifest(absolute(manifest), columns, unit, sheet)
    if labels is not None:
        _pick(listed, [str(label) for label in (labels if isinstance(labels, list) else [labels])])
    located, missing = locate(listed, absolute(root), allow_partial)
    by_video = defaultdict(list)
    for row, path in located:
        by_video[path.resolve()].append(row)
    clips, rows, names = list[Clip](), [], set()
    for path, own in by_video.items():
        if events := _events(listed, path, own, gaps, frame_rate or USUAL_FPS):
            names.add(name := str(path) if own[0].path in names else own[0].path)
            classes = tuple(sorted({event.label for event in events}))
            clips.append(Clip(name, path, classes, "", events=events))
            rows.append(replace(own[0], path=name, span=Seconds(0, events[-1].end)))
    if len({label for clip in clips for label in clip.labels}) < 2:
        raise StbenchError(f"{listed.path} needs two labels or more, of which one may be {NOTHING}")
    dataset = Dataset(
        "recordings",
        "",
        tuple(clips),
        (),
        partial=bool(missing),
        notes=tuple(listed.notes),
        folder_name=f"{listed.path.parent.name}/{listed.path.name}",
        missing=tuple(missing),
    )
    dataset = Grouping(grouping, folds, seed)(dataset, rows, listed.path)
    return replace(dataset, protocol=dataset.protocol.replace("one clip", "one recording"))


def _pick(manifest: Manifest, labels: list[str]) -> None:
    known = sorted({row.label for row in manifest.rows} | {NOTHING})
    for label in (label for label in labels if label.casefold() not in map(str.casefold, known)):
        hint = suggestion(label, known)
        raise StbenchError(f"{manifest.path} has no label {label}; it has {some(known, 20)}.{hint}")
    wanted, videos = {*map(str.casefold, labels), UNKNOWN}, {row.path for row in manifest.rows}
    manifest.rows = [row for row in manifest.rows if row.label.casefold() in wanted]
    if others := videos - {row.path for row in manifest.rows}:
        manifest.notes.append(
            f"Left out {counted(len(others), 'recording')} with none of dataset.labels."
        )


def _events(
    manifest: Manifest, path: Path, rows: list[Row], gaps: str, usual_rate: float
) -> tuple[Event, ...]:
    """In order, with those of one label that touch or overlap joined."""
    reader = open_reader(path)
    duration, rate = reader.duration(usual_rate), reader.rate or usual_rate
    timed = []
    for row in rows:
        if (row.group, row.side, row.fold) != (rows[0].group, rows[0].side, rows[0].fold):
            cause = f"{row.path} has two groups, splits or folds; a recording must stay whole"
            raise manifest.error(f"{rows[0].line} and {row.line}", cause)
        unit = 1 if isinstance(row.span, Seconds | None) else 1 / rate
        start, end = (time * unit for time in row.span or (0, duration))
        if start >= duration or end > duration + OVERSHOOT:
            cause = f"it ends at {end:g} s, past the end of {row.path} at {duration:.2f} s"
            raise manifest.error(row.line, cause)
        label = row.label.casefold() if row.label.casefold() in (NOTHING, UNKNOWN) else row.label
        timed.append((Event(start, min(end, duration), label), row.line))
    events, latest = [Event(0, 0, UNKNOWN)], ""
    for event, line in [*sorted(timed), (Event(duration, duration, UNKNOWN), "")]:
        last = events[-1]
        if event.label != last.label and event.start < last.end - max(_SLACK, 1 / rate):
            raise manifest.error(
                f"{latest} and {line}",
                f"{last.label} and {event.label} overlap at {event.start:g} s of {rows[0].path}. A "
                "moment has one label: correct the times, or pick labels that exclude each other "
                "with dataset.labels=[a,b]",
            )
        if event.start > last.end + 0.5 / rate:
            events.append(Event(last.end, event.start, NOTHING if gaps == NOTHING else UNKNOWN))
        if event.end > last.end:
            events.append(event._replace(start=events[-1].end))
            latest = line
    joined = [(label, list(own)) for label, own in groupby(events, lambda event: event.label)]
    return tuple(
        Event(own[0].start, own[-1].end, label) for label, own in joined if label != UNKNOWN
    )
