"""Write finished runs as one HTML page, and its plots as PDF and PNG."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from stbench.core.files import write_text
from stbench.errors import StbenchError
from stbench.evaluation.run import find_runs
from stbench.reports.overview import all_tables
from stbench.reports.page import page
from stbench.reports.plots import comparison_plots, confusion_plots, timeline_plots, write_each


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="searched for runs")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.html")
    parser.add_argument(
        "--page-only", action="store_true", help="write no PDF and PNG files to FILE_plots/"
    )
    parser.add_argument(
        "--no-frames", action="store_true", help="show no frames of the misclassified clips"
    )


def main(arguments: Namespace) -> None:
    output: Path = arguments.output
    if output.suffix.lower() not in (".html", ".htm"):
        raise StbenchError(f"the report is a web page, so {output} must end in .html")
    runs = find_runs(arguments.folders)
    plots = comparison_plots(runs)
    frames = not arguments.no_frames
    write_text(output, page("Action recognition results", runs, all_tables(runs), plots, frames))
    print(f"Wrote {output}")
    if not arguments.page_only:
        folder = output.with_name(f"{output.stem}_plots")
        plots += confusion_plots(runs) + [plot for run in runs for plot in timeline_plots(run)]
        write_each(tqdm(plots, "plots", disable=None, leave=False), folder)
        print(f"Wrote its plots to {folder}")
