"""A finished run as reports see it: its figures, its settings and what it is called."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from stbench.errors import StbenchError
from stbench.evaluation import metrics
from stbench.evaluation.metrics import Floats
from stbench.evaluation.record import RESULTS_FILE, Record, read_record
from stbench.evaluation.statistics import Estimate, effective_size

PAPER_DATASETS = {
    "kth": "KTH",
    "ucf_sports9": "UCF Sports, 9 classes",
    "ucf_sports10": "UCF Sports, 10 classes",
    "hollywood": "Hollywood",
}
_PAPER_PARTS = {
    "method": "bow",
    "descriptor": "sift3d",
    "encoding": "bow",
    "classifier": "rbf",
    "scales": "paper",
    "vocabulary": "paper",
}
SGSH_METHODS = ("sgsh", "sh")
_SGSH_PARTS = _PAPER_PARTS | {"detector": "dog", "descriptor": "cube_sift", "vocabulary": "quick"}


@dataclass(frozen=True, eq=False)
class Run:
    record: Record
    folder: Path = Path()
    number: int = 1
    distinction: str = ""  # what tells its data and seed from those of other runs in a report

    def part(self, name: str) -> str:
        return self.record["parts"].get(name) or "none"

    @property
    def classes(self) -> list[str]:
        return self.record["dataset"]["classes"]

    @property
    def marks(self) -> list[str]:
        return [mark for mark in ("synthetic", "partial", "leaking") if self.record.get(mark)]

    @property
    def dataset(self) -> str:
        """The dataset's title, never without its marks."""
        summary = self.record["dataset"]
        title = PAPER_DATASETS.get(summary["name"], summary["title"])
        remarks = [f"{mark.upper()} data" for mark in self.marks]
        remarks += [self.distinction] if self.distinction else []
        return f"{title} ({', '.join(remarks)})" if remarks else title

    @property
    def method(self) -> str:
        """The detector, for the 2012 method; otherwise the method's name."""
        return self.part("detector" if self.part("method") == "bow" else "method")

    def settings(self, without: Collection[str] = ()) -> list[str]:
        """KEY=VALUE for whatever is not as in the papers, but for the choices in `without`.

        "flow" leaves out the choice of flow, and "flow." the changes to its parameters.
        """
        usual = _SGSH_PARTS if self.part("method") in SGSH_METHODS else _PAPER_PARTS
        chosen = [
            f"{part}={name}"
            for part, name in self.record["parts"].items()
            if name not in (None, "none", usual.get(part)) and part not in without
        ]
        changed = sorted(self.record["departures"])
        return chosen + [item for item in changed if item.split(".")[0] + "." not in without]

    def label(self, without: Collection[str] = ()) -> str:
        """The data and settings. Runs with one label differ only by the choices in `without`."""
        return ", ".join([self.dataset, *self.settings(without)])

    @property
    def name(self) -> str:
        named_by = "detector" if self.part("method") == "bow" else "method"
        return f"{self.method} on {self.label([named_by])}"

    @property
    def follows_paper(self) -> bool:
        """Whether the run may be set against the 2012 paper's figures."""
        is_theirs = self.record["dataset"]["name"] in PAPER_DATASETS
        return is_theirs and not self.marks and not self.settings(["detector"])

    @property
    def metric(self) -> str:
        return self.record["headline"].replace("_", " ")

    @property
    def seconds(self) -> float:
        """The time of all the work on one core, cached or not."""
        return sum(self.record["compute_seconds"].values())

    @property
    def feature_seconds(self) -> float:
        stages = ("decode", "guidance", "detect", "describe")
        return sum(self.record["compute_seconds"].get(stage, 0) for stage in stages)

    @cached_property
    def truth(self) -> NDArray[np.bool_]:
        return metrics.truth_table(self.record["tested"]["labels"], len(self.classes))

    @cached_property
    def predicted(self) -> NDArray[np.intp]:
        """(sizes, clips)"""
        return np.array([size["predicted"] for size in self.record["sizes"]], np.intp)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """(sizes, clips)"""
        return self.truth[np.arange(len(self.truth)), self.predicted]

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        return np.unique(self.record["tested"]["groups"], return_inverse=True)[1]

    def by_class(self, key: str, weights: Floats) -> Floats:
        """(sizes, ..., classes): the values that the figure `key` is the mean of."""
        if key == "mean_average_precision":
            scores = (np.array(size["scores"]) for size in self.record["sizes"])
            return np.array([metrics.average_precisions(self.truth, s, weights) for s in scores])
        return np.array([metrics.class_accuracies(self.truth, p, weights) for p in self.predicted])

    def by_size(self, key: str, weights: Floats) -> Floats:
        if key == "accuracy":
            return np.array([metrics.accuracy(self.truth, p, weights) for p in self.predicted])
        return metrics.over_classes(self.by_class(key, weights))

    def estimate(self, key: str) -> Estimate:
        """The figure `key`, as a mean over the vocabulary sizes."""
        size = len(self.truth) if key == "accuracy" else effective_size(self.truth.sum(0))
        return Estimate(lambda weights: self.by_size(key, weights).mean(0), self.groups, size)

    @cached_property
    def headline(self) -> Estimate:
        return self.estimate(self.record["headline"])

    def size_figures(self, key: str) -> list[float]:
        return [size[key] for size in self.record["sizes"]]  # type: ignore[literal-required]

    @cached_property
    def confusion(self) -> Floats:
        """(true, predicted): the share of each class's clips, over all sizes; NaN with no clips.

        A clip with several labels counts under each, and as right under each if it is right.
        """
        clips, labels = np.nonzero(self.truth)
        answers = np.where(self.right[:, clips], labels, self.predicted[:, clips])
        count = len(self.classes)
        cells = np.bincount((labels * count + answers).ravel(), minlength=count**2)
        cells = cells.reshape(count, count)
        with np.errstate(invalid="ignore"):
            return cells / cells.sum(1, keepdims=True)


def find_runs(folders: Sequence[Path]) -> list[Run]:
    """Every run in the folders or below them, once each, numbered in order."""
    paths: dict[Path, Path] = {}
    for folder in folders:
        found = [folder] if folder.is_file() else natsorted(folder.rglob(RESULTS_FILE))
        if not found:
            cause = f"holds no {RESULTS_FILE}" if folder.exists() else "does not exist"
            raise StbenchError(f"{folder} {cause}. Name a folder that `stbench run` wrote to.")
        paths.update((path.resolve(), path) for path in found)
    return numbered([Run(read_record(path), path.parent) for path in paths.values()])


def numbered(runs: Sequence[Run]) -> list[Run]:
    """The runs numbered, with a distinction wherever one title covers several datasets or seeds."""

    def identity(run: Run) -> tuple[str, str]:
        seed = run.record["config"].get("seed")
        return f"seed {seed}", f"clips {run.record['dataset']['fingerprint'][:8]}"

    identities: dict[str, set[tuple[str, str]]] = {}
    for run in runs:
        identities.setdefault(run.dataset, set()).add(identity(run))
    result = []
    for number, run in enumerate(runs, 1):
        namesakes = zip(identity(run), zip(*identities[run.dataset], strict=True), strict=True)
        distinction = ", ".join(own for own, others in namesakes if len(set(others)) > 1)
        result.append(Run(run.record, run.folder, number, distinction))
    return result
