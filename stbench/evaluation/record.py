"""The result of a run, as it is stored in results.json."""

import json
from pathlib import Path
from typing import Any, TypedDict

from stbench.core.files import write_text
from stbench.errors import StbenchError

FORMAT_VERSION = 1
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
    scores: list[list[float]] | None  # of every class, where clips have several labels


class Provenance(TypedDict):
    """How a run was set up."""

    # Config names of method, detector, descriptor, encoding, classifier, scales, vocabulary,
    # guidance and flow; None for a part that the method does not use.
    parts: dict[str, str | None]
    departures: list[str]  # KEY=VALUE for each setting that differs from those parts' defaults
    config: dict[str, Any]
    command: str
    versions: dict[str, str]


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
    dataset: DatasetSummary
    tested: Tested
    sizes: list[SizeResult]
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
    if version != FORMAT_VERSION:
        raise StbenchError(
            f"{path} has format version {version!r}, and this stbench reads version "
            f"{FORMAT_VERSION}. Upgrade stbench."
        )
    if missing := sorted(Record.__required_keys__ - record.keys()):
        raise StbenchError(f"{path} is not a whole stbench result: it lacks {', '.join(missing)}")
    return record
