"""Label videos with a model from `stbench train`. Prints CSV: path,label,score.

examples:
  stbench predict actions.model a.mp4 b.mp4
  stbench predict actions.model long.mp4 --window 50 --step 25
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from stbench.cli.arguments import add_config_dir
from stbench.core.checks import check_integer
from stbench.core.files import import_from
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="a file or a folder of frames")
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
    from stbench.execution.workers import Parallelism
    from stbench.experiment.labelling import label_videos
    from stbench.pipeline.model_file import read_model
    from stbench.reports.text import csv_text

    for name in ("window", "step"):
        if getattr(arguments, name) is not None:
            check_integer(f"--{name}", getattr(arguments, name))
    if arguments.step and not arguments.window:
        raise StbenchError("--step needs --window")
    import_from(arguments.config_dir)
    model = read_model(arguments.model, arguments.function)
    if model.trained_on["synthetic"]:
        print("stbench: note: the model was trained on synthetic clips", file=sys.stderr)
    paths, parallelism = list(map(Path, arguments.videos)), Parallelism(arguments.n_jobs)
    results = label_videos(model, paths, arguments.window, arguments.step, parallelism)
    rows: list[Any] = [("path", "label", "score", "start", "end")]
    for video, (predictions, decoded_in_part) in zip(arguments.videos, results, strict=True):
        if decoded_in_part:
            print(f"stbench: note: {video} decodes only in part", file=sys.stderr)
        rows += [(video, p.label, f"{p.score:.6f}", p.start, p.end) for p in predictions]
    sys.stdout.write(csv_text(row if arguments.window else row[:3] for row in rows))
