"""Write each video's points and descriptors to DIR/<stem>.npz, .csv or .txt.

Coordinates are the source's own frames and pixels, from zero, also after resizing.

examples:
  stbench extract a.mp4 b.mp4 -o features detector=cuboids
  stbench extract a.mp4 -o features --format stip detector=harris
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir
from stbench.config.building import build_method, build_parallelism, build_resampling
from stbench.config.choices import split_overrides
from stbench.config.composing import compose
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="VIDEO|KEY=VALUE")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--format",
        choices=("npz", "csv", "stip"),
        default="npz",
        help="stip is the text of Laptev's program, and makes descriptor=hoghof the default",
    )
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    from stbench.exchange.export import export_features

    videos, overrides = split_overrides(arguments.inputs)
    if not videos:
        raise StbenchError("name at least one video")
    if arguments.format == "stip" and not any(o.startswith("descriptor=") for o in overrides):
        overrides.insert(0, "descriptor=hoghof")
    settings = compose(overrides, arguments.config_dir).settings
    setup = build_method(settings), build_resampling(settings), build_parallelism(settings)
    for done in export_features(videos, arguments.output, arguments.format, *setup):
        note = ", decoded only in part" if done.decoded_in_part else ""
        print(f"{done.video} -> {done.file} ({done.points} points{note})")
