"""A finished run as reports see it: its figures, its settings and what it is called."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from stbench.core.bouts import UNKNOWN, Event, from_runs
from stbench.errors import StbenchError
from stbench.evaluation import metrics
from stbench.evaluation.metrics import Floats
from stbench.evaluation.record import RESULTS_FILE, Record, read_record
from stbench.evaluation.segmentation import FIGURES, Tallies
from stbench.evaluation.settings import leaves, parsed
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
ELEVEN_POINT = "mean_average_precision_11_point"
_PRECISIONS = {
    "mean_average_precision": metrics.average_precisions,
    ELEVEN_POINT: metrics.eleven_point_precisions,
}
_ENOUGH_DENSITY = 0.95

K = TypeVar("K")
T = TypeVar("T")


class Mistake(NamedTuple):
    """A clip that was wrong in `wrong` of its `tests`, over all folds and vocabulary sizes."""

    clip: str
    labels: list[int]
    answers: list[int]  # the commonest first
    wrong: int
    tests: int
    margin: float  # the mean lead of a wrong class, with 0 for a test that was right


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
    def title(self) -> str:
        summary = self.record["dataset"]
        return PAPER_DATASETS.get(summary["name"], summary["title"])

    @property
    def dataset(self) -> str:
        """The dataset's title, never without its marks."""
        return marked(self.title, self.marks, self.distinction)

    @property
    def seed(self) -> Any:
        return self.record["config"].get("seed")

    @cached_property
    def parts(self) -> dict[str, str]:
        """The name of each part that it uses."""
        named = self.record["parts"].items()
        return {key: name for key, name in named if name and name != "none" and key != "experiment"}

    @cached_property
    def departures(self) -> dict[str, str]:
        pairs = (item.partition("=")[::2] for item in sorted(self.record["departures"]))
        return {key: value for key, value in pairs if not key.startswith("report.")}

    @cached_property
    def values(self) -> dict[str, Any]:
        """Every setting, by its dotted key."""
        changed = {key: parsed(text) for key, text in self.departures.items()}
        return changed | dict(leaves(self.record["config"])) | self.parts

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
            for part, name in self.parts.items()
            if name != usual.get(part) and part not in without
        ]
        changed = [f"{key}={value}" for key, value in self.departures.items()]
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
        return figure_name(self.record["headline"])

    @property
    def figures(self) -> list[str]:
        """The keys that `estimate` takes."""
        is_ranked = self.record["headline"] in _PRECISIONS
        return ["accuracy", "mean_class_accuracy", *(_PRECISIONS if is_ranked else ())]

    @property
    def points_per_frame(self) -> float:
        return self.record["points_per_frame"]

    @property
    def missed_density(self) -> float | None:
        """The density that was asked for, if the detector fell short of it."""
        wanted = self.values.get("density")
        return wanted if wanted and self.points_per_frame < _ENOUGH_DENSITY * wanted else None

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
        """(sizes, tests). A clip has a test in each fold that tests it."""
        return np.array([size["predicted"] for size in self.record["sizes"]], np.intp)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """(sizes, tests)"""
        return self.truth[np.arange(len(self.truth)), self.predicted]

    @property
    def errors(self) -> tuple[Floats, int]:
        """At each size, and out of how many tests."""
        return (~self.right).sum(1), len(self.truth)

    @cached_property
    def clips(self) -> dict[str, str]:
        """Each test clip once, with its group, in the order of an estimate's weights."""
        tested = self.record["tested"]
        return dict(zip(tested["clips"], tested["groups"], strict=True))

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        return np.unique(list(self.clips.values()), return_inverse=True)[1]

    @cached_property
    def _clip_of_test(self) -> NDArray[np.intp]:
        numbers = {clip: number for number, clip in enumerate(self.clips)}
        return np.array([numbers[clip] for clip in self.record["tested"]["clips"]])

    @cached_property
    def test_counts(self) -> NDArray[np.intp]:
        """(clips, classes): how often each clip was tested, under each of its labels."""
        counts = np.zeros((len(self.clips), len(self.classes)), np.intp)
        np.add.at(counts, self._clip_of_test, self.truth)
        return counts

    def by_class(self, key: str, weights: Floats) -> Floats:
        """(sizes, ..., classes): the values that the figure `key` is the mean of."""
        if key in _PRECISIONS:
            scores = (np.array(size["scores"]) for size in self.record["sizes"])
            return np.array([_PRECISIONS[key](self.truth, own, weights) for own in scores])
        return np.array([metrics.class_accuracies(self.truth, p, weights) for p in self.predicted])

    def by_size(self, key: str, weights: Floats) -> Floats:
        if key == "accuracy":
            return np.array([metrics.accuracy(self.truth, p, weights) for p in self.predicted])
        return metrics.over_classes(self.by_class(key, weights))

    def estimate(self, key: str) -> Estimate:
        """The figure `key`, as a mean over the vocabulary sizes."""

        def score(weights: Floats) -> Floats:
            return self.by_size(key, weights[..., self._clip_of_test]).mean(0)

        counts = self.test_counts.max(1, keepdims=True) if key == "accuracy" else self.test_counts
        sizes = counts.sum(0) ** 2 / np.maximum((counts**2).sum(0), 1)  # repeats add no clips
        return Estimate(score, self.groups, effective_size(sizes))

    @cached_property
    def headline(self) -> Estimate:
        return self.estimate(self.record["headline"])

    def size_figures(self, key: str) -> list[float]:
        return self.by_size(key, np.ones(len(self.truth))).tolist()

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The clips that were ever wrong, those that the classifier was surest of first."""
        margins = np.array([size["margins"] for size in self.record["sizes"]])
        tested, found = self.record["tested"], []
        for clip, tests in grouped(range(len(self.truth)), tested["clips"].__getitem__).items():
            if (wrong := ~self.right[:, tests]).any():
                answers = Counter(self.predicted[:, tests][wrong].tolist())
                labels, commonest = tested["labels"][tests[0]], dict(answers.most_common())
                margin = float((margins[:, tests] * wrong).mean())
                found.append(
                    Mistake(clip, labels, list(commonest), answers.total(), wrong.size, margin)
                )
        return sorted(found, key=lambda own: (-own.margin, -own.wrong / own.tests))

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


class TimelineRun(Run):
    """A run on long recordings. Its clips are the recordings, and its figures count frames."""

    @cached_property
    def tallies(self) -> Tallies:
        pairs = [
            (from_runs(t["truth"]), from_runs(t["predicted"])) for t in self.record["timelines"]
        ]
        return Tallies.of(pairs, self.classes)

    @property
    def figures(self) -> list[str]:
        return list(FIGURES)

    @property
    def errors(self) -> tuple[Floats, int]:
        confusion = self.tallies.confusion.sum(0).astype(int)
        return np.array([confusion.sum() - confusion.trace()]), int(confusion.sum())

    def by_class(self, key: str, weights: Floats) -> Floats:
        return self.tallies.class_accuracies(weights)[None]

    def by_size(self, key: str, weights: Floats) -> Floats:
        return self.tallies.figure(key, weights)[None]

    def estimate(self, key: str) -> Estimate:
        """Frames are far from independent, so a recording is worth no more than its bouts."""
        bouts = dict(zip(self.record["tested"]["clips"], self.record["timelines"], strict=True))
        size = sum(len(own["truth"]) for own in bouts.values())
        return replace(super().estimate(key), effective_size=size)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return []

    @cached_property
    def confusion(self) -> Floats:
        frames = self.tallies.confusion.sum(0)
        with np.errstate(invalid="ignore"):
            return frames / frames.sum(1, keepdims=True)

    def events(self, test: int, side: Literal["truth", "predicted"]) -> list[Event]:
        timeline, labels = self.record["timelines"][test], [*self.classes, UNKNOWN]
        return [
            Event(a / timeline["fps"], b / timeline["fps"], labels[n]) for a, b, n in timeline[side]
        ]


def run_of(record: Record, folder: Path) -> Run:
    return (TimelineRun if "timelines" in record else Run)(record, folder)


def figure_name(key: str) -> str:
    if key.startswith("f1_at_"):
        return f"F1 at {key[6:]}%"
    return "11-point mean average precision" if key == ELEVEN_POINT else key.replace("_", " ")


def marked(title: str, marks: Iterable[str], distinction: str = "") -> str:
    remarks = [f"{mark.upper()} data" for mark in marks] + [distinction] * bool(distinction)
    return f"{title} ({', '.join(remarks)})" if remarks else title


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def agree(runs: Sequence[Run]) -> bool:
    """Whether there are runs, and all scored alike on every clip, as repeats of one run do."""

    def outcome(run: Run) -> object:
        shares = run.headline.without_each_clip.tolist() if len(run.groups) > 1 else None
        return list(run.clips), run.headline.value, shares

    return bool(runs) and all(outcome(run) == outcome(runs[0]) for run in runs[1:])


def find_runs(folders: Sequence[Path]) -> list[Run]:
    """Every run in the folders or below them, once each, numbered in order."""
    paths: dict[Path, Path] = {}
    for folder in folders:
        found = [folder] if folder.is_file() else natsorted(folder.rglob(RESULTS_FILE))
        if not found:
            cause = f"holds no {RESULTS_FILE}" if folder.exists() else "does not exist"
            raise StbenchError(f"{folder} {cause}. Name a folder that `stbench run` wrote to.")
        paths.update((path.resolve(), path) for path in found)
    return numbered([run_of(read_record(path), path.parent) for path in paths.values()])


def numbered(runs: Sequence[Run]) -> list[Run]:
    """The runs numbered, with a distinction wherever one title covers several datasets or seeds."""

    def identity(run: Run) -> tuple[str, str]:
        return f"seed {run.seed}", f"clips {run.record['dataset']['fingerprint'][:8]}"

    identities: dict[str, set[tuple[str, str]]] = {}
    for run in runs:
        identities.setdefault(run.dataset, set()).add(identity(run))
    result = []
    for number, run in enumerate(runs, 1):
        namesakes = zip(identity(run), zip(*identities[run.dataset], strict=True), strict=True)
        distinction = ", ".join(own for own, others in namesakes if len(set(others)) > 1)
        result.append(replace(run, number=number, distinction=distinction))
    return result
