"""Run the papers' experiments on whichever datasets are present, then write tables and figures.

The same command resumes from the cache. Each use writes a new folder, so none replaces a result.
"""

import shlex
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from omegaconf import OmegaConf

from stbench.config.building import build_dataset
from stbench.config.choices import CONF, options
from stbench.config.composing import compose
from stbench.core.files import write_text
from stbench.datasets.clips import Dataset
from stbench.errors import StbenchError
from stbench.evaluation.record import RESULTS_FILE
from stbench.evaluation.run import SGSH_METHODS, Run, find_runs
from stbench.reports.formats import FORMATS
from stbench.reports.overview import all_tables
from stbench.reports.pictures import write_steps
from stbench.reports.plots import confusion_plots, write_each

SUFFIXES = {"markdown": "md", "csv": "csv", "latex": "tex"}
# The actions that the papers picture, and the words for `stbench show`.
CLIP_FIGURES = {
    "2012_figure2_points": (["div", "run"], ""),
    "2016_figure1_overview": (["box", "lift"], "method=sgsh --at 10"),
    "2016_figure3_saliency": (["rid", "run"], "method=sgsh --views frame,saliency,mask,foreground"),
    "2016_figure4_selection": (["run"], "method=sgsh --views frame,mask,foreground"),
    "2016_figure5_points": (["box", "lift"], "method=sgsh --views unguided,guided"),
    "2016_figure6_flow": (["lift", "run"], "method=sgsh --views frame,flow"),
}
DIAGRAMS = {
    "2012_figure1_framework": [
        *("Video", "Detect salient\nfeatures", "Describe\nwith 3D SIFT", "Learn words\nby k-means"),
        *("Histogram\nof words", "SVM"),
    ],
    "2016_figure2_pipeline": [
        *("Saliency-guided\n3D SIFT, HOOF", "Cluster the\nfeatures", "Codebooks"),
        *("Pool and\nnormalise", "SVM"),
    ],
}


def stbench(*words: str) -> bool:
    """Whether the command succeeded. It has its own process, so a crash spares the rest."""
    print("stbench", shlex.join(words), flush=True)
    return subprocess.run([sys.executable, "-m", "stbench", *words]).returncode == 0


def datasets_of(experiment: str) -> list[str]:
    """Those that it sweeps, and Weizmann; or else its only one."""
    config = OmegaConf.load(CONF / "experiment" / f"{experiment}.yaml")
    if swept := config.hydra.sweeper.params.get("dataset"):
        return [*swept.split(","), "weizmann"]
    return [compose([f"experiment={experiment}"]).choices["dataset"]]


def loaded(dataset: str, overrides: list[str]) -> Dataset | None:
    try:
        return build_dataset(compose([f"dataset={dataset}", *of_the_data(overrides)]).settings)
    except StbenchError as error:
        print(f"Skipping {dataset}: {error}", file=sys.stderr)
        return None


def of_the_data(overrides: list[str]) -> list[str]:
    return [item for item in overrides if item.startswith(("dataset.", "cache_dir="))]


def draw_clip_figures(folder: Path, name: str, dataset: Dataset, overrides: list[str]) -> list[str]:
    """Each on a clip of the paper's own action, if the dataset has it. Gives those that failed."""
    failed = []
    for figure, (actions, words) in CLIP_FIGURES.items():
        own = (c for a in actions for c in dataset.clips if c.labels[0].lower().startswith(a))
        clip, output = next(own, dataset.clips[0]), folder / f"{figure}_{name}.png"
        settings = f"dataset={name}", *of_the_data(overrides), *words.split()
        if not stbench("show", str(clip.path), "-o", str(output), *settings):
            failed.append(output.name)
    return failed


def draw_other_figures(folder: Path, runs: list[Run]) -> None:
    for figure, steps in DIAGRAMS.items():
        write_steps(folder / f"{figure}.png", steps)
    plots = confusion_plots([run for run in runs if run.part("method") in SGSH_METHODS])
    write_each((replace(plot, name=f"2016 figures7 8 {plot.name}") for plot in plots), folder)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for every run")
    parser.add_argument("--datasets", help="a,b,c; by default each experiment's, and weizmann")
    parser.add_argument(
        "--experiments",
        default=",".join(
            name for name in options("experiment") if name not in ("table2", "methods")
        ),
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
    present = {dataset: loaded(dataset, arguments.overrides) for dataset in datasets}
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
        tables = all_tables(runs := find_runs([folder]))
        for name, suffix in SUFFIXES.items():
            write_text(folder / f"tables.{suffix}", FORMATS[name](tables))
        if not stbench("report", str(folder), "-o", str(folder / "report.html")):
            failed.append("the report")
        draw_other_figures(folder / "figures", runs)
    for name, found in present.items():
        if found and not found.multilabel:  # neither paper pictures Hollywood's long scenes
            failed += draw_clip_figures(folder / "figures", name, found, arguments.overrides)
    if failed:
        print(f"Failed: {'; '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
