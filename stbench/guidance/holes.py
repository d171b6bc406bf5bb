"""Filling the holes of a grey image."""

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import typed_kernel
from stbench.kernels.simd import LANES

Floats = NDArray[np.float32]


def fill_holes(image: Floats) -> Floats:
    """Raise each basin to the level at which it would spill over the image's border."""
    ground, turned = np.ascontiguousarray(image), cv2.transpose(image)
    water = ground.copy()
    water[1:-1, 1:-1] = ground.max()
    _drain(water, ground)
    while True:
        across = cv2.transpose(water)
        if not _drain(across, turned):
            return water
        water = cv2.transpose(across)
        _drain(water, ground)


@typed_kernel("b1(f4[:, ::1], f4[:, ::1])")
def _drain(water: Floats, ground: Floats) -> bool:
    """Let the water run off along the columns, both ways. Says whether any did."""
    height, width = water.shape
    fell = 0
    for first, stop, step in ((1, height - 1, 1), (height - 2, 0, -1)):
        for y in range(first, stop, step):
            for x in range(0, width, LANES):
                level = simd.load_part(water, (y, x), width - x)
                outlet = simd.minimum(level, simd.load_part(water, (y - step, x), width - x))
                lowered = simd.maximum(outlet, simd.load_part(ground, (y, x), width - x))
                fell |= simd.greater_bits(level, lowered)
                simd.store_part(water, (y, x), lowered, width - x)
    return fell != 0
