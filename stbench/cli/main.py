"""The `stbench` command. It imports only the command that is typed, so that it starts at once."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from stbench.core.collection import collect_less
from stbench.core.wording import suggestion
from stbench.errors import StbenchError

COMMANDS = {
    "run": "run an experiment, or a sweep with -m",
    "tables": "lay finished runs out as the papers' tables",
    "compare": "pool seeds, test runs against a baseline, and draw curves",
    "report": "write one HTML page about finished runs",
    "show": "draw what the detectors find in a video",
    "repeatability": "measure how many points are found again in changed videos",
    "extract": "write the points and descriptors of videos",
    "train": "train a model and save it",
    "predict": "label videos with a saved model",
    "timeline": "find the bouts in long videos with a saved model",
    "data": "download or check a dataset",
    "cache": "show or free the cache's space",
}


def _choose_command(arguments: Sequence[str]) -> str:
    parser = ArgumentParser(
        prog="stbench",
        usage="stbench COMMAND ...",
        description="Action recognition with local space-time features.",
        epilog="commands:\n"
        + "".join(f"  {name:<15}{summary}\n" for name, summary in COMMANDS.items())
        + "\nTry `stbench run`, then `stbench run detector=asym dataset=kth`."
        + "\n`stbench COMMAND --help` says more.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    if arguments[:1] == ["--version"]:
        print("stbench", import_module("importlib.metadata").version("stbench"))
        parser.exit()
    for typed in arguments[:1]:
        if typed not in COMMANDS and (hint := suggestion(typed, COMMANDS)):
            parser.error(f"there is no command {typed}.{hint}")
    return parser.parse_args(arguments[:1] or ["--help"]).command


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] == ["-sc"]:  # Hydra's tab completion calls the top-level command
        arguments = ["run", *arguments]
    name = _choose_command(arguments)
    command = import_module(f"stbench.cli.{name}")
    parser = ArgumentParser(
        prog=f"stbench {name}",
        description=command.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    command.main(parser.parse_intermixed_args(arguments[1:]))
    sys.stdout.flush()


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        collect_less()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:  # as in `stbench tables outputs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (StbenchError, OSError, MemoryError) as error:
        print(f"stbench: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nstbench: stopped. Finished work is kept.", file=sys.stderr)
        return 130
    return 0
