"""Train a method on a dataset, and save it as one file.

A dataset with one split trains on its training clips; any other trains on all its clips.

example:
  stbench train -o actions.model dataset=folder dataset.root=my/videos method=best
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir
from stbench.core.files import check_writable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for `stbench run`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--fold", type=int, help="learn what a run learns for this fold, from 0")
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    from stbench.api.models import train

    check_writable(arguments.output)
    model = train(*arguments.overrides, fold=arguments.fold, config_dirs=arguments.config_dir)
    model.save(arguments.output)
    print(f"{model}\nWritten to {arguments.output}")
