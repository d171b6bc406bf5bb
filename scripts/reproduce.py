"""Run the papers' experiments on whichever datasets are present, then write tables and a report.

The same command resumes from the cache. Each use writes a new folder, so none replaces a result.
"""

import shlex
import subprocess
import sys
from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path

from omegaconf import OmegaConf

from stbench.config.building import build_dataset
from stbench.config.choices import CONF, options
from stbench.config.composing import compose
from stbench.core.files import write_text
from stbench.errors import StbenchError
from stbench.evaluation.record import RESULTS_FILE
from stbench.evaluation.run import find_runs
from stbench.reports.overview import all_tables
from stbench.reports.formats import FORMATS

SUFFIXES = {"markdown": "md", "csv": "csv", "latex": "tex"}


def stbench(*words: str) -> bool:
    """Whether the command succeeded. It has its own process, so a crash spares the rest."""
    print("stbench", shlex.join(words), flush=True)
    return subprocess.run([sys.executable, "-m", "stbench", *words]).returncode == 0


def datasets_of(experiment: str) -> list[str]:
    config = OmegaConf.load(CONF / "experiment" / f"{experiment}.yaml")
    return [*config.hydra.sweeper.params.dataset.split(","), "weizmann"]


def is_present(dataset: str, overrides: list[str]) -> bool:
    settings = [item for item in overrides if item.startswith(("dataset.", "cache_dir="))]
    try:
        build_dataset(compose([f"dataset={dataset}", *settings]).settings)
    except StbenchError as error:
        print(f"Skipping {dataset}: {error}", file=sys.stderr)
        return False
    return True


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for every run")
    parser.add_argument("--datasets", help="a,b,c; by default each experiment's, and weizmann")
    parser.add_argument(
        "--experiments",
        default=",".join(name for name in options("experiment") if name != "table2"),
        help="by default %(default)s; the runs of table1 fill Table 2 as well",
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("outputs/reproduce"))
    arguments = parser.parse_intermixed_args()
    experiments = arguments.experiments.split(",")
    if unknown := set(experiments) - set(options("experiment")):
        parser.error(f"there is no experiment {', '.join(sorted(unknown))}")

    plan = [
        (experiment, dataset)
        for experiment in experiments
        for dataset in (
            arguments.datasets.split(",") if arguments.datasets else datasets_of(experiment)
        )
    ]
    datasets = dict.fromkeys(dataset for _, dataset in plan)
    present = {dataset: is_present(dataset, arguments.overrides) for dataset in datasets}
    if not any(present.values()):
        sys.exit("No dataset is present. See `stbench data download`, or try --datasets synthetic.")

    folder = arguments.output / f"{datetime.now():%Y-%m-%d_%H-%M-%S-%f}"
    failed = []
    for experiment, dataset in plan:
        words = f"experiment={experiment}", f"dataset={dataset}", *arguments.overrides
        place = f"hydra.sweep.dir={folder / experiment / dataset}"
        if present[dataset] and not stbench("run", "-m", *words, place):
            failed.append(f"{experiment} on {dataset}")
    if any(folder.rglob(RESULTS_FILE)):
        tables = all_tables(find_runs([folder]))
        for name, suffix in SUFFIXES.items():
            write_text(folder / f"tables.{suffix}", FORMATS[name](tables))
        if not stbench("report", str(folder), "-o", str(folder / "report.html")):
            failed.append("the report")
    if failed:
        print(f"Failed: {'; '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
