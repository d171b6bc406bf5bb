"""Compare finished runs: a row for each setting, with seeds pooled, tested against a baseline.

examples:
  stbench compare outputs/sweep --baseline descriptor=hog
  stbench compare outputs/sweep --format latex --label tab:descriptors > table.tex
  stbench compare outputs/density --plot curve.pdf --x points_per_frame
"""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from stbench.cli.tables import add_table_arguments, new_names, refuse_styling, styled
from stbench.errors import StbenchError
from stbench.evaluation.comparison import compare_runs
from stbench.evaluation.run import find_runs
from stbench.reports.comparison import comparison_table
from stbench.reports.formats import FORMATS
from stbench.reports.plots import curve_plots, write_plots
from stbench.reports.text import renamed
from stbench.reports.tidy import as_plain_csv, comparison_rows


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser, list(FORMATS))
    parser.add_argument(
        "--baseline",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting, a row's name or a run's folder; repeat it to narrow (the first row)",
    )
    parser.add_argument("--figure", default="", help="such as accuracy (the dataset's headline)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw a numeric sweep's curves")
    parser.add_argument("--x", default="", help="a swept key, points_per_frame or seconds")


def main(arguments: Namespace) -> None:
    if arguments.x and not arguments.plot:
        raise StbenchError("--x chooses a curve's axis, so it needs --plot FILE")
    runs = find_runs(arguments.folders)
    comparison = compare_runs(runs, arguments.baseline, arguments.figure)
    if arguments.format == "csv":
        refuse_styling(arguments, "the CSV is plain data")
        text = as_plain_csv(comparison_rows(comparison))
    else:
        text = styled(comparison_table(comparison), runs, arguments)
    if arguments.plot:
        from stbench.reports.pictures import check_picture_name  # slow to import

        check_picture_name(arguments.plot)
        rename = partial(renamed, new_names(arguments))
        plots = curve_plots(comparison.pools, arguments.x, arguments.figure, rename)
        write_plots(plots, arguments.plot)
        print(f"Wrote {arguments.plot}", file=sys.stderr)
    sys.stdout.write(text)
