"""Looking at what detectors do: pictures and repeatability."""

import random
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from stbench.config.building import (
    build,
    build_dataset,
    build_method,
    build_parallelism,
    build_resampling,
)
from stbench.config.choices import split_overrides
from stbench.config.detectors import chosen_detectors
from stbench.core.checks import check_integer
from stbench.datasets.clips import Clip
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.evaluation.repeatability import FORMAT_VERSION, RepeatabilityRecord, Trial
from stbench.execution.workers import thread_limit
from stbench.inspection.changes import CHANGES
from stbench.inspection.overlays import GuidanceViews, detector_panels, tiled
from stbench.inspection.repeatability import Repeatability
from stbench.pipeline.features import Extraction
from stbench.reports.pictures import check_picture_name, write_sheet
from stbench.video import check_readable, open_video, opener, write_video
from stbench.video.writing import CODECS

_COLUMNS = 5
_MOST_COLUMNS = 30


def show(
    video: str | Path,
    output: str | Path,
    *overrides: str,
    at: Sequence[int] | None = None,
    views: Sequence[str] = (),
    config_dirs: Sequence[str | Path] = (),
) -> None:
    """Draw what the detectors find, as a picture of the frames `at`, or as a video.

    With guidance, `views` picks from frame, saliency, mask, foreground, flow, unguided and guided.
    """
    path, output = Path(video), Path(output)
    check_picture_name(output, () if at else CODECS)
    if output.exists() and output.samefile(path):
        raise StbenchError(f"{output} is the video itself; write to another file")
    detectors, setup = chosen_detectors(overrides, config_dirs)
    guidance, resampling = build_method(setup.settings).guidance, build_resampling(setup.settings)
    extraction = Extraction(opener(path, resampling), guidance)
    grey, colour = extraction.video, open_video(path, resampling, colour=True)
    if grey.decoded_in_part:
        print(f"{path} decodes only in part; showing {len(grey)} frames", file=sys.stderr)
    times = None if output.suffix.lower() in CODECS else _times(at, len(grey))
    if guidance is not None:
        flow = build(setup.settings["flow"])
        panels = GuidanceViews(extraction, colour, detectors, guidance, flow).panels(times, views)
    elif views:
        raise StbenchError("--views needs guidance, such as method=sgsh or guidance=motion")
    else:
        panels = detector_panels(extraction, colour, detectors, times)
    with thread_limit(build_parallelism(setup.settings).workers):
        if times is None:
            frames = map(tiled, tqdm(panels, "frames", len(grey), False, disable=None))
            write_video(output, frames, grey.fps)
        else:
            write_sheet(output, path.name, dict(zip(times, panels, strict=True)))


def _times(chosen: Sequence[int] | None, count: int) -> list[int]:
    if chosen is None:
        return np.unique(np.linspace(0, count, _COLUMNS + 2)[1:-1].astype(int)).tolist()
    check_integer("the number of --at frames", len(chosen), 1, _MOST_COLUMNS)
    for t in chosen:
        check_integer("--at", t, 0, count - 1)
    return sorted(set(chosen))


def repeatability(
    *words: str | Path,
    clips: int = 6,
    frames: int = 100,
    density: float = 2.0,
    pixels: float = 3.0,
    lag: float = 2.0,
    config_dirs: Sequence[str | Path] = (),
) -> RepeatabilityRecord:
    """`words` are videos and overrides. With no videos, `clips` are drawn from the dataset."""
    paths, overrides = split_overrides(list(map(str, words)))
    chosen, setup = chosen_detectors(overrides, config_dirs)
    if (settings := setup.settings).get("guidance"):
        raise StbenchError("repeatability is measured without guidance; set guidance=none")
    detectors = {name: d for name, d in chosen.items() if isinstance(d, ScaleSpaceDetector)}
    for name in chosen.keys() - detectors.keys():
        raise StbenchError(f"{name} has no space-time saliency to rank points by; leave it out")
    measure = Repeatability(density, frames, pixels, lag, settings["seed"])
    drawn, source = [Clip(str(path), path, (), "") for path in dict.fromkeys(paths)], "videos"
    if not paths:
        check_integer("--clips", clips)
        dataset = build_dataset(settings)
        originals = [clip for clip in dataset.clips if not clip.flipped]
        drawn = random.Random(settings["seed"]).sample(originals, min(clips, len(originals)))
        source = (
            dataset.name
            + " (SYNTHETIC data)" * dataset.synthetic
            + " (PARTIAL data)" * dataset.partial
        )
    for clip in drawn:
        check_readable(clip.path, clip.span)
    trials: list[Trial] = []
    with thread_limit(build_parallelism(settings).workers):
        for clip in tqdm(drawn, "clips", leave=False, disable=None):
            video = open_video(clip.path, build_resampling(settings), clip.span)
            trials += measure(clip.name, video, detectors, CHANGES)
    return RepeatabilityRecord(
        format_version=FORMAT_VERSION,
        source=source,
        settings=asdict(measure),
        overrides=overrides,
        changes=list(map(asdict, CHANGES)),
        trials=trials,
    )
