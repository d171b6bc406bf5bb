"""Write each video's points and descriptors to DIR/<stem>.npz, .csv or .txt.

Coordinates are the source's own frames and pixels, from zero, also after resizing.

examples:
  stbench extract a.mp4 b.mp4 -o features detector=cuboids
  stbench extract a.mp4 -o features --format stip detector=harris
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.config import (
    add_config_dir,
    build_method,
    build_parallelism,
    build_resampling,
    compose,
    split_overrides,
)
from stbench.composition import config_errors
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
    from stbench.experiment.export import export_features

    videos, overrides = split_overrides(arguments.inputs)
    if not videos:
        raise StbenchError("name at least one video")
    if arguments.format == "stip" and not any(o.startswith("descriptor=") for o in overrides):
        overrides.insert(0, "descriptor=hoghof")
    with config_errors():
        config = compose(overrides, arguments.config_dir)
        setup = build_method(config), build_resampling(config), build_parallelism(config)
    for done in export_features(videos, arguments.output, arguments.format, *setup):
        note = ", decoded only in part" if done.decoded_in_part else ""
        print(f"{done.video} -> {done.file} ({done.points} points{note})")
