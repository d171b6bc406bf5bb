"""The functions for use from Python. Names and options are those of the config files."""

import dataclasses
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stbench.config.building import build
from stbench.config.choices import options as choices
from stbench.config.python_parts import setup_of
from stbench.core.checks import check_choice
from stbench.core.footage import Stretch
from stbench.core.points import POINT, Points, make_points
from stbench.core.wording import suggestion
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.pipeline.features import Extraction
from stbench.video import opener
from stbench.video.arrays import checked_frames

Part = str | Callable[..., Any]


def detect(video: ArrayLike, detector: Part = "asym", **options: Any) -> Points:
    """The interest points of a grey video (t, y, x), uint8 or floats in [0, 1].

    Gives a structured array with the fields t, y, x, sigma, tau and saliency, sorted by frame.
    Options include `sigmas`, `taus`, `threshold` and `budget` (points a frame, or None for all).

    >>> detect(np.zeros((20, 32, 32), np.uint8), "harris", sigmas=[2], budget=None).shape
    (0,)
    """
    return extraction_of(checked_frames(video, False)).points(
        named_part("detector", detector, options)
    )


def saliency(
    video: ArrayLike, detector: Part = "asym", sigma: float = 2, tau: float = 2, **options: Any
) -> NDArray[np.float32]:
    """(t, y, x): what a detector takes the local maxima of, at one pair of scales."""
    part = named_part("detector", detector, options)
    if not isinstance(part, ScaleSpaceDetector):
        raise StbenchError(f"{detector} has no space-time saliency")
    part = dataclasses.replace(part, sigmas=(sigma,), taus=(tau,))  # which checks them
    return part.saliency_volume(checked_frames(video, False), *part.sigmas, *part.taus).copy()


def masks(
    video: ArrayLike, guidance: str = "saliency", **options: Any
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The foreground (t, y, x) of a grey or RGB video, and which of its frames are kept."""
    check_choice("guidance", guidance, set(choices("guidance")) - {"none"})
    part = named_part("guidance", guidance, options)
    guide = part(opener(checked_frames(video))(part.needs_colour))
    return guide.masks[:], guide.kept


def optical_flow(video: ArrayLike, flow: str = "brox", **options: Any) -> NDArray[np.float32]:
    """(t, y, x, 2): pixels to the right and down from each frame to the next; 0 for the last."""
    return Stretch(checked_frames(video, False)).flow(named_part("flow", flow, options))


def describe(
    video: ArrayLike, points: ArrayLike, descriptor: Part = "sift3d", **options: Any
) -> NDArray[np.float32]:
    """One row a point, in the order of `points`.

    `points` comes from `detect`, or has rows of (t, y, x, sigma, tau).
    """
    frames, part = checked_frames(video, False), named_part("descriptor", descriptor, options)
    checked = _checked_points(np.asarray(points), frames.shape)
    order = np.argsort(checked["t"], kind="stable")
    out, done = np.empty((len(order), part.size), np.float32), 0
    for _, _, vectors in Extraction(lambda _: frames).vectors([(checked[order], part)]):
        out[order[done : done + len(vectors)]] = vectors
        done += len(vectors)
    return out


@cache  # composing takes longer than detecting in a short clip
def _node(group: str, name: Any, /, **chosen: str) -> Any:
    return setup_of((), (), chosen | {group: name}).settings[group]


def named_part(group: str, name: Any, options: dict[str, Any]) -> Any:
    """The part as the command line builds it, with some of its fields changed."""
    if isinstance(name, str):
        check_choice(group, name, choices(group))
    chosen = {"flow": options["flow"]} if isinstance(options.get("flow"), str) else {}
    node = (_node if isinstance(name, str) else _node.__wrapped__)(group, name, **chosen)
    known = [field.name for field in dataclasses.fields(resolve_name(node["_target_"]))]
    for key in sorted(options.keys() - known):
        raise StbenchError(
            f"{name} has no option {key}; it has {', '.join(known)}.{suggestion(key, known)}"
        )
    return build(node | {key: value for key, value in options.items() if key not in chosen})


def extraction_of(video: Any) -> Extraction[Any]:
    if isinstance(video, str | os.PathLike):
        return Extraction(opener(Path(video)))
    frames = checked_frames(video)
    return Extraction(opener(frames) if frames.ndim == 4 else lambda _: frames)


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
