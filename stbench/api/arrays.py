"""The functions for use from Python. Names and options are those of the config files."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stbench.config.building import default_part
from stbench.core.points import POINT, Points, make_points
from stbench.errors import StbenchError
from stbench.pipeline.features import Extraction
from stbench.video import opener


def detect(video: ArrayLike, detector: str = "asym", **options: Any) -> Points:
    """The interest points of a grey video (t, y, x), uint8 or floats in [0, 1].

    Gives a structured array with the fields t, y, x, sigma, tau and saliency, sorted by frame.
    Options include `sigmas`, `taus`, `threshold` and `budget` (points a frame, or None for all).

    >>> detect(np.zeros((20, 32, 32), np.uint8), "harris", sigmas=[2], budget=None).shape
    (0,)
    """
    return Extraction(lambda _: checked_video(video)).points(
        named_part("detector", detector, options)
    )


def describe(
    video: ArrayLike, points: ArrayLike, descriptor: str = "sift3d", **options: Any
) -> NDArray[np.float32]:
    """One row a point, in the order of `points`.

    `points` comes from `detect`, or has rows of (t, y, x, sigma, tau).
    """
    frames, part = checked_video(video), named_part("descriptor", descriptor, options)
    checked = _checked_points(np.asarray(points), frames.shape)
    order = np.argsort(checked["t"], kind="stable")
    out, done = np.empty((len(order), part.size), np.float32), 0
    for _, _, vectors in Extraction(lambda _: frames).vectors([(checked[order], part)]):
        out[order[done : done + len(vectors)]] = vectors
        done += len(vectors)
    return out


def named_part(group: str, name: str, options: dict[str, Any]) -> Any:
    part = default_part(group, name)
    known = [field.name for field in dataclasses.fields(part)]
    if unknown := sorted(options.keys() - known):
        raise StbenchError(f"{name} has no option {unknown[0]}; it has {', '.join(known)}")
    if isinstance(options.get("flow"), str):
        options = options | {"flow": default_part("flow", options["flow"])}
    return dataclasses.replace(part, **options)


def extraction_of(video: Any) -> Extraction[Any]:
    if isinstance(video, str | os.PathLike):
        return Extraction(opener(Path(video)))
    return Extraction(lambda _: checked_video(video))


def checked_video(video: ArrayLike) -> NDArray[Any]:
    frames = np.asarray(video)
    if frames.ndim != 3 or not frames.size:
        raise StbenchError(
            f"a video is a grey array (t, y, x), not one of the shape {frames.shape}"
        )
    if frames.dtype == np.uint8:
        return np.require(frames, None, ["C", "W"])
    # Resizing and smoothing overshoot a little; NaN fails both comparisons.
    if frames.dtype.kind != "f" or not (frames.min() >= -0.5 and frames.max() <= 1.5):
        raise StbenchError(
            f"a video is uint8, or floats in [0, 1]; this one is {frames.dtype} with other values"
        )
    return np.require(frames, np.float32, ["C", "W"])


def _checked_points(points: NDArray[Any], shape: tuple[int, ...]) -> Points:
    names = ("t", "y", "x", "sigma", "tau")
    if not points.size:
        return np.empty(0, POINT)
    if set(names) <= set(points.dtype.names or ()):
        t, y, x, sigma, tau = (points[name].ravel() for name in names)
    elif points.ndim == 2 and points.shape[1] in (5, 6):
        t, y, x, sigma, tau = points.T[:5]
    else:
        raise StbenchError("points need the fields or columns t, y, x, sigma and tau")
    for name, values, size in zip(names, (t, y, x), shape, strict=False):
        if not ((values >= 0) & (values < size)).all():
            raise StbenchError(f"a point's {name} lies outside the video, of the shape {shape}")
    if not ((sigma > 0) & (sigma <= 1000) & (tau > 0) & (tau <= 1000)).all():
        raise StbenchError("a point's sigma and tau must be above 0, and at most 1000")
    return make_points(t, y, x, sigma, tau, 0)
