"""The one runner: from an experiment to its record, or to a trained method."""

from functools import partial

import numpy as np

from stbench.errors import StbenchError
from stbench.evaluation.protocol import VocabularyBlock, targets_of, vocabulary_blocks
from stbench.evaluation.record import Provenance, Record
from stbench.execution.workers import one_thread
from stbench.experiment.classification import classify_folds
from stbench.experiment.formats import formats
from stbench.experiment.stages import Experiment, Stages, with_stages
from stbench.experiment.summary import make_record
from stbench.pipeline.calibration import calibrate
from stbench.pipeline.model import TrainedMethod
from stbench.video.resampling import Formats


def run_experiment(experiment: Experiment, provenance: Provenance) -> Record:
    return with_stages(experiment, partial(_run, provenance))


def _run(provenance: Provenance, stages: Stages) -> Record:
    dataset, experiment, method = stages.dataset, stages.experiment, stages.experiment.method
    blocks = vocabulary_blocks(dataset, experiment.blocks)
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


def train_method(experiment: Experiment, fold: int | None) -> TrainedMethod:
    """Learn what a run learns for `fold`, counted from 0.

    With no `fold`: from the training clips of a dataset with one split, else from all its clips.
    """
    if experiment.imported:
        raise StbenchError("a model cannot run another program, so `train` takes no features=")
    if fold is not None and not 0 <= fold < len(experiment.dataset.folds):
        raise StbenchError(f"--fold must be from 0 to {len(experiment.dataset.folds) - 1}")
    return with_stages(experiment, partial(_train, fold))


def _train(fold: int | None, stages: Stages) -> TrainedMethod:
    dataset, experiment = stages.dataset, stages.experiment
    fold = 0 if len(dataset.folds) == 1 else fold
    if fold is None:
        training = np.arange(len(dataset.clips))
        block = VocabularyBlock((), training)
    else:
        training = dataset.training(dataset.folds[fold])
        block = next(b for b in vocabulary_blocks(dataset, experiment.blocks) if fold in b.folds)
    targets = targets_of(dataset, experiment.seed).of(training)
    if targets.truth.any(0).sum() < 2:
        raise StbenchError("training needs clips of two classes or more")
    encoded = stages.encode([block])
    signatures = [channel.at(0)[training] for channel in encoded.signatures[0]]
    with one_thread():
        fitted = experiment.method.classifier.fit(signatures, targets)
        sharpness = calibrate(experiment.method.classifier, signatures, targets)
    flagged = zip(dataset.clips, encoded.clips, strict=True)
    return TrainedMethod(
        experiment.method,
        stages.resampling,
        Formats.of(formats(stages.shapes, stages.resampling)),
        dataset.classes,
        [learned.entries[0].arrays() for learned in encoded.vocabularies[0]],
        fitted,
        sharpness,
        {
            "dataset": dataset.title,
            "clips": sum(not dataset.clips[index].flipped for index in training),
            "words": [learned.words[0] for learned in encoded.vocabularies[0]],
            "notes": list(dataset.notes),
            "partial": dataset.partial,
            "synthetic": dataset.synthetic,
            "decoded_in_part": sorted({c.name for c, found in flagged if found.decoded_in_part}),
        },
    )
