"""From the stages' outputs to the measured part of a result record."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.datasets.clips import Dataset
from stbench.experiment import metrics
from stbench.experiment.classification import Outcome
from stbench.experiment.extraction import Extracted
from stbench.experiment.keys import make_key
from stbench.experiment.protocol import class_table
from stbench.experiment.record import FORMAT_VERSION, DatasetSummary, Tested
from stbench.experiment.signatures import Signatures
from stbench.experiment.vocabularies import Vocabulary

_FIGURES = ("accuracy", "mean_class_accuracy", "mean_average_precision")


def summarise(
    dataset: Dataset,
    identities: Sequence[str],
    sizes: Sequence[int],
    clips: Sequence[Extracted],
    vocabularies: Sequence[Sequence[Vocabulary]],
    signatures: Sequence[Sequence[Signatures]],
    outcomes: Sequence[Outcome],
) -> dict[str, Any]:
    indices = [index for fold in dataset.folds for index in fold.test]
    truth = class_table(dataset)[indices]
    results: list[dict[str, Any]] = [
        {"size": size, "words": _words(vocabularies, step)}
        | _size_result(truth, outcome, dataset.multilabel)
        for step, (size, outcome) in enumerate(zip(sizes, outcomes, strict=True))
    ]
    means = {
        name: None if results[0][name] is None else float(np.mean([r[name] for r in results]))
        for name in _FIGURES
    }
    tested = Tested(
        clips=[dataset.clips[index].name for index in indices],
        groups=[dataset.clips[index].group for index in indices],
        folds=[number for number, fold in enumerate(dataset.folds) for _ in fold.test],
        labels=[np.flatnonzero(row).tolist() for row in truth],
    )
    return {
        "format_version": FORMAT_VERSION,
        **means,
        "headline": "mean_average_precision" if dataset.multilabel else "mean_class_accuracy",
        "n_test": len(indices),
        "partial": dataset.partial,
        "synthetic": dataset.synthetic,
        "dataset": _dataset_summary(dataset, identities),
        **_clip_counts(dataset, clips),
        "compute_seconds": _compute_seconds(clips, vocabularies, signatures, outcomes),
        "tested": tested,
        "sizes": results,
    }


def _words(vocabularies: Sequence[Sequence[Vocabulary]], step: int) -> dict[str, list[int]]:
    return {
        blocks[0].channel.name: [block.words[step % len(block.words)] for block in blocks]
        for blocks in zip(*vocabularies, strict=True)
    }


def _size_result(truth: NDArray[np.bool_], outcome: Outcome, multilabel: bool) -> dict[str, Any]:
    scores, once = np.concatenate(outcome.scores), np.ones(len(truth))
    predicted = scores.argmax(1)
    by_class = metrics.class_accuracies(truth, predicted, once)
    scores = scores.round(6)
    precision = None
    if multilabel:
        precision = float(metrics.over_classes(metrics.average_precisions(truth, scores, once)))
    return {
        "accuracy": float(metrics.accuracy(truth, predicted, once)),
        "mean_class_accuracy": float(metrics.over_classes(by_class)),
        "mean_average_precision": precision,
        "parameters": outcome.parameters,
        "predicted": predicted.tolist(),
        "top_scores": scores.max(1).tolist(),
        "scores": scores.tolist() if multilabel else None,
    }


def _dataset_summary(dataset: Dataset, identities: Sequence[str]) -> DatasetSummary:
    labels = [(clip.labels, clip.flipped) for clip in dataset.clips]
    folds = [(fold.test, fold.train) for fold in dataset.folds]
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
    vocabularies: Sequence[Sequence[Vocabulary]],
    signatures: Sequence[Sequence[Signatures]],
    outcomes: Sequence[Outcome],
) -> dict[str, float]:
    codebooks = {book for block in vocabularies for channel in block for book in channel.codebooks}
    batches = {batch for block in signatures for channel in block for batch in channel.batches}
    return {
        **{
            stage: sum(clip.seconds.get(stage, 0.0) for clip in clips)
            for stage in ("decode", "guidance", "detect", "describe")
        },
        "vocabulary": sum(entry.header()["seconds"] for entry in codebooks),
        "encode": sum(entry.header()["seconds"] for entry in batches),
        "classify": sum(outcome.seconds for outcome in outcomes),
    }
