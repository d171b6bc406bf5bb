"""Label videos with a model from `stbench train`. Prints CSV: path,label,score,probability,note.

examples:
  stbench predict actions.model a.mp4 b.mp4
  stbench predict actions.model long.mp4 --window 50 --step 25
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir
from stbench.core.checks import check_integer
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument(
        "videos", nargs="+", metavar="VIDEO", help="a file, or a folder of videos or frames"
    )
    parser.add_argument("--window", type=int, metavar="FRAMES", help="label each window this long")
    parser.add_argument("--step", type=int, metavar="FRAMES", help="between windows' starts")
    parser.add_argument("--n-jobs", type=int, metavar="N", help="workers; all cores by default")
    parser.add_argument(
        "--function",
        action="append",
        default=[],
        metavar="MODULE.NAME",
        help="your own detector's function, if the model was trained with one",
    )
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    from stbench.api.models import load_model
    from stbench.reports.text import csv_text
    from stbench.video.listing import videos_in

    for name in ("window", "step"):
        if getattr(arguments, name) is not None:
            check_integer(f"--{name}", getattr(arguments, name))
    if arguments.step and not arguments.window:
        raise StbenchError("--step needs --window")
    model = load_model(arguments.model, arguments.function, arguments.config_dir)
    if model.trained.trained_on["synthetic"]:
        print("stbench: note: the model was trained on synthetic clips", file=sys.stderr)
    names, failures = videos_in(arguments.videos), 0
    results = model.each_prediction(names, arguments.n_jobs)
    print(csv_text([("path", "label", "score", "probability", "note")]), end="", flush=True)
    for name, result in zip(names, results, strict=True):
        if isinstance(result, StbenchError):
            failures += 1
            print(f"stbench: {result}", file=sys.stderr)
            row = [name, None, None, None, str(result)]
        else:
            figures = _decimals(result.score, 6), _decimals(result.probability, 3)
            row = [name, result.label, *figures, result.note]
        print(csv_text([row]), end="", flush=True)
    if failures:
        raise StbenchError(f"{failures} of the {len(names)} videos could not be read")


def _decimals(value: float | None, places: int) -> str:
    return "" if value is None else f"{value:.{places}f}"
