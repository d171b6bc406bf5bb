"""Draw what the detectors find in a video, as a picture or as a video.

examples:
  stbench show clip.avi -o points.png
  stbench show clip.avi -o points.mp4 detector=klt,asym
  stbench show clip.avi -o guidance.png method=sgsh
  stbench show --filters -o filters.pdf
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from stbench.cli.config import (
    add_config_dir,
    build_resampling,
    compose,
    split_overrides,
)
from stbench.cli.detector_choice import chosen_detectors, shared_overrides
from stbench.composition import build, plain
from stbench.core.checks import check_integer
from stbench.detectors.scales import checked_scales
from stbench.errors import StbenchError
from stbench.reports.overlays import detector_panels, guidance_panels, tiled
from stbench.reports.pictures import write_filters, write_sheet
from stbench.video import open_video, write_video
from stbench.video.writing import CODECS

_PICTURES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_COLUMNS = 5
_MOST_COLUMNS = 30


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="VIDEO [KEY=VALUE]")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help=f"a picture ({' '.join(_PICTURES)}) or a video ({' '.join(CODECS)})",
    )
    parser.add_argument(
        "--at", action="append", type=int, metavar="FRAME", help="a frame to picture, from 0"
    )
    parser.add_argument("--filters", action="store_true", help="plot the temporal filters instead")
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    paths, overrides = split_overrides(arguments.words)
    output: Path = arguments.output
    suffixes = _PICTURES if arguments.filters or arguments.at else (*_PICTURES, *CODECS)
    if output.suffix.lower() not in suffixes:
        raise StbenchError(f"cannot write {output}: its name must end in {', '.join(suffixes)}")
    if arguments.filters:
        taus = plain(compose(overrides, arguments.config_dir).scales)["taus"]
        write_filters(output, checked_scales("taus", taus))
    elif len(paths) != 1:
        raise StbenchError(f"`stbench show` takes one video, or --filters; it got {len(paths)}")
    elif output.exists() and output.samefile(paths[0]):
        raise StbenchError(f"{output} is the video itself; write to another file")
    else:
        _show(paths[0], overrides, arguments)
    print(f"Wrote {output}")


def _times(chosen: list[int] | None, count: int) -> list[int]:
    if chosen is None:
        return np.unique(np.linspace(0, count, _COLUMNS + 2)[1:-1].astype(int)).tolist()
    check_integer("the number of --at frames", len(chosen), 1, _MOST_COLUMNS)
    for t in chosen:
        check_integer("--at", t, 0, count - 1)
    return sorted(set(chosen))


def _show(path: Path, overrides: list[str], arguments: Namespace) -> None:
    config = compose(shared_overrides(overrides), arguments.config_dir)
    detectors = chosen_detectors(overrides, arguments.config_dir)
    guidance, resampling = build(config.get("guidance") or None), build_resampling(config)
    grey, colour = open_video(path, resampling), open_video(path, resampling, colour=True)
    if grey.decoded_in_part:
        print(f"{path} decodes only in part; showing {len(grey)} frames", file=sys.stderr)
    times = None if arguments.output.suffix.lower() in CODECS else _times(arguments.at, len(grey))
    if guidance is None:
        views = detector_panels(grey, colour, detectors, times)
    else:
        views = guidance_panels(grey, colour, detectors, times, guidance)
    if times is None:
        progress = tqdm(views, "frames", len(grey), disable=None, leave=False)
        write_video(arguments.output, map(tiled, progress), grey.fps)
    else:
        write_sheet(arguments.output, path.name, dict(zip(times, views, strict=True)))
