"""Draw what the detectors find in a video, as a picture or as a video.

examples:
  stbench show clip.avi -o points.png
  stbench show clip.avi -o points.mp4 detector=klt,asym
  stbench show clip.avi -o guidance.png method=sgsh
  stbench show clip.avi -o flow.png method=sgsh --views frame,flow
  stbench show --filters -o filters.pdf
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.api.inspecting import show
from stbench.cli.arguments import add_config_dir
from stbench.config.choices import split_overrides
from stbench.config.composing import compose
from stbench.detectors.scales import checked_scales
from stbench.errors import StbenchError
from stbench.reports.pictures import PICTURES, check_picture_name, write_filters
from stbench.video.writing import CODECS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="VIDEO [KEY=VALUE]")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help=f"a picture ({' '.join(PICTURES)}) or a video ({' '.join(CODECS)})",
    )
    parser.add_argument(
        "--at", action="append", type=int, metavar="FRAME", help="a frame to picture, from 0"
    )
    parser.add_argument(
        "--views",
        default="",
        metavar="A,B",
        help="with guidance, some of frame, saliency, mask, foreground, flow, unguided, guided",
    )
    parser.add_argument("--filters", action="store_true", help="plot the temporal filters instead")
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    paths, overrides = split_overrides(arguments.words)
    if arguments.filters:
        check_picture_name(arguments.output)
        taus = compose(overrides, arguments.config_dir).settings["scales"]["taus"]
        write_filters(arguments.output, checked_scales("taus", taus))
    elif len(paths) != 1:
        raise StbenchError(f"`stbench show` takes one video, or --filters; it got {len(paths)}")
    else:
        show(
            paths[0],
            arguments.output,
            *overrides,
            at=arguments.at,
            views=arguments.views.replace(",", " ").split(),
            config_dirs=arguments.config_dir,
        )
    print(f"Wrote {arguments.output}")
