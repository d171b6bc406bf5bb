"""Measure the share of points that each detector finds again after a change to the video.

examples:
  stbench repeatability dataset=weizmann
  stbench repeatability a.mp4 b.mp4 detector=klt,asym
"""

import json
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from stbench.api.inspecting import repeatability
from stbench.cli.arguments import add_config_dir
from stbench.core.files import write_text
from stbench.reports.repeatability import repeatability_table
from stbench.reports.table import as_markdown

_OPTIONS = {
    "clips": "with no videos, how many to draw from the dataset",
    "frames": "how many frames of each to use",
    "density": "points a frame",
    "pixels": "how many pixels away a point may be found",
    "lag": "how many frames away a point may be found",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="VIDEO or KEY=VALUE")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="where the result goes")
    for name, meaning in _OPTIONS.items():
        usual = (repeatability.__kwdefaults__ or {})[name]
        parser.add_argument(
            f"--{name}", type=type(usual), default=usual, help=f"{meaning} ({usual:g})"
        )
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in _OPTIONS}
    record = repeatability(*arguments.words, **options, config_dirs=arguments.config_dir)
    print(table := as_markdown([repeatability_table(record)]))
    folder = arguments.output or Path(
        f"outputs/repeatability/{datetime.now():%Y-%m-%d_%H-%M-%S-%f}"
    )
    write_text(folder / "repeatability.json", json.dumps(record, indent=1))
    write_text(folder / "table.md", table)
    print(f"Wrote {folder}")
