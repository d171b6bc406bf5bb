"""A dataset generated from a seed, so that a first run needs no download."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from stbench.core.checks import check_integer
from stbench.core.files import write_text
from stbench.datasets import puppets
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.protocols import split
from stbench.errors import StbenchError
from stbench.video import write_video


def synthetic(
    cache_dir: str, seed: int, subjects: int, takes: int, frames: int, size: Sequence[int]
) -> Dataset:
    """Each subject does each action `takes` times. The last two fifths of the subjects test."""
    check_integer("seed", seed, 0)
    check_integer("dataset.subjects", subjects, 2, 10_000)
    check_integer("dataset.takes", takes, 1, 100)
    check_integer("dataset.frames", frames, 2, 10_000)
    if not isinstance(size, Sequence) or len(size) != 2:
        raise StbenchError(f"dataset.size must be [height,width], not {size!r}")
    for side in size:
        check_integer("each of dataset.size", side, 16, 2048)
    shape = frames, size[0], size[1]
    code = Path(__file__).read_bytes() + Path(puppets.__file__).read_bytes()
    key = xxh3_64_hexdigest(code + repr((seed, subjects, takes, shape)).encode())
    folder = Path(cache_dir).expanduser() / "synthetic" / key

    clips, tested = [], []
    first_tested = subjects - round(0.4 * subjects)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            for person, act, take in np.ndindex(subjects, len(puppets.ACTIONS), takes):
                action, group = puppets.ACTIONS[act], f"subject{person + 1:02}"
                path = folder / f"{group}_{action}_{take + 1}.avi"
                if not _is_intact(path):
                    subject = puppets.Subject.drawn(np.random.default_rng([seed, person]))
                    random = np.random.default_rng([seed, person, act, take + 1])
                    write_video(path, puppets.film(action, subject, shape, random))
                    write_text(path.with_suffix(".xxh3"), xxh3_64_hexdigest(path.read_bytes()))
                clips.append(Clip(path.stem, path, (action,), group))
                tested.append(person >= first_tested)
    except OSError as error:
        raise StbenchError(
            f"cannot write the synthetic clips to {folder}: {error.strerror}; set cache_dir"
        ) from error
    protocol = f"train on {first_tested} subjects, test on {subjects - first_tested}"
    note = "The clips are synthetic: the figures say nothing about real video."
    return Dataset(
        "synthetic", protocol, tuple(clips), split(tested), synthetic=True, notes=(note,)
    )


def _is_intact(path: Path) -> bool:
    try:
        digest = xxh3_64_hexdigest(path.read_bytes())
        return path.with_suffix(".xxh3").read_bytes() == digest.encode()
    except FileNotFoundError:
        return False
