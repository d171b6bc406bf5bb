"""Write finished runs as one HTML page, and its plots as PDF and PNG."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from stbench.core.files import write_text
from stbench.errors import StbenchError
from stbench.evaluation.run import find_runs
from stbench.reports.overview import all_tables
from stbench.reports.page import page
from stbench.reports.plots import comparison_plots, confusion_plot


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="searched for runs")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.html")
    parser.add_argument(
        "--page-only", action="store_true", help="write no PDF and PNG files to FILE_plots/"
    )


def main(arguments: Namespace) -> None:
    output: Path = arguments.output
    if output.suffix.lower() not in (".html", ".htm"):
        raise StbenchError(f"the report is a web page, so {output} must end in .html")
    runs = find_runs(arguments.folders)
    plots = comparison_plots(runs)
    write_text(output, page("Action recognition results", runs, all_tables(runs), plots))
    print(f"Wrote {output}")
    if not arguments.page_only:
        folder = output.with_name(f"{output.stem}_plots")
        for plot in tqdm([*plots, *map(confusion_plot, runs)], "plots", disable=None, leave=False):
            plot.write(folder)
        print(f"Wrote its plots to {folder}")
