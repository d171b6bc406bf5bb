"""The stage from clips to cached features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from stbench.core.parts import Arrays, Detector
from stbench.datasets.clips import Clip
from stbench.detectors.scale_space import companions
from stbench.execution.cache import Cache, Entry, Room
from stbench.execution.keys import outside_code
from stbench.execution.workers import Task, Workers
from stbench.experiment.plans import CachedExtraction, Plan, carry_out, planner
from stbench.experiment.stored_features import read_features
from stbench.pipeline.encoding import Batches
from stbench.pipeline.method import Method
from stbench.video import Resampling

_BATCH_VECTORS = 30_000
_MOST_BATCHES = 32
_MOST_LATER = 5  # methods that share a clip's decoding with the one at hand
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
    plan: Plan | None  # for computing them again, if the cache has no room for them

    @classmethod
    def read(cls, entries: Sequence[Entry], plan: Plan | None = None) -> "Extracted":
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
            yield from CachedExtraction(self.plan).features(
                [self.plan.method.channels[c] for c in channels]
            )
            return
        for index, channel in enumerate(channels):
            yield from ((index, features) for features in read_features(self.entries[channel]))


def batched(clips: Sequence[Extracted]) -> Iterator[tuple[slice, int]]:
    """Runs of clips that are worth a task, with their cost."""
    costs = [clip.counts[0] + _CLIP_COST for clip in clips]
    start, cost, enough = 0, 0, max(_BATCH_VECTORS, sum(costs) // _MOST_BATCHES)
    for stop, own in enumerate(costs, 1):
        if (cost := cost + own) >= enough or stop == len(clips):
            yield slice(start, stop), cost
            start, cost = stop, 0


def extract_features(
    clips: Sequence[Clip],
    identities: Sequence[str],
    resampling: Resampling,
    method: Method,
    cache: Cache,
    workers: Workers,
    watching: bool = False,
    upcoming: Sequence[Method] = (),
) -> Iterator[Extracted]:
    """In order, as they are ready. With `watching`, `Extracted.watched` can be read too.

    `upcoming` methods will run on the same clips. What they share with this one is done once.
    """
    detectors = list(dict.fromkeys(c.detector for other in upcoming for c in other.channels))
    own, *others = (
        planner(resampling, one, _companions(one, detectors), cache, watching)
        for one in (method, *_other_detectors(method, upcoming))
    )
    plans, later, tasks = list(map(own, clips, identities)), {}, []
    for plan, identity in zip(plans, identities, strict=True):
        if (key := plan.steps[None]) not in later and not plan.is_done():
            alike = (other(plan.clip, identity) for other in others)
            later[key] = [other for other in alike if not other.has_points()]
            tasks.append(Task(str(plan.clip.path), partial(carry_out, plan, later[key])))
    finished, room, found = workers.in_order("features", tasks), Room(cache), {}
    if tasks:
        room.measure()
    for plan in plans:
        is_new = (key := plan.steps[None]) in later
        if is_new:
            next(finished)
        if key not in found:  # clips may be copies of each other
            found[key] = Extracted.read(plan.features, plan)
        yield found[key]
        if is_new:
            room.keep_or_drop(plan.features)
            for other in later.pop(key):
                room.keep_or_drop(other.features, early=True)
    next(finished, None)


def _companions(method: Method, detectors: Sequence[Detector]) -> list[Detector]:
    return [own for channel in method.channels for own in companions(channel.detector, detectors)]


def _other_detectors(method: Method, upcoming: Sequence[Method]) -> list[Method]:
    """The next methods that extract as this one does, but with other detectors of stbench's."""

    def describing(own: Method) -> object:
        return own.guidance, [(c.descriptor, c.positions) for c in own.channels]

    chosen = {tuple(c.detector for c in method.channels): method}
    for other in upcoming:
        if describing(other) == describing(method) and not outside_code(other):
            chosen.setdefault(tuple(c.detector for c in other.channels), other)
    return list(chosen.values())[1 : 1 + _MOST_LATER]
