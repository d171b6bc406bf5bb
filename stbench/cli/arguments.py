"""Arguments that several commands take."""

from argparse import ArgumentParser


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-cd",
        "--config-dir",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder with more configs, and the Python modules that they name",
    )
