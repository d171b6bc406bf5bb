"""The record of the repeatability experiment, and its figures."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from stbench.evaluation.statistics import Estimate

FORMAT_VERSION = 1
RANDOM = "random points"


class Trial(TypedDict):
    """One clip under one change."""

    clip: str
    change: str
    points: int  # that each detector has in the original, and in the changed clip
    found: dict[str, int]  # by detector


class RepeatabilityRecord(TypedDict):
    format_version: int
    source: str  # a dataset's name, or "videos"
    settings: dict[str, Any]
    overrides: list[str]
    changes: list[dict[str, Any]]
    trials: list[Trial]


def share_found(trials: Sequence[Trial], detector: str) -> Estimate | None:
    if not (trials := [trial for trial in trials if trial["points"]]):
        return None
    found, points = np.transpose([(trial["found"][detector], trial["points"]) for trial in trials])
    clips = np.unique([trial["clip"] for trial in trials], return_inverse=True)[1]
    return Estimate(lambda weights: weights @ found / (weights @ points), clips, points.sum())
