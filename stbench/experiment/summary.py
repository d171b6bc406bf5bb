"""From the stages' outputs to the result record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import runs
from stbench.datasets.clips import Clip, Dataset
from stbench.evaluation import metrics
from stbench.evaluation.protocol import class_table
from stbench.evaluation.record import (
    FORMAT_VERSION,
    DatasetSummary,
    Provenance,
    Record,
    Source,
    Tested,
    Timeline,
)
from stbench.evaluation.segmentation import FIGURES, Tallies
from stbench.execution.cache import Entry
from stbench.execution.keys import make_key
from stbench.experiment.classification import Outcome
from stbench.experiment.extraction import Extracted
from stbench.experiment.recordings import Recordings
from stbench.experiment.stages import Encoded, Stages
from stbench.experiment.vocabularies import Vocabularies
from stbench.pipeline.method import Method
from stbench.video.reader import Seconds

_METRICS = ("accuracy", "mean_class_accuracy", "mean_average_precision")


def make_record(
    stages: Stages, encoded: Encoded, outcomes: Sequence[Outcome], provenance: Provenance
) -> Record:
    dataset, sizes = stages.dataset, stages.experiment.method.sizes
    indices = [index for fold in dataset.folds for index in fold.test]
    truth = class_table(dataset)[indices]
    results: list[dict[str, Any]] = [
        {"size": size, "words": _words(encoded.vocabularies, step)}
        | _size_result(truth, outcome, dataset.multilabel)
        for step, (size, outcome) in enumerate(zip(sizes, outcomes, strict=True))
    ]
    means = {
        name: None if results[0][name] is None else float(np.mean([r[name] for r in results]))
        for name in _METRICS
    }
    right = np.all([truth[np.arange(len(truth)), own["predicted"]] for own in results], 0)
    missed = [dataset.clips[index] for index in np.compress(~right, indices)]
    own = {
        **means,
        "headline": "mean_average_precision" if dataset.multilabel else "mean_class_accuracy",
        "sources": {clip.name: _source(clip) for clip in missed},
        "sizes": results,
    }
    batches = [batch for block in encoded.signatures for own in block for batch in own.batches]
    seconds = _compute_seconds(encoded.clips, encoded.vocabularies, batches, outcomes)
    return _record(
        stages, encoded.clips, encoded.vocabularies, own | {"compute_seconds": seconds}, provenance
    )


def make_timeline_record(
    recordings: Recordings,
    vocabularies: list[list[Vocabularies]],
    chunks: Sequence[Entry],
    outcomes: Sequence[Outcome],
    provenance: Provenance,
) -> Record:
    """`outcomes` has an item a fold, whose scores are its recordings' labels."""
    dataset, fps = recordings.dataset, recordings.segments[0].fps
    truth = [recordings.truth[index] for fold in dataset.folds for index in fold.test]
    pairs = list(zip(truth, (labels for fold in outcomes for labels in fold.scores), strict=True))
    tallies = Tallies.of(pairs, dataset.classes)
    figures: dict[str, Any] = {
        key: float(tallies.figure(key, np.ones(len(pairs)))) for key in FIGURES
    }
    figures |= {"accuracy": figures["frame_accuracy"], "mean_average_precision": None}
    size = {"size": recordings.method.sizes[0], "words": _words(vocabularies, 0), **figures}
    size |= {"parameters": [fold.parameters[0] for fold in outcomes], "scores": None}
    segments = [found for own in recordings.extracted for found in own]
    own = {
        **figures,
        "headline": "frame_accuracy",
        "sources": {},
        "sizes": [size | {key: [] for key in ("predicted", "top_scores", "margins")}],
        "timelines": [
            Timeline(fps=fps, truth=runs(true).tolist(), predicted=runs(found).tolist())
            for true, found in pairs
        ],
        "compute_seconds": _compute_seconds(segments, vocabularies, chunks, outcomes),
    }
    wholes = list(map(_whole, recordings.extracted, (own.frames for own in recordings.segments)))
    return _record(recordings.stages, wholes, vocabularies, own, provenance)


def _whole(segments: Sequence[Extracted], frames: int) -> Extracted:
    """A recording's counts, without those of its segments' margins."""
    share = frames / sum(own.frames for own in segments)
    return replace(
        segments[0],
        counts=(round(share * sum(own.counts[0] for own in segments)),),
        frames=frames,
        frames_kept=round(share * sum(own.frames_kept for own in segments)),
        decoded_in_part=any(own.decoded_in_part for own in segments),
        without_kept_frame=all(own.without_kept_frame for own in segments),
    )


def _record(
    stages: Stages,
    clips: Sequence[Extracted],
    vocabularies: list[list[Vocabularies]],
    own: dict[str, Any],
    provenance: Provenance,
) -> Record:
    dataset = stages.dataset
    indices = [index for fold in dataset.folds for index in fold.test]
    tested = Tested(
        clips=[dataset.clips[index].name for index in indices],
        groups=[dataset.clips[index].group for index in indices],
        folds=[number for number, fold in enumerate(dataset.folds) for _ in fold.test],
        labels=[np.flatnonzero(row).tolist() for row in class_table(dataset)[indices]],
    )
    record = {
        "format_version": FORMAT_VERSION,
        **own,
        "n_test": len(indices),
        "partial": dataset.partial,
        "synthetic": dataset.synthetic,
        "leaking": dataset.leaking,
        "dataset": _dataset_summary(stages),
        **_clip_counts(dataset, clips),
        "seconds": {**stages.seconds, "total": sum(stages.seconds.values())},
        "tested": tested,
    }
    record["dataset"]["notes"] += mirroring_notes(stages.experiment.method, vocabularies)
    return cast(Record, record | provenance)


def mirroring_notes(method: Method, vocabularies: list[list[Vocabularies]]) -> list[str]:
    count = sum(tuple(own.channel for own in block) != method.channels for block in vocabularies)
    where = f" with {count} of the {len(vocabularies)} vocabularies" * (count < len(vocabularies))
    return [
        f"Training classes differ by left and right, so no mirror images were used{where}."
    ] * bool(count)


def _source(clip: Clip) -> Source:
    span = clip.span and list(map(float, clip.span))
    return Source(path=str(clip.path), span=span, in_seconds=isinstance(clip.span, Seconds))


def _words(vocabularies: Sequence[Sequence[Vocabularies]], step: int) -> dict[str, list[int]]:
    return {
        blocks[0].channel.name: [block.words[step % len(block.words)] for block in blocks]
        for blocks in zip(*vocabularies, strict=True)
    }


def _size_result(truth: NDArray[np.bool_], outcome: Outcome, multilabel: bool) -> dict[str, Any]:
    scores, margins = np.concatenate(outcome.scores, 1)
    runner_up, best = np.sort(margins)[:, -2:].T
    predicted, balanced = scores.argmax(1), metrics.mean_class_accuracy(truth, scores)
    scores = scores.round(6)
    return {
        "accuracy": float(metrics.accuracy(truth, predicted, np.ones(len(truth)))),
        "mean_class_accuracy": balanced,
        "mean_average_precision": metrics.mean_average_precision(truth, scores)
        if multilabel
        else None,
        "parameters": outcome.parameters,
        "predicted": predicted.tolist(),
        "top_scores": scores.max(1).tolist(),
        "margins": (best - runner_up).round(6).tolist(),
        "scores": scores.tolist() if multilabel else None,
    }


def _dataset_summary(stages: Stages) -> DatasetSummary:
    dataset, identities = stages.dataset, stages.identities
    labels = [(clip.events or clip.labels, clip.flipped) for clip in dataset.clips]
    folds = [(fold.test, fold.train) for fold in stages.experiment.dataset.folds]
    return DatasetSummary(
        name=dataset.name,
        title=dataset.title,
        protocol=dataset.protocol,
        classes=list(dataset.classes),
        n_clips=sum(not clip.flipped for clip in dataset.clips),
        n_folds=len(dataset.folds),
        fingerprint=make_key(identities, labels, folds),
        notes=list(dataset.notes),
    )


def _clip_counts(dataset: Dataset, clips: Sequence[Extracted]) -> dict[str, Any]:
    originals = [pair for pair in zip(dataset.clips, clips, strict=True) if not pair[0].flipped]
    total: Counter[str] = Counter()
    by_class: dict[str, Counter[str]] = {label: Counter() for label in dataset.classes}
    for clip, found in originals:
        counts = {
            "clips": 1,
            "frames": found.frames,
            "frames_kept": found.frames_kept,
            "points": found.counts[0],
        }
        for counter in (total, *(by_class[label] for label in clip.labels)):
            counter.update(counts)
    return {
        "frames": total["frames"],
        "frames_kept": total["frames_kept"],
        "points_per_frame": total["points"] / total["frames"],
        "class_counts": {label: dict(counts) for label, counts in by_class.items()},
        "flagged": {
            "without_points": [clip.name for clip, found in originals if not found.counts[0]],
            "decoded_in_part": [clip.name for clip, found in originals if found.decoded_in_part],
            "without_kept_frame": [c.name for c, found in originals if found.without_kept_frame],
        },
    }


def _compute_seconds(
    clips: Sequence[Extracted],
    vocabularies: list[list[Vocabularies]],
    signatures: Sequence[Entry],
    outcomes: Sequence[Outcome],
) -> dict[str, float]:
    learned = {entry for block in vocabularies for own in block for entry in own.entries}
    return {
        **{
            stage: sum(clip.seconds.get(stage, 0.0) for clip in clips)
            for stage in ("decode", "guidance", "detect", "describe")
        },
        "vocabulary": sum(entry.header()["seconds"] for entry in learned),
        "encode": sum(entry.header()["seconds"] for entry in set(signatures)),
        "classify": sum(outcome.seconds for outcome in outcomes),
    }
