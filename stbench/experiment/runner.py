"""The one runner: from an experiment to its record, or to a trained method."""

from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from tqdm import tqdm

from stbench.core.clock import work_seconds
from stbench.datasets.clips import Dataset
from stbench.datasets.protocols import checked
from stbench.errors import StbenchError
from stbench.evaluation.protocol import VocabularyBlock, targets_of, vocabulary_blocks
from stbench.evaluation.record import Provenance, Record
from stbench.execution.cache import Entry
from stbench.execution.workers import one_thread
from stbench.experiment.classification import Outcome, classify_folds
from stbench.experiment.formats import formats
from stbench.experiment.recordings import Recordings
from stbench.experiment.stages import Experiment, Stages, with_stages
from stbench.experiment.summary import make_record, make_timeline_record, mirroring_notes
from stbench.pipeline.calibration import calibrate
from stbench.pipeline.model import TrainedMethod
from stbench.video.reading import USUAL_FPS
from stbench.video.resampling import Formats


def run_experiment(experiment: Experiment, provenance: Provenance) -> Record:
    def check(dataset: Dataset) -> Dataset:
        vocabulary_blocks(dataset := checked(dataset), experiment.blocks)
        return dataset

    return with_stages(experiment, partial(_run, provenance), check)


def _run(provenance: Provenance, stages: Stages) -> Record:
    dataset, experiment, method = stages.dataset, stages.experiment, stages.experiment.method
    blocks = vocabulary_blocks(dataset, experiment.blocks)
    if dataset.is_recordings:
        return _run_recordings(provenance, Recordings(stages), blocks)
    encoded = stages.encode(blocks)
    with stages.timed("classify"):
        outcomes = classify_folds(
            dataset,
            list(zip(blocks, encoded.signatures, strict=True)),
            len(method.sizes),
            method.classifier,
            experiment.seed,
            stages.cache,
            stages.workers,
        )
    return make_record(stages, encoded, outcomes, provenance)


def _run_recordings(
    provenance: Provenance, recordings: Recordings, blocks: list[VocabularyBlock]
) -> Record:
    stages, dataset, folds = recordings.stages, recordings.dataset, {}
    vocabularies, chunks = recordings.vocabularies(blocks), list[Entry]()
    for at, block in enumerate(blocks):
        timing = recordings.timing(block.training)
        vocabularies[at], windows = recordings.encode(vocabularies[at], block.training, timing)
        chunks += [chunk for recording in windows for chunk in recording.chunks]
        for number in tqdm(
            block.folds, "classify", disable=not stages.experiment.parallelism.progress, leave=False
        ):
            with stages.timed("classify"):
                fold, started = dataset.folds[number], work_seconds()
                learned = recordings.learn(windows, dataset.training(fold))
                timelines = list(recordings.timelines(windows, learned, fold.test))
            parameters = recordings.method.classifier.parameters(learned.fitted)
            parameters |= {"step": timing.step or 0, "window": timing.window or 0}
            folds[number] = Outcome(timelines, [parameters], work_seconds() - started)
    outcomes = [folds[number] for number in sorted(folds)]
    return make_timeline_record(recordings, vocabularies, chunks, outcomes, provenance)


def train_method(experiment: Experiment, fold: int | None) -> TrainedMethod:
    """Learn what a run learns for `fold`, counted from 0.

    With no `fold`: from the training clips of a dataset with one split, else from all its clips.
    """
    if experiment.imported:
        raise StbenchError("a model cannot run another program, so `train` takes no features=")
    return with_stages(experiment, partial(_train, fold))


def _train(fold: int | None, stages: Stages) -> TrainedMethod:
    dataset, experiment = stages.dataset, stages.experiment
    if fold is not None and not 0 <= fold < len(dataset.folds):
        raise StbenchError(f"--fold must be from 0 to {len(dataset.folds) - 1}")
    fold = 0 if len(dataset.folds) == 1 and dataset.folds[0].train is not None else fold
    if fold is None:
        training = np.arange(len(dataset.clips))
        block = VocabularyBlock((), training)
    else:
        training = dataset.training(dataset.folds[fold])
        block = next(b for b in vocabulary_blocks(dataset, experiment.blocks) if fold in b.folds)
    targets = targets_of(dataset, experiment.seed).of(training)
    if targets.truth.any(0).sum() < 2:
        raise StbenchError("training needs clips of two classes or more")
    if dataset.is_recordings:
        recordings = Recordings(stages)
        (vocabularies,) = recordings.vocabularies([block])
        timing = recordings.timing(block.training)
        vocabularies, windows = recordings.encode(vocabularies, block.training, timing)
        learned = recordings.learn(windows, training)
        fitted, sharpness, changes = learned.fitted, learned.sharpness, learned.changes
        damaged = [any(found.decoded_in_part for found in own) for own in recordings.extracted]
    else:
        encoded, changes = stages.encode([block]), None
        signatures = [channel.at(0)[training] for channel in encoded.signatures[0]]
        with one_thread():
            fitted = experiment.method.classifier.fit(signatures, targets)
            sharpness = calibrate(experiment.method.classifier, signatures, targets)
        rates = [own.fps or USUAL_FPS for own in formats(stages.shapes, stages.resampling)]
        timing = experiment.timing.for_clips([encoded.clips[i].frames / rates[i] for i in training])
        vocabularies, damaged = encoded.vocabularies[0], [c.decoded_in_part for c in encoded.clips]
    notes = [*dataset.notes, *mirroring_notes(experiment.method, [vocabularies])]
    if dataset.leaking and fold is not None:
        notes.append(f"LEAKING: it learned from flipped copies of fold {fold}'s test clips.")
    return TrainedMethod(
        replace(experiment.method, channels=tuple(own.channel for own in vocabularies)),
        stages.resampling,
        Formats.of(formats(stages.shapes, stages.resampling)),
        dataset.classes,
        [own.entries[0].arrays() for own in vocabularies],
        fitted,
        sharpness,
        {
            "dataset": dataset.title,
            "clips": sum(not dataset.clips[index].flipped for index in training),
            "words": [own.words[0] for own in vocabularies],
            "notes": notes,
            "partial": dataset.partial,
            "synthetic": dataset.synthetic,
            "decoded_in_part": sorted({clip.name for clip in compress(dataset.clips, damaged)}),
        },
        timing,
        changes,
    )
