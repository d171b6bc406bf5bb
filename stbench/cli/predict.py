"""Label videos with a model from `stbench train`. Prints CSV: path,label,score,probability,note.

examples:
  stbench predict actions.model a.mp4 new/videos
  stbench predict actions.model long.mp4 --window 2s --step 1s
"""

from argparse import ArgumentParser, Namespace

from stbench.cli.arguments import add_model
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--window", metavar="LENGTH", help="label each window this long: 50 frames, or 2s"
    )
    parser.add_argument("--step", metavar="LENGTH", help="between windows' starts")


def main(arguments: Namespace) -> None:
    from stbench.api.models import frames_in
    from stbench.cli.rows import Printer, decimals
    from stbench.pipeline.prediction import Prediction

    window, step = arguments.window, arguments.step
    if step and not window:
        raise StbenchError("--step needs --window")
    for name, length in (("--window", window), ("--step", step)):
        frames_in(name, 1 if length is None else length, 1)
    printer = Printer(arguments)
    model, ends = printer.model, ("start", "end") if window else ()

    def show(video: str, result: Prediction | StbenchError) -> None:
        if isinstance(result, StbenchError):
            printer.failed(result)
            printer.row(video, *[""] * (3 + len(ends)), str(result))
        else:
            score, probability = decimals(result.score, 6), decimals(result.probability)
            printer.row(video, result.label, score, *(result.span or ()), probability, result.note)

    printer.row("path", "label", "score", *ends, "probability", "note")
    if not window:
        for pair in zip(
            printer.videos, model.each_prediction(printer.videos, arguments.n_jobs), strict=True
        ):
            show(*pair)
    for video in printer.videos if window else ():
        try:
            for result in model.each_window(video, window, step, arguments.n_jobs, progress=True):
                show(video, result)
        except StbenchError as error:
            show(video, error)
    printer.finish()
