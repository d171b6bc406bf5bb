"""Print the papers' tables from finished runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.evaluation.run import find_runs
from stbench.reports.overview import all_tables
from stbench.reports.table import FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="searched for runs")
    parser.add_argument("--format", choices=FORMATS, default="markdown")


def main(arguments: Namespace) -> None:
    sys.stdout.write(FORMATS[arguments.format](all_tables(find_runs(arguments.folders))))
