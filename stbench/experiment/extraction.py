"""The stage from clips to cached features."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
import zstandard

from stbench.core.archive import Archive
from stbench.core.parts import Arrays, Detector, Features
from stbench.datasets.clips import Clip
from stbench.detectors.scale_space import companions
from stbench.execution.cache import Cache, Entry, Room
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.guidance.guide import Guide
from stbench.pipeline.encoding import Batches
from stbench.pipeline.features import Extraction
from stbench.pipeline.method import Method
from stbench.pipeline.stillness import moving_frames
from stbench.video import Resampling, Video, opener

_BATCH_VECTORS = 30_000
_MOST_BATCHES = 32
_CLIP_COST = 100  # in vectors, so that clips with few or no points also fill a batch


@dataclass(frozen=True)
class Extracted:
    """A clip's features, with an item a channel in each tuple."""

    entries: tuple[Entry, ...]
    counts: tuple[int, ...]
    frames: int
    frames_kept: int
    decoded_in_part: bool
    without_kept_frame: bool
    seconds: dict[str, float]
    plan: "_Plan | None"  # for computing them again, if the cache has no room for them

    @classmethod
    def read(cls, entries: Sequence[Entry], plan: "_Plan | None" = None) -> "Extracted":
        headers = {entry: entry.header() for entry in entries}
        work = {key: item for header in headers.values() for key, item in header["work"].items()}
        seconds: Counter[str] = Counter()
        for stage, spent in work.values():
            seconds[stage] += spent
        counts = tuple(headers[entry]["count"] for entry in entries)
        return cls(
            tuple(entries), counts, seconds=dict(seconds), plan=plan, **headers[entries[0]]["clip"]
        )

    def watched(self) -> Arrays:
        assert self.plan and self.plan.watched
        return self.plan.watched.arrays()

    def batches(self, channels: Sequence[int]) -> Batches:
        """The features of some channels, numbered by their place in `channels`."""
        if self.plan and not all(self.entries[channel].path.exists() for channel in channels):
            yield from _CachedExtraction(self.plan).features(
                [self.plan.method.channels[c] for c in channels]
            )
            return
        for index, channel in enumerate(channels):
            with self.entries[channel].reading() as archive:
                for n in range(archive.header()["parts"]):
                    positions, vectors = (
                        archive.array(f"{n}/positions"),
                        archive.array(f"{n}/vectors"),
                    )
                    if vectors.ndim == 1:
                        unpacked = bytearray(zstandard.decompress(vectors.data))
                        vectors = np.frombuffer(unpacked, np.uint8).reshape(len(positions), -1)
                    yield index, (positions, vectors)


def batched(clips: Sequence[Extracted]) -> Iterator[tuple[slice, int]]:
    """Runs of clips that are worth a task, with their cost."""
    costs = [clip.counts[0] + _CLIP_COST for clip in clips]
    start, cost, enough = 0, 0, max(_BATCH_VECTORS, sum(costs) // _MOST_BATCHES)
    for stop, own in enumerate(costs, 1):
        if (cost := cost + own) >= enough or stop == len(clips):
            yield slice(start, stop), cost
            start, cost = stop, 0


class FeatureWriter:
    """Fills an entry batch by batch."""

    def __init__(self, archive: Archive, compressed: bool = False) -> None:
        self._compressed = compressed
        self._archive, self._parts, self._count, self._size = archive, 0, 0, None

    def add(self, features: Features) -> None:
        positions, vectors = features
        self._count, self._size = self._count + len(vectors), vectors.shape[1]
        if self._compressed:
            vectors = np.frombuffer(zstandard.compress(vectors.data, 1), np.uint8)
        self._archive.add({"positions": positions, "vectors": vectors}, f"{self._parts}/")
        self._parts += 1

    def finish(self, video: Video, guide: Guide | None, work: dict[str, tuple[str, float]]) -> None:
        """`work` has a key for each step behind the entry, so that shared steps count once."""
        clip = {
            "frames": len(video),
            "frames_kept": int(guide.kept.sum()) * (not guide.fell_back) if guide else len(video),
            "decoded_in_part": bool(video.decoded_in_part),
            "without_kept_frame": bool(guide and guide.fell_back),
        }
        counts = {"parts": self._parts, "count": self._count, "size": self._size}
        self._archive.add_header(counts | {"clip": clip, "work": work})


@dataclass(frozen=True)
class _Plan:
    """How a clip's features are made, and where each step is kept."""

    clip: Clip
    resampling: Resampling
    method: Method
    upcoming: Sequence[Detector]
    cache: Cache
    steps: dict[Hashable, Entry]  # by detector; None is the guidance
    features: list[Entry]  # by channel
    watched: Entry | None  # each frame's number in the source, and whether anything moves in it

    @property
    def outputs(self) -> list[Entry]:
        return [*self.features, *filter(None, [self.watched])]


class _CachedExtraction(Extraction[Video]):
    def __init__(self, plan: _Plan) -> None:
        clip, self._plan = plan.clip, plan
        open_frames = opener(clip.path, plan.resampling, clip.span, clip.flipped)
        super().__init__(open_frames, plan.method.guidance)

    def recall(self, stage: str, part: Hashable) -> Arrays | None:
        if not super().recall(stage, part) and self._plan.cache.has(
            entry := self._plan.steps[part]
        ):
            self.seconds[stage, part] = entry.header()["seconds"]
            super().keep(stage, part, entry.arrays())
        return super().recall(stage, part)

    def keep(self, stage: str, part: Hashable, arrays: Arrays) -> None:
        super().keep(stage, part, arrays)
        self._plan.steps[part].write(arrays, seconds=self.seconds[stage, part])


def extract_features(
    clips: Sequence[Clip],
    identities: Sequence[str],
    resampling: Resampling,
    method: Method,
    cache: Cache,
    workers: Workers,
    watching: bool = False,
    upcoming: Sequence[Detector] = (),
) -> Iterator[Extracted]:
    """In order, as they are ready. With `watching`, `Extracted.watched` can be read too.

    The points of `upcoming` detectors are cached as well, where that costs little.
    """
    upcoming = [own for c in method.channels for own in companions(c.detector, upcoming)]
    detectors = {d: make_key(d) for d in (*(c.detector for c in method.channels), *upcoming)}
    pixels_key = make_key(code_version(__name__), resampling, method.guidance)
    descriptors = [make_key(c.descriptor, c.positions) for c in method.channels]
    plans = []
    for clip, identity in zip(clips, identities, strict=True):
        guide = cache.entry("guidance", make_key(identity, clip.flipped, pixels_key))
        steps: dict[Hashable, Entry] = {None: guide}
        steps |= {d: cache.entry("points", make_key(guide.key, k)) for d, k in detectors.items()}
        features = [
            cache.entry("features", make_key(steps[channel.detector].key, key))
            for channel, key in zip(method.channels, descriptors, strict=True)
        ]
        watched = cache.entry("points", make_key(guide.key, "frames")) if watching else None
        plans.append(_Plan(clip, resampling, method, upcoming, cache, steps, features, watched))
    left = {p.steps[None]: p for p in reversed(plans) if not all(map(cache.has, p.outputs))}
    tasks = [
        Task(str(p.clip.path), partial(_extract, p)) for p in plans if left.get(p.steps[None]) is p
    ]
    finished, room, found = workers.in_order("features", tasks), Room(cache), {}
    if tasks:
        room.measure()
    for plan in plans:
        is_new = left.get(key := plan.steps[None]) is plan
        if is_new:
            next(finished)
        if key not in found:  # clips may be copies of each other
            found[key] = Extracted.read(plan.features, plan)
        yield found[key]
        if is_new:
            room.keep_or_drop(plan.features)
    next(finished, None)


def _extract(plan: _Plan) -> None:
    extraction = _CachedExtraction(plan)
    pairs = zip(plan.features, plan.method.channels, strict=True)
    wanted = {entry: channel for entry, channel in pairs if not plan.cache.has(entry)}
    with ExitStack() as stack:
        writers = [
            FeatureWriter(stack.enter_context(entry.writing()), channel.descriptor.compressed)
            for entry, channel in wanted.items()
        ]
        for index, features in extraction.features(list(wanted.values()), plan.upcoming):
            writers[index].add(features)
        for writer, (entry, channel) in zip(writers, wanted.items(), strict=True):
            steps = {
                "decode": ("decode", None),
                "guidance": ("guidance", None),
                plan.steps[channel.detector].key: ("detect", channel.detector),
                entry.key: ("describe", channel.descriptor),
            }
            work = {key: (step[0], extraction.seconds[step]) for key, step in steps.items()}
            writer.finish(extraction.video, extraction.guide, work)
    if plan.watched:
        video = extraction.video
        plan.watched.write({"numbers": video.numbers, "moving": moving_frames(video)})
