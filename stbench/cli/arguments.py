"""Arguments that several commands take."""

from argparse import ArgumentParser
from pathlib import Path


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-cd",
        "--config-dir",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder with more configs, and the Python modules that they name",
    )


def add_model(parser: ArgumentParser) -> None:
    """A model, and the videos to use it on."""
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument(
        "videos", nargs="+", metavar="VIDEO", help="a file, or a folder of videos or frames"
    )
    parser.add_argument("--n-jobs", type=int, metavar="N", help="workers; all cores by default")
    parser.add_argument(
        "--function",
        action="append",
        default=[],
        metavar="MODULE.NAME",
        help="a function or class of your own that the model was trained with",
    )
    add_config_dir(parser)
