"""Decoding a whole dataset to find what would spoil a run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from xxhash import xxh3_128

from stbench.datasets.clips import Clip, Dataset
from stbench.errors import StbenchError
from stbench.execution.workers import Parallelism, Task, Workers
from stbench.video import open_video

SHORT = 15  # frames; the widest temporal filters span more than this
_BYTES_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class Audit:
    """Each list has a line of text for each finding."""

    clips: int
    frames: int
    missing: list[str]
    damaged: list[str]
    short: list[str]
    duplicates: list[str]


class _Decoded(NamedTuple):
    frames: int
    digest: bytes
    damage: str


def audit(dataset: Dataset, parallelism: Parallelism) -> Audit:
    clips = {index: clip for index, clip in enumerate(dataset.clips) if not clip.flipped}
    with Workers(parallelism) as workers:
        results = workers.run("decode", [Task(c.name, partial(_decode, c)) for c in clips.values()])
    frames, damaged, short, copies = 0, [], [], defaultdict(list)
    for (index, clip), decoded in zip(clips.items(), results, strict=True):
        frames += decoded.frames
        if decoded.damage:
            damaged.append(f"{clip.name}: {decoded.damage}")
        if 0 < decoded.frames < SHORT:
            short.append(f"{clip.name}: {decoded.frames} of {SHORT} frames")
        if decoded.frames:
            copies[decoded.digest].append(index)
    duplicates = list(_leaks(dataset, [same for same in copies.values() if len(same) > 1]))
    return Audit(len(clips), frames, list(dataset.missing), damaged, short, duplicates)


def _decode(clip: Clip) -> _Decoded:
    try:
        video = open_video(clip.path, span=clip.span)
        digest = xxh3_128(repr(video.shape).encode())
        step = max(_BYTES_AT_ONCE // (video.shape[1] * video.shape[2]), 1)
        for start in range(0, len(video), step):
            digest.update(video[start : start + step].data)
    except StbenchError as error:
        return _Decoded(0, b"", str(error))
    damage = f"frames are spoilt or lost; {len(video)} decode" if video.decoded_in_part else ""
    return _Decoded(len(video), digest.digest(), damage)


def _leaks(dataset: Dataset, copies: list[list[int]]) -> Iterator[str]:
    """The sets of identical clips of which some fold tests one and learns from another."""
    fold_of = {index: fold for fold in dataset.folds for index in fold.test}
    for same in copies:
        folds = (fold_of[index] for index in same if index in fold_of)
        if any(not set(same).isdisjoint(dataset.training(fold).tolist()) for fold in folds):
            yield " = ".join(dataset.clips[index].name for index in same)
