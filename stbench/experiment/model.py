"""A trained method: training it, and scoring new footage with it."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Footage
from stbench.core.stages import Arrays, Features
from stbench.errors import StbenchError
from stbench.experiment.classification import Trainer
from stbench.experiment.features import channel_points, channel_view, footage_features
from stbench.experiment.method import Method
from stbench.experiment.protocol import Block, class_table, vocabulary_blocks
from stbench.experiment.runner import Experiment, Stages, resiliently
from stbench.experiment.workers import one_thread
from stbench.video import Resampling


@dataclass(frozen=True)
class Model:
    method: Method
    resampling: Resampling
    classes: tuple[str, ...]
    codebooks: list[Arrays]  # by channel
    support: list[NDArray[np.float32]]  # by channel, the signatures of the support clips
    machine: Arrays
    trained_on: dict[str, Any]

    @cached_property
    def _signers(self) -> list[Any]:
        pairs = zip(self.method.channels, self.codebooks, strict=True)
        return [channel.encoder.signer([codebook]) for channel, codebook in pairs]

    def signatures(self, footage: Footage) -> list[NDArray[np.float32]]:
        """One for each channel."""
        channels = self.method.channels
        points = channel_points(footage, channels)
        requests = [(found, c.descriptor) for found, c in zip(points, channels, strict=True)]
        parts: list[list[Features]] = [[] for _ in channels]
        for index, features in footage_features(footage, requests):
            parts[index].append(features)
        signers = zip(self._signers, channels, parts, strict=True)
        return [sign(channel_view(channel, own))[0] for sign, channel, own in signers]

    def scores(self, signatures: list[list[NDArray[np.float32]]]) -> NDArray[np.float64]:
        """(clips, classes), from each clip's `signatures`."""
        by_channel = [np.stack(rows) for rows in zip(*signatures, strict=True)]
        if [a.shape[1:] for a in by_channel] != [b.shape[1:] for b in self.support]:
            raise StbenchError("the model's vocabularies and its classifier do not fit each other")
        classifier = self.method.classifier
        return classifier.scores(self.machine, classifier.compare(by_channel, self.support))


def train_model(experiment: Experiment, fold: int | None) -> Model:
    """Learn what a run learns for `fold`, counted from 0.

    With no `fold`: from the training clips of a dataset with one split, else from all its clips.
    """
    if experiment.imported:
        raise StbenchError("a model cannot run another program, so `train` takes no features=")
    if fold is not None and not 0 <= fold < len(experiment.dataset.folds):
        raise StbenchError(f"--fold must be from 0 to {len(experiment.dataset.folds) - 1}")
    return resiliently(experiment, partial(_train, fold))


def _train(fold: int | None, stages: Stages) -> Model:
    dataset, experiment = stages.dataset, stages.experiment
    method, truth = experiment.method, class_table(dataset)
    fold = 0 if len(dataset.folds) == 1 else fold
    if fold is None:
        training = np.arange(len(dataset.clips))
        block = Block((), training)
    else:
        training = dataset.training(dataset.folds[fold])
        block = next(b for b in vocabulary_blocks(dataset, experiment.blocks) if fold in b.folds)
    if truth[training].any(0).sum() < 2:
        raise StbenchError("training needs clips of two classes or more")
    encoded = stages.encode([block])
    signatures = [channel.at(0)[training] for channel in encoded.signatures[0]]
    trainer = Trainer(method.classifier, truth, dataset.groups, dataset.multilabel, experiment.seed)
    with one_thread():
        machine = trainer.fit(method.classifier.compare(signatures, signatures), training)
    flagged = zip(dataset.clips, encoded.clips, strict=True)
    return Model(
        method,
        experiment.resampling,
        dataset.classes,
        [vocabulary.codebooks[0].arrays() for vocabulary in encoded.vocabularies[0]],
        [channel[machine["support"]] for channel in signatures],
        machine,
        {
            "dataset": dataset.title,
            "clips": sum(not dataset.clips[index].flipped for index in training),
            "words": [vocabulary.words[0] for vocabulary in encoded.vocabularies[0]],
            "partial": dataset.partial,
            "synthetic": dataset.synthetic,
            "decoded_in_part": sorted({c.name for c, found in flagged if found.decoded_in_part}),
        },
    )
