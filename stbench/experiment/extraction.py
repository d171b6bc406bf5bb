"""The stage from clips to cached features."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from stbench.core.archive import Archive
from stbench.core.footage import Footage
from stbench.core.points import Points
from stbench.core.stages import Descriptor, Detector, Features
from stbench.datasets.clips import Clip
from stbench.experiment.cache import Cache, Entry
from stbench.experiment.features import footage_features
from stbench.experiment.keys import code_version, content_digest, make_key
from stbench.experiment.method import Method
from stbench.experiment.workers import Task, Workers
from stbench.guidance.guide import Guide
from stbench.video import Resampling, Video, check_readable, open_video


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

    @classmethod
    def read(cls, entries: Sequence[Entry]) -> "Extracted":
        headers = {entry: entry.header() for entry in entries}
        work = {key: item for header in headers.values() for key, item in header["work"].items()}
        seconds: Counter[str] = Counter()
        for stage, spent in work.values():
            seconds[stage] += spent
        counts = tuple(headers[entry]["count"] for entry in entries)
        return cls(tuple(entries), counts, seconds=dict(seconds), **headers[entries[0]]["clip"])


class FeatureWriter:
    """Fills an entry part by part."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._parts, self._count, self._size = archive, 0, 0, None

    def add(self, features: Features) -> None:
        positions, vectors = features
        self._archive.add({"positions": positions, "vectors": vectors}, f"{self._parts}/")
        self._parts, self._count = self._parts + 1, self._count + len(vectors)
        self._size = vectors.shape[1]

    def finish(self, video: Video, guide: Guide | None, work: dict[str, tuple[str, float]]) -> None:
        """`work` has a key for each step behind the entry, so that shared steps count once."""
        clip = {
            "frames": len(video),
            "frames_kept": int(guide.kept.sum()) if guide else len(video),
            "decoded_in_part": bool(video.decoded_in_part),
            "without_kept_frame": bool(guide and guide.fell_back),
        }
        counts = {"parts": self._parts, "count": self._count, "size": self._size}
        self._archive.add_header(counts | {"clip": clip, "work": work})


def stored_features(entry: Entry) -> Iterator[Features]:
    with entry.reading() as archive:
        for part in range(archive.header()["parts"]):
            yield archive.array(f"{part}/positions"), archive.array(f"{part}/vectors")


def clip_identities(clips: Sequence[Clip]) -> list[str]:
    """A key for each clip's pixels as they are on disk, whatever its name and labels."""
    paths = list(dict.fromkeys(clip.path for clip in clips))
    digests = dict(zip(paths, _in_threads(content_digest, paths), strict=True))
    return [make_key(digests[clip.path], clip.frames) for clip in clips]


def _in_threads(function: Any, *columns: Any) -> list[Any]:
    threads = ThreadPoolExecutor(4)
    try:
        return list(threads.map(function, *columns))
    finally:
        threads.shutdown(cancel_futures=True)


def _start(clip: Clip) -> int:
    return clip.frames[0] if clip.frames else 0


@dataclass(frozen=True)
class _Job:
    """What is left to do for one clip."""

    clip: Clip
    resampling: Resampling
    guidance: Any
    guide: Entry
    wanted: dict[Entry, tuple[Entry, Detector, Descriptor]]  # features: (points, how, how)
    cache: Cache


def extract_features(
    clips: Sequence[Clip],
    identities: Sequence[str],
    resampling: Resampling,
    method: Method,
    cache: Cache,
    workers: Workers,
) -> list[Extracted]:
    code = code_version("video", "experiment/extraction", "experiment/features")
    pixels_key = make_key(code, resampling, method.guidance)
    part_keys = [(make_key(c.detector), make_key(c.descriptor)) for c in method.channels]
    entries, jobs = [], {}
    for clip, identity in zip(clips, identities, strict=True):
        guide = cache.entry("guidance", make_key(identity, clip.flipped, pixels_key))
        plan = []
        for channel, (detector_key, descriptor_key) in zip(method.channels, part_keys, strict=True):
            points = cache.entry("points", make_key(guide.key, detector_key))
            features = cache.entry("features", make_key(points.key, descriptor_key))
            plan.append((features, (points, channel.detector, channel.descriptor)))
        entries.append([features for features, _ in plan])
        if wanted := {features: how for features, how in plan if not cache.has(features)}:
            jobs[guide] = _Job(clip, resampling, method.guidance, guide, wanted, cache)
    last_starts = {
        clip.path: clip.frames for clip in sorted((j.clip for j in jobs.values()), key=_start)
    }
    _in_threads(check_readable, last_starts.keys(), last_starts.values())
    workers.run("features", [Task(str(j.clip.path), partial(_extract, j)) for j in jobs.values()])
    return [Extracted.read(clip_entries) for clip_entries in entries]


def _extract(job: _Job) -> None:
    clip, started = job.clip, time.thread_time()
    decode = partial(open_video, clip.path, job.resampling, clip.frames, clip.flipped)
    video = decode()
    work = {"decode": ("decode", time.thread_time() - started)}
    footage, guide = Footage(video), None
    if job.guidance is not None:
        if not job.cache.has(job.guide):
            started = time.thread_time()
            arrays = job.guidance(decode(colour=True)).to_arrays()
            job.guide.write(arrays, seconds=time.thread_time() - started)
        guide = Guide.from_arrays(job.guide.arrays())
        work["guidance"] = ("guidance", job.guide.header()["seconds"])
        footage = Footage(video, guide.masks, guide.kept)
    detectors = {points: detector for points, detector, _ in job.wanted.values()}
    found = {entry: _detect(footage, d, entry, job.cache) for entry, d in detectors.items()}
    requests = [(found[points][0], descriptor) for points, _, descriptor in job.wanted.values()]
    with ExitStack() as stack:
        writers = [FeatureWriter(stack.enter_context(entry.writing())) for entry in job.wanted]
        seconds, started = [0.0] * len(writers), time.thread_time()
        for index, features in footage_features(footage, requests):
            writers[index].add(features)
            seconds[index] += time.thread_time() - started
            started = time.thread_time()
        for writer, spent, (entry, how) in zip(writers, seconds, job.wanted.items(), strict=True):
            own = {how[0].key: ("detect", found[how[0]][1]), entry.key: ("describe", spent)}
            writer.finish(video, guide, work | own)


def _detect(
    footage: Footage, detector: Detector, entry: Entry, cache: Cache
) -> tuple[Points, float]:
    """The points, and the seconds that finding them took."""
    if cache.has(entry):
        return entry.arrays()["points"], entry.header()["seconds"]
    started = time.thread_time()
    points = detector(footage)
    seconds = time.thread_time() - started
    entry.write({"points": points}, seconds=seconds)
    return points, seconds
