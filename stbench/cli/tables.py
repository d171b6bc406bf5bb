"""Print the papers' tables from finished runs.

examples:
  stbench tables outputs
  stbench tables outputs --format tidy > results.csv
  stbench tables outputs --table "Table 1" --format latex > table.tex
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.errors import StbenchError
from stbench.evaluation.run import Run, find_runs
from stbench.reports.formats import FORMATS, chosen_table, one_table
from stbench.reports.overview import all_tables
from stbench.reports.table import Table
from stbench.reports.tidy import as_plain_csv, run_rows


def add_table_arguments(parser: ArgumentParser, formats: list[str]) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="searched for runs")
    parser.add_argument("--format", choices=formats, default="markdown")
    parser.add_argument("--caption", default="", help="the table's title, as plain text")
    parser.add_argument("--label", default="", help="the label of a LaTeX fragment")
    parser.add_argument(
        "--rename",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="show a name in the table differently, such as hog=HOG",
    )


def new_names(arguments: Namespace) -> dict[str, str]:
    names = dict(item.rpartition("=")[::2] for item in arguments.rename)
    if "" in names:
        raise StbenchError(f"--rename takes OLD=NEW, not {names['']!r}")
    return names


def styled(table: Table, runs: list[Run], arguments: Namespace) -> str:
    names = new_names(arguments)
    return one_table(table, runs, arguments.format, arguments.caption, arguments.label, names)


def refuse_styling(arguments: Namespace, advice: str) -> None:
    if arguments.caption or arguments.label or arguments.rename:
        raise StbenchError(f"--caption, --label and --rename do not apply here; {advice}")


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser, [*FORMATS, "tidy"])
    parser.add_argument(
        "--table", help="one table, by words of its title; in LaTeX, a fragment to \\input"
    )


def main(arguments: Namespace) -> None:
    runs = find_runs(arguments.folders)
    if arguments.table is None:
        refuse_styling(arguments, "choose a table with --table")
        is_tidy = arguments.format == "tidy"
        text = (
            as_plain_csv(run_rows(runs)) if is_tidy else FORMATS[arguments.format](all_tables(runs))
        )
    elif arguments.format == "tidy":
        raise StbenchError("--format tidy is one table of all runs, so it takes no --table")
    else:
        text = styled(chosen_table(all_tables(runs), arguments.table), runs, arguments)
    sys.stdout.write(text)
