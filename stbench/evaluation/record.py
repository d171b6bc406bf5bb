"""The result of a run, as it is stored in results.json."""

import json
import math
from contextlib import suppress
from itertools import starmap
from operator import contains, ge
from pathlib import Path
from types import UnionType
from typing import Any, NotRequired, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

from stbench.core.files import write_text
from stbench.errors import StbenchError

FORMAT_VERSION = 2
RESULTS_FILE = "results.json"


class DatasetSummary(TypedDict):
    name: str  # the config's name: kth, folder, ...
    title: str  # the name, or for a folder the name of its manifest's or its own folder
    protocol: str
    classes: list[str]
    n_clips: int
    n_folds: int
    fingerprint: str  # of the clips' content, labels and folds
    notes: list[str]


class Tested(TypedDict):
    """Parallel lists, with an entry for each test clip of each fold."""

    clips: list[str]
    groups: list[str]
    folds: list[int]
    labels: list[list[int]]  # indices into the dataset's classes


class SizeResult(TypedDict):
    size: int
    words: dict[str, list[int]]  # by channel, the size that each vocabulary block really used
    accuracy: float
    mean_class_accuracy: float
    mean_average_precision: float | None
    parameters: list[dict[str, float]]  # what cross-validation chose in each fold
    predicted: list[int]  # the top class for each entry of `tested`
    top_scores: list[float]
    margins: list[float]  # how far the top class led; larger is surer
    scores: list[list[float]] | None  # of every class, where clips have several labels


class Timeline(TypedDict):
    """A tested recording, as runs of frames: start, stop and class, or -1 for no label."""

    fps: float
    truth: list[list[int]]
    predicted: list[list[int]]


class Source(TypedDict):
    """Where a clip was when the run read it."""

    path: str
    span: list[float] | None  # its start and end
    in_seconds: bool  # or else in frames


class Provenance(TypedDict):
    """How a run was set up."""

    # Config names of method, detector, descriptor, encoding, classifier, scales, vocabulary,
    # guidance, flow, protocol and experiment; None for a part that the run does not use.
    parts: dict[str, str | None]
    departures: list[str]  # KEY=VALUE for each setting that differs from those parts' defaults
    config: dict[str, Any]
    command: str
    working_folder: str  # which the command's paths start from
    versions: dict[str, str]
    outside_code: dict[str, str]  # a fingerprint of each function or class that is not stbench's


class Record(Provenance):
    """Figures at the top level are means over the vocabulary sizes, from 0 to 1."""

    format_version: int
    accuracy: float
    mean_class_accuracy: float
    mean_average_precision: float | None
    headline: str  # the key of the protocol's own figure
    n_test: int
    partial: bool
    synthetic: bool
    leaking: bool  # copies of test clips were left in training, on purpose
    dataset: DatasetSummary
    sources: dict[str, Source]  # of the misclassified clips, by name
    tested: Tested
    sizes: list[SizeResult]
    # Only for recordings, whose sizes have no `predicted`, `top_scores` or `margins`.
    timelines: NotRequired[list[Timeline]]
    frame_accuracy: NotRequired[float]
    edit_score: NotRequired[float]
    f1_at_10: NotRequired[float]
    f1_at_25: NotRequired[float]
    f1_at_50: NotRequired[float]
    frames: int
    frames_kept: int  # by guidance; all without it
    points_per_frame: float  # of the first channel, over all frames
    class_counts: dict[str, dict[str, int]]  # by class: clips, frames, frames_kept, points
    # Names of clips, under without_points, decoded_in_part and without_kept_frame.
    flagged: dict[str, list[str]]
    seconds: dict[str, float]  # by stage, the time that this run waited
    # By stage (decode, guidance, detect, describe, vocabulary, encode, classify), the one-core
    # time of the work itself, whether this run did it or found it in the cache.
    compute_seconds: dict[str, float]


def write_record(record: Record, path: Path) -> None:
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_record(path: Path) -> Record:
    try:
        record = json.loads(path.read_bytes())
        version = record["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StbenchError(f"{path} is not a readable stbench result: {error}") from error
    if version == 1:
        with suppress(KeyError, TypeError):  # the checks below name what is wrong
            _upgrade(record)
    elif version != FORMAT_VERSION:
        raise StbenchError(
            f"{path} has format version {version!r}, and this stbench reads up to version "
            f"{FORMAT_VERSION}. Upgrade stbench."
        )
    if missing := sorted(Record.__required_keys__ - record.keys()):
        raise StbenchError(f"{path} is not a whole stbench result: it lacks {', '.join(missing)}")
    if fault := _wrong_type(record, Record, "") or _misfit(record):
        raise StbenchError(f"{path} is not a sound stbench result: {fault}")
    return record


def _upgrade(record: dict[str, Any]) -> None:
    """From version 1."""
    record |= {"leaking": False, "sources": {}, "outside_code": {}, "working_folder": ""}
    for size in record["sizes"]:
        size["margins"] = [0.0] * len(size["predicted"])


def _wrong_type(value: Any, kind: Any, name: str) -> str | None:
    """The first value that is not as its annotation says."""
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return None if value is None else _wrong_type(value, inner[0], name)
    if is_typeddict(kind) and isinstance(value, dict):
        items = [
            (value.get(key), own, f"{name}.{key}")
            for key, own in get_type_hints(kind).items()
            if key in value or key in kind.__required_keys__
        ]
    elif origin in (list, dict) and isinstance(value, origin):
        items = [(item, inner[-1], name) for item in (value.values() if origin is dict else value)]
    elif kind is Any or type(value) is kind is not float or (kind is float and _is_finite(value)):
        return None
    else:
        return f"{name[1:]} cannot be {value!r:.40}"
    return next(filter(None, starmap(_wrong_type, items)), None)


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _misfit(record: Record) -> str | None:
    """The first list that does not fit the others."""
    tested, classes = record["tested"], range(len(record["dataset"]["classes"]))
    if not (record["sizes"] and record["n_test"] and record["frames"] > 0):
        return "it has no figures"
    if not _is_finite(record.get(record["headline"])):
        return f"it has no {record['headline']}"
    if any(not own or not set(own) <= set(classes) for own in tested["labels"]):
        return "tested.labels names a class that it lacks"
    if "timelines" in record:
        return _timeline_misfit(record["timelines"], record["n_test"], len(classes))
    for size in record["sizes"]:
        scores = size["scores"] if record["headline"] == "mean_average_precision" else None
        lists: list[Any] = [
            *tested.values(),
            size["predicted"],
            size["top_scores"],
            size["margins"],
        ]
        if {*map(len, lists), len(scores or size["predicted"])} != {record["n_test"]}:
            return "its lists of test clips differ in length"
        widths = {len(row) for row in scores or ()} - {len(classes)}
        if widths or not set(size["predicted"]) <= set(classes):
            return "its predictions name a class that it lacks"
        right = sum(map(contains, tested["labels"], size["predicted"])) / record["n_test"]
        if abs(right - size["accuracy"]) > 1e-6:
            return "its accuracy is not that of its predictions"
    return None


def _timeline_misfit(timelines: list[Timeline], count: int, classes: int) -> str | None:
    if len(timelines) != count:
        return "its lists of test clips differ in length"
    for own in timelines:
        for rows, least in ((own["truth"], -1), (own["predicted"], 0)):
            if not rows or {*map(len, rows)} != {3} or own["fps"] <= 0:
                return "a timeline is not a list of bouts"
            starts, stops, labels = zip(*rows, strict=True)
            if (*starts, own["truth"][-1][-2]) != (0, *stops) or any(map(ge, starts, stops)):
                return "a timeline's bouts do not follow each other"
            if not least <= min(labels) <= max(labels) < classes:
                return "a timeline names a class that it lacks"
    return None
