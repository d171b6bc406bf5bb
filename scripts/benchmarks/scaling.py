"""Time and memory of `stbench` commands as their input grows."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil

from benchmarks.harness import Row, clip_paths, joined_clips
from stbench.datasets.kth import ACTIONS
from stbench.video import open_video, write_video


def measured(*words: object) -> tuple[float, float]:
    """A command's seconds, and the most GB that it and its workers held together."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "stbench", *map(str, words)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = (process, *process.children(recursive=True))
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, peak / 1e9


def _growth(stage: str, unit: str, runs: dict[int, tuple[float, float]]) -> Row:
    (few, (short, low)), (many, (long, high)) = runs.items()
    note = f"{short:.0f} s and {low:.2f} GB, then {long:.0f} s and {high:.2f} GB"
    return Row(stage, f"{many:,} {unit}", f"{few:,} {unit}", unit, few / short, many / long, note)


def long_clips(data: Path, folder: Path) -> Iterator[Row]:
    """One minute and ten minutes of 640x480, through one worker."""
    frames = joined_clips(data, "ucf_sports", 500, 640, 480)
    for count in (1500, 15_000):
        codec = cv2.VideoWriter_fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(folder / f"{count}.mp4"), codec, 25, (640, 480), False)
        for frame in islice(cycle(frames), count):
            writer.write(frame)
        writer.release()
    for setting in ("detector=asym", "detector=harris scales=single"):
        runs = {
            count: measured("extract", folder / f"{count}.mp4", "-o", folder, *setting.split())
            for count in (1500, 15_000)
        }
        yield _growth(f"`extract {setting}`, 640x480", "frames", runs)


def many_clips(folder: Path) -> Iterator[Row]:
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
    runs = {}
    for count in (1332, 13_320):
        (folder / "clips.csv").write_text("path,label,group,split\n" + "".join(lines[:count]))
        on = ["dataset=folder", f"dataset.manifest={folder / 'clips.csv'}", "vocabulary=quick"]
        places = [f"cache_dir={folder / str(count)}", f"hydra.run.dir={folder / str(count)}"]
        runs[count] = measured("run", *on, *places)
    yield _growth("`run`, generated clips in 101 classes", "clips", runs)


def kth_sized(data: Path, folder: Path) -> None:
    """A whole Table 1 cell on 599 videos and 290,000 frames, made of copies of those at hand."""
    lengths = {path: len(open_video(path)) for path in clip_paths(data, "kth")}
    long, total = [path for path in lengths if lengths[path] >= 485], 0
    sources = cycle(lengths), cycle(long)
    for number, (person, action, scenario) in enumerate(
        product(range(1, 26), ACTIONS, range(1, 5))
    ):
        source = next(sources[total < 485 * number])
        copy = shutil.copyfile(source, folder / f"person{person:02}_{action}_d{scenario}.avi")
        with copy.open("ab") as file:
            file.write(bytes(number))  # so that no two copies share a cache entry
        total += lengths[source]
    on = ["dataset=kth", f"dataset.root={folder}", f"cache_dir={folder / 'cache'}"]
    seconds, memory = measured("run", *on, f"hydra.run.dir={folder / 'run'}")
    warm, _ = measured("run", *on, f"hydra.run.dir={folder / 'warm'}")
    print(
        f"\nA KTH-sized cell ({total:,} frames, asym, `vocabulary=paper`) takes {seconds:.0f} s "
        f"and {memory:.1f} GB; a warm rerun takes {warm:.1f} s."
    )


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from long_clips(data, Path(folder))
    with TemporaryDirectory() as folder:
        yield from many_clips(Path(folder))
    with TemporaryDirectory() as folder:
        kth_sized(data, Path(folder))
