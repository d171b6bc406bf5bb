"""Write each video's points and descriptors to DIR/<stem>.npz, .csv or .txt.

Coordinates are the source's own frames and pixels, from zero, also after resizing.

examples:
  stbench extract a.mp4 b.mp4 -o features detector=cuboids
  stbench extract a.mp4 -o features --format stip detector=harris
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir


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
    from stbench.api.files import extract

    where = {"output": arguments.output, "config_dirs": arguments.config_dir}
    for done in extract(*arguments.inputs, format=arguments.format, **where):
        note = ", decoded only in part" if done.decoded_in_part else ""
        print(f"{done.video} -> {done.file} ({done.points} points{note})")
