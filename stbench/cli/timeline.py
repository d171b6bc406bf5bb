"""Find the bouts in long videos. Prints CSV: path,label,start,end,probability, in seconds.

examples:
  stbench timeline actions.model long.mp4 > bouts.csv
  stbench timeline actions.model videos --subtitles out --picture bouts.png --totals totals.csv
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_model
from stbench.core.checks import check_number
from stbench.core.files import check_writable


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--min-probability",
        type=float,
        default=0,
        metavar="P",
        help="less sure bouts become unknown",
    )
    parser.add_argument("--subtitles", type=Path, metavar="DIR", help="write DIR/<video>.srt")
    parser.add_argument("--picture", type=Path, metavar="FILE", help="draw the bouts (.png, .pdf)")
    parser.add_argument(
        "--totals", type=Path, metavar="FILE", help="write each label's count and time as CSV"
    )


def main(arguments: Namespace) -> None:
    from stbench.cli.rows import Printer, decimals
    from stbench.core.bouts import Event
    from stbench.reports.bouts import subtitle_paths, write_picture, write_subtitles, write_totals
    from stbench.reports.pictures import check_picture_name

    check_number("--min-probability", arguments.min_probability, 0, 1)
    printer = Printer(arguments)
    subtitles = subtitle_paths(printer.videos, arguments.subtitles) if arguments.subtitles else {}
    if arguments.picture:
        check_picture_name(arguments.picture)
    for path in filter(None, (arguments.picture, arguments.totals, *subtitles.values())):
        check_writable(path)
    printer.row("path", "label", "start", "end", "probability")
    found: dict[str, list[Event]] = {}
    for video in printer.videos:
        with printer.attempt():
            events = []
            for bout in printer.model.each_bout(
                video, arguments.min_probability, arguments.n_jobs, True
            ):
                printer.row(video, bout.label, *map(decimals, bout[1:]))
                events.append(Event(bout.start, bout.end, bout.label))
            found[video] = events
            if subtitles:
                write_subtitles(subtitles[video], events)
    if arguments.picture and found:
        write_picture(arguments.picture, found)
    if arguments.totals:
        write_totals(arguments.totals, found)
    printer.finish()
