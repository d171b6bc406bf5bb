"""How one clip's features are made and cached."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from stbench.core.parts import Arrays, Detector
from stbench.datasets.clips import Clip
from stbench.errors import StbenchError
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.experiment.stored_features import FeatureWriter
from stbench.pipeline.features import Extraction
from stbench.pipeline.method import Method
from stbench.pipeline.stillness import moving_frames
from stbench.video import Resampling, Video, opener


@dataclass(frozen=True)
class Plan:
    clip: Clip
    resampling: Resampling
    method: Method
    upcoming: Sequence[Detector]  # whose points are cached too, if that costs little
    cache: Cache
    steps: dict[Hashable, Entry]  # by detector; None is the guidance
    features: list[Entry]  # by channel
    watched: Entry | None  # each frame's number in the source, and whether anything moves in it

    def is_done(self) -> bool:
        return all(map(self.cache.has, [*self.features, *filter(None, [self.watched])]))

    def has_points(self) -> bool:
        return all(self.cache.has(self.steps[own.detector]) for own in self.method.channels)


def planner(
    resampling: Resampling,
    method: Method,
    upcoming: Sequence[Detector],
    cache: Cache,
    watching: bool,
) -> Callable[[Clip, str], Plan]:
    """From a clip and its identity to its plan."""
    detectors = {d: make_key(d) for d in (*(c.detector for c in method.channels), *upcoming)}
    descriptors = [make_key(c.descriptor, c.positions) for c in method.channels]
    pixels = make_key(code_version(__name__), resampling, method.guidance)

    def plan(clip: Clip, identity: str) -> Plan:
        guide = cache.entry("guidance", make_key(identity, clip.flipped, pixels))
        steps: dict[Hashable, Entry] = {None: guide}
        steps |= {d: cache.entry("points", make_key(guide.key, k)) for d, k in detectors.items()}
        features = [
            cache.entry("features", make_key(steps[channel.detector].key, key))
            for channel, key in zip(method.channels, descriptors, strict=True)
        ]
        watched = cache.entry("points", make_key(guide.key, "frames")) if watching else None
        return Plan(clip, resampling, method, upcoming, cache, steps, features, watched)

    return plan


class CachedExtraction(Extraction[Video]):
    def __init__(self, plan: Plan) -> None:
        clip, self._plan = plan.clip, plan
        open_frames = opener(clip.path, plan.resampling, clip.span, clip.flipped)
        super().__init__(open_frames, plan.method.guidance)

    def recall(self, stage: str, part: Hashable) -> Arrays | None:
        entry = self._plan.steps[part]
        if not super().recall(stage, part) and self._plan.cache.has(entry):
            self.seconds[stage, part] = entry.header()["seconds"]
            super().keep(stage, part, entry.arrays())
        return super().recall(stage, part)

    def keep(self, stage: str, part: Hashable, arrays: Arrays) -> None:
        super().keep(stage, part, arrays)
        self._plan.steps[part].write(arrays, seconds=self.seconds[stage, part])


def carry_out(plan: Plan, later: Sequence[Plan]) -> None:
    """`later` has the plans of other jobs for the same clip, which need not decode it again."""
    _extract(plan, extraction := CachedExtraction(plan))
    for other in later:
        video, seconds = extraction.video, extraction.seconds["decode", None]
        extraction = CachedExtraction(other)
        extraction.video, extraction.seconds["decode", None] = video, seconds
        with suppress(StbenchError, MemoryError):  # its own job will meet the error
            _extract(other, extraction)


def _extract(plan: Plan, extraction: CachedExtraction) -> None:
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
