"""A dataset generated from a seed, so that a first run needs no download."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from stbench.core.bouts import NOTHING, Event
from stbench.core.checks import check_integer
from stbench.core.files import write_text
from stbench.datasets import puppets
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.protocols import leave_one_group_out, split
from stbench.errors import StbenchError
from stbench.video import write_video
from stbench.video.reading import USUAL_FPS

_NOTE = "The clips are synthetic: the figures say nothing about real video."
_RECORDED = ("boxing", "handclapping", "handwaving", "walking", NOTHING)


def synthetic(
    cache_dir: str, seed: int, subjects: int, takes: int, frames: int, size: Sequence[int]
) -> Dataset:
    """Each subject does each action `takes` times. The last two fifths of the subjects test."""
    check_integer("dataset.takes", takes, 1, 100)
    check_integer("dataset.frames", frames, 2, 10_000)
    folder = _folder(cache_dir, seed, subjects, size, takes, frames)
    shape = frames, size[0], size[1]

    def film(person: int, act: int, take: int) -> Clip:
        action, group = puppets.ACTIONS[act], f"subject{person + 1:02}"
        path = folder / f"{group}_{action}_{take + 1}.avi"
        if not _is_intact(path):
            subject = puppets.Subject.drawn(np.random.default_rng([seed, person]))
            random = np.random.default_rng([seed, person, act, take + 1])
            _write(path, puppets.film(action, subject, shape, random))
        return Clip(path.stem, path, (action,), group)

    people, acts, numbers = zip(*np.ndindex(subjects, len(puppets.ACTIONS), takes), strict=True)
    with _claimed(folder), ThreadPoolExecutor(2) as threads:  # one draws while the other encodes
        clips = list(threads.map(film, people, acts, numbers))
    first_tested = subjects - round(0.4 * subjects)
    tested = [person >= first_tested for person in people]
    protocol = f"train on {first_tested} subjects, test on {subjects - first_tested}"
    return Dataset(
        "synthetic", protocol, tuple(clips), split(tested), synthetic=True, notes=(_NOTE,)
    )


def synthetic_recordings(
    cache_dir: str, seed: int, subjects: int, seconds: int, size: Sequence[int]
) -> Dataset:
    """A recording of each subject, who changes action every 2 to 5 seconds."""
    check_integer("dataset.seconds", seconds, 10, 86_400)
    folder, clips = _folder(cache_dir, seed, subjects, size, seconds), []
    with _claimed(folder):
        for person in range(subjects):
            random = np.random.default_rng([seed, person])
            subject, script = puppets.Subject.drawn(random), list[tuple[str, int]]()
            while sum(frames for _, frames in script) < seconds * USUAL_FPS:
                last = [action for action, _ in script[-1:]]
                actions = [a for a in random.permutation(_RECORDED).tolist() if a not in last]
                script += [(action, int(random.integers(50, 125))) for action in actions]
            path = folder / f"subject{person + 1:02}_recording_1.avi"
            if not _is_intact(path):
                _write(path, puppets.record(script, subject, size, random))
            times = np.cumsum([0, *(frames for _, frames in script)]) / USUAL_FPS
            events = tuple(map(Event, times.tolist(), times[1:].tolist(), (a for a, _ in script)))
            clips.append(Clip(path.name, path, _RECORDED, path.name[:9], events=events))
        rows = [
            f"{c.name},{label},{start:g},{end:g}\n" for c in clips for start, end, label in c.events
        ]
        write_text(folder / "events.csv", "".join(["path,label,start,end\n", *rows]))
    notes = _NOTE, f"The recordings and their events.csv are in {folder}."
    folds = leave_one_group_out(clips)
    return Dataset(
        "synthetic_recordings",
        "leave one subject out",
        tuple(clips),
        folds,
        synthetic=True,
        notes=notes,
    )


def _folder(cache_dir: str, seed: int, subjects: int, size: Sequence[int], *more: int) -> Path:
    check_integer("seed", seed, 0)
    check_integer("dataset.subjects", subjects, 2, 10_000)
    if not isinstance(size, Sequence) or len(size) != 2:
        raise StbenchError(f"dataset.size must be [height,width], not {size!r}")
    for side in size:
        check_integer("each of dataset.size", side, 16, 2048)
    code = Path(__file__).read_bytes() + Path(puppets.__file__).read_bytes()
    key = xxh3_64_hexdigest(code + repr((seed, subjects, *size, *more)).encode())
    return Path(cache_dir).expanduser().absolute() / "synthetic" / key


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            yield
    except OSError as error:
        raise StbenchError(
            f"cannot write the synthetic clips to {folder}: {error.strerror}; set cache_dir"
        ) from error


def _write(path: Path, frames: Iterable[NDArray[np.uint8]]) -> None:
    write_video(path, frames, USUAL_FPS)
    write_text(path.with_suffix(".xxh3"), xxh3_64_hexdigest(path.read_bytes()))


def _is_intact(path: Path) -> bool:
    try:
        digest = xxh3_64_hexdigest(path.read_bytes())
        return path.with_suffix(".xxh3").read_bytes() == digest.encode()
    except FileNotFoundError:
        return False
