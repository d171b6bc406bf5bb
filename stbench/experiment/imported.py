"""The stage that takes another program's features in place of a detector and descriptor."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from stbench.core.parts import Matrix
from stbench.core.points import Points
from stbench.datasets.clips import Clip
from stbench.errors import StbenchError
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.experiment.extraction import Extracted
from stbench.experiment.stored_features import FeatureWriter
from stbench.pipeline.positions import in_frame
from stbench.video import open_video


class StoredFeatures(Protocol):
    """One video's. It is a dataclass, and so gives its own cache key."""

    def read(self) -> tuple[Points, Matrix]: ...


FeatureFinder = Callable[[Sequence[Clip], Mapping[Path, str]], Sequence[StoredFeatures]]
"""From clips, and their files' digests, to each clip's features."""


def import_features(
    clips: Sequence[Clip],
    identities: Sequence[str],
    stored: Sequence[StoredFeatures],
    cache: Cache,
    workers: Workers,
) -> list[Extracted]:
    entries, tasks = [], {}
    for clip, identity, own in zip(clips, identities, stored, strict=True):
        entries.append(
            entry := cache.entry("features", make_key(code_version(__name__), identity, own))
        )
        if not cache.has(entry):
            tasks[entry] = Task(f"the features of {clip.name}", partial(_import, clip, own, entry))
    workers.run("import", list(tasks.values()))
    sizes = {entry.header()["size"]: clip.name for entry, clip in zip(entries, clips, strict=True)}
    if len(sizes.keys() - {None}) > 1:
        found = " and ".join(f"{size} for {name}" for size, name in sizes.items() if size)
        raise StbenchError(f"the descriptors of features= differ in length: {found}")
    return [Extracted.read([entry]) for entry in entries]


def _import(clip: Clip, stored: StoredFeatures, out: Entry) -> None:
    points, vectors = stored.read()
    video = open_video(clip.path, span=clip.span)
    if clip.span:
        points["t"] -= video.numbers[0]
        inside = (points["t"] >= 0) & (points["t"] < video.source_shape[0])
        points, vectors = points[inside], vectors[inside]
    positions = in_frame(points, video.shape).clip(0, np.nextafter(np.float32(1), 0))
    with out.writing() as archive:
        writer = FeatureWriter(archive)
        if len(vectors):
            writer.add((positions, vectors))
        writer.finish(video, None, {})
