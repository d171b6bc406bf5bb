"""Timelines and training on long recordings, by the clock on all cores."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.harness import Row, figure, joined_clips, resized
from benchmarks.processes import watched
from stbench.video import write_video

_BOUT, _FPS = 150, 30  # frames, and frames a second


def _repeated(minute: Path, path: Path, minutes: int) -> Path:
    """The same compressed minute, again and again."""
    with av.open(str(minute)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(given := source.streams.video[0])
        packets = [
            (bytes(p), p.pts or 0, p.dts or 0, p.is_keyframe) for p in source.demux(given) if p.size
        ]
        unit = given.time_base
        assert unit
        for shift in range(0, round(minutes * 60 / unit), round(60 / unit)):
            for content, pts, dts, is_keyframe in packets:
                packet = av.Packet(content)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_keyframe
                packet.time_base, packet.stream = unit, stream
                target.mux(packet)
    return path


def _row(work: str, length: str, *words: object, **settings: object) -> Row:
    seconds, together, largest = watched(*words, **settings)
    memory = {"All processes, GB": f"{together:.2f}", "The largest, GB": f"{largest:.2f}"}
    return {"Work": work, "Video": length, "Seconds": figure(seconds), **memory}


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder, frames = Path(name), joined_clips(data, "weizmann", 60 * _FPS, 640, 480)
        write_video(minute := folder / "minute.mp4", frames, _FPS)
        labels = list(islice(cycle("abcd"), len(frames) // _BOUT))

        def training(video: Path, minutes: int) -> list[object]:
            starts = np.arange(minutes * len(labels)) * _BOUT / _FPS
            lines = (f"{video},{a},{t},{t + _BOUT / _FPS}\n" for a, t in zip(cycle(labels), starts))
            (events := video.with_suffix(".csv")).write_text(
                "path,label,start,end\n" + "".join(lines)
            )
            return [
                "train",
                "-o",
                folder / "model",
                "dataset=recordings",
                f"dataset.manifest={events}",
            ]

        cache = {"STBENCH_CACHE": folder / "cache"}
        watched(*training(minute, 1), **cache)
        for minutes in (6, 60):
            words = ["timeline", folder / "model", _repeated(minute, folder / "new.mp4", minutes)]
            yield _row("`timeline`", f"{minutes} minutes", *words, **cache)
        finer = ["predict", *words[1:], "--window", "1.5s", "--step", "0.2s"]
        yield _row("`predict --window 1.5s --step 0.2s` after it", "60 minutes", *finer, **cache)
        yield _row(
            "`predict`",
            "10 minutes",
            "predict",
            folder / "model",
            _repeated(minute, folder / "new.mp4", 10),
            **cache,
        )
        # Training holds signatures, whose size does not depend on the frames'.
        write_video(minute, resized(frames[::3], 80, 64), _FPS / 3)
        yield _row(
            "`train`",
            "10 hours of 80x64",
            *training(_repeated(minute, folder / "long.mp4", 600), 600),
            **cache,
        )
