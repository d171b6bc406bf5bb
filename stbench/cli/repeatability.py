"""Measure the share of points that each detector finds again after a change to the video.

examples:
  stbench repeatability dataset=weizmann
  stbench repeatability a.mp4 b.mp4 detector=klt,asym
"""

import json
import random
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from omegaconf import DictConfig
from tqdm import tqdm

from stbench.cli.config import (
    add_config_dir,
    build_dataset,
    build_resampling,
    compose,
    split_overrides,
)
from stbench.cli.detector_choice import chosen_detectors, shared_overrides
from stbench.core.checks import check_integer
from stbench.core.files import write_text
from stbench.datasets.clips import Clip
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.experiment.changes import CHANGES
from stbench.experiment.repeatability import FORMAT_VERSION, Repeatability, Trial
from stbench.reports.repeatability import repeatability_table
from stbench.reports.table import as_markdown
from stbench.video import check_readable, open_video


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="VIDEO or KEY=VALUE")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="where the result goes")
    for flag, kind, default, meaning in (
        ("--clips", int, 6, "with no videos, how many to draw from the dataset"),
        ("--frames", int, 100, "how many frames of each to use"),
        ("--density", float, 2.0, "points a frame"),
        ("--pixels", float, 3.0, "how many pixels away a point may be found"),
        ("--lag", float, 2.0, "how many frames away a point may be found"),
    ):
        parser.add_argument(flag, type=kind, default=default, help=f"{meaning} ({default:g})")
    add_config_dir(parser)


def _clips(paths: list[Path], config: DictConfig, count: int) -> tuple[list[Clip], str]:
    """The clips, and words for where they are from."""
    if paths:
        return [Clip(str(path), path, (), "") for path in dict.fromkeys(paths)], ""
    check_integer("--clips", count)
    dataset = build_dataset(config)
    clips = [clip for clip in dataset.clips if not clip.flipped]
    mark = " (SYNTHETIC data)" * dataset.synthetic + " (PARTIAL data)" * dataset.partial
    drawn = random.Random(config.seed).sample(clips, min(count, len(clips)))
    return drawn, f" of {dataset.name}{mark}"


def main(arguments: Namespace) -> None:
    paths, overrides = split_overrides(arguments.words)
    config = compose(shared_overrides(overrides), arguments.config_dir)
    if config.get("guidance"):
        raise StbenchError("repeatability is measured without guidance; set guidance=none")
    detectors = {}
    for name, detector in chosen_detectors(overrides, arguments.config_dir).items():
        if not isinstance(detector, ScaleSpaceDetector):
            raise StbenchError(f"{name} has no space-time saliency to rank points by; leave it out")
        detectors[name] = detector
    experiment = Repeatability(
        arguments.density, arguments.frames, arguments.pixels, arguments.lag, config.seed
    )
    resampling = build_resampling(config)
    clips, source = _clips(paths, config, arguments.clips)
    for clip in clips:
        check_readable(clip.path, clip.frames)

    trials: list[Trial] = []
    with tqdm(desc="changes", total=len(clips) * len(CHANGES), disable=None, leave=False) as bar:
        for clip in clips:
            video = open_video(clip.path, resampling, clip.frames)
            for trial in experiment(clip.name, video, detectors, CHANGES):
                trials.append(trial)
                bar.update()

    table = as_markdown([repeatability_table(trials, experiment, source)])
    print(table)
    result = {
        "format_version": FORMAT_VERSION,
        "source": source.removeprefix(" of ") or "videos",
        "settings": asdict(experiment),
        "overrides": overrides,
        "changes": list(map(asdict, CHANGES)),
        "trials": trials,
    }
    folder = arguments.output or Path(
        f"outputs/repeatability/{datetime.now():%Y-%m-%d_%H-%M-%S-%f}"
    )
    write_text(folder / "repeatability.json", json.dumps(result, indent=1))
    write_text(folder / "table.md", table)
    print(f"Wrote {folder}")
