"""The memory of `stbench` commands as their input grows."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.harness import Row, joined_clips
from benchmarks.processes import watched
from stbench.video import write_video


def _row(name: str, work: str, *words: object) -> Row:
    _, peak, _ = watched(*words, "n_jobs=1")
    return {"Command": f"`{name}`", "Input": work, "Peak, GB": f"{peak:.2f}"}


def _extractions(data: Path, folder: Path) -> Iterator[Row]:
    for width, height, count, settings in (
        (640, 480, 1500, ("detector=asym", "detector=harris scales=single")),
        (640, 480, 15_000, ("detector=asym", "detector=harris scales=single")),
        (7680, 4320, 24, ("method=sgsh",)),
    ):
        path, codec = folder / f"{count}.mp4", cv2.VideoWriter_fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(path), codec, 25, (width, height), False)
        frames = joined_clips(data, "ucf_sports", min(count, 500), 640, 480)
        for frame in islice(cycle(frames), count):
            writer.write(cv2.resize(frame, (width, height)))
        writer.release()
        for setting in settings:
            work = f"{width}x{height}, {count:,} frames"
            yield _row(f"extract {setting}", work, "extract", path, "-o", folder, *setting.split())


def _many_clips(folder: Path) -> Iterator[Row]:
    """As many tiny clips and classes as UCF101 has, with its share of test clips."""
    rng, lines = np.random.default_rng(0), []
    t, y, x = np.indices((16, 32, 32))
    paths = rng.uniform(-1, 1, (101, 4)) * (8, 8, 1, 1)  # a class is a blob's swing and tempo
    for number in range(13_320):
        label, group = number % 101, number // 101 % 25
        down, across, *tempo = paths[label] * rng.normal(1, 0.1, 4)
        rows, columns = y - 16 - down * np.sin(tempo[0] * t), x - 16 - across * np.cos(tempo[1] * t)
        blob = 40 + 160 * np.exp(-(rows**2 + columns**2) / 18) + rng.normal(0, 2, t.shape)
        write_video(folder / f"{number}.avi", blob.astype(np.uint8))
        lines.append(f"{number}.avi,{label},{group},{'test' if group % 7 < 2 else 'train'}\n")
    for count in (1332, 13_320):
        (folder / "clips.csv").write_text("path,label,group,split\n" + "".join(lines[:count]))
        on = ["dataset=folder", f"dataset.manifest={folder / 'clips.csv'}", "vocabulary=quick"]
        places = [f"cache_dir={folder / str(count)}", f"hydra.run.dir={folder / str(count)}"]
        yield _row("run", f"{count:,} generated clips in 101 classes", "run", *on, *places)


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from _extractions(data, Path(folder))
        yield from _many_clips(Path(folder))
