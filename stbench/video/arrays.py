"""Videos that are given as arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_128_hexdigest

from stbench.core.files import atomic_path
from stbench.errors import StbenchError


def checked_frames(video: ArrayLike, colour: bool = True) -> NDArray[Any]:
    """Grey (t, y, x), or with `colour` RGB (t, y, x, 3) too; as uint8, or float32 in [0, 1]."""
    frames = np.asarray(video)
    if not (frames.size and (frames.ndim == 3 or (colour and frames.shape[3:] == (3,)))):
        other = " or an RGB one (t, y, x, 3)" * colour
        raise StbenchError(
            f"a video is a grey array (t, y, x){other}, not one of the shape {frames.shape}"
        )
    if frames.dtype == np.uint8:
        return np.require(frames, None, ["C", "W"])
    # Resizing and smoothing overshoot a little; NaN fails both comparisons.
    if frames.dtype.kind != "f" or not (frames.min() >= -0.5 and frames.max() <= 1.5):
        raise StbenchError(
            f"a video is uint8, or floats in [0, 1]; this one is {frames.dtype} with other values"
        )
    return np.require(frames, np.float32, ["C", "W"])


def saved_array(video: ArrayLike, cache_dir: str | Path) -> Path:
    """A file of the frames, since workers read clips from disk."""
    frames = checked_frames(video)
    key = xxh3_128_hexdigest(f"{frames.shape} {xxh3_128_hexdigest(frames.data)}".encode())
    with atomic_path(path := Path(cache_dir, "arrays", f"{key}.npy").absolute()) as draft:
        np.save(draft, frames)
    return path
