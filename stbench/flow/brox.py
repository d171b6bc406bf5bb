"""The optical flow of Brox, Bruhn, Papenberg and Weickert (2004)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer, check_number
from stbench.core.footage import Stretch, as_floats
from stbench.core.parts import Field
from stbench.flow.variational import Workspace, refine, workspace
from stbench.kernels.filters import Scratch, radius
from stbench.kernels.large_frames import within_memory

Pyramid = list[NDArray[np.float32]]

_WARP = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP


@dataclass(frozen=True)
class Brox:
    """Minimise, with psi(s) = sqrt(s + 0.001²) and intensities from 0 to 255,

        brightness psi(|I1(x + w) - I0(x)|²) + gradient psi(|grad I1(x + w) - grad I0(x)|²)
        + smoothness psi(|grad w|²)

    from coarse to fine, warping the second frame by the flow so far at each level. Frames over
    2560x1440 are solved at about that size.
    """

    smoothness: float
    brightness: float
    gradient: float
    blur: float
    factor: float
    coarsest: int
    linearisations: int
    sweeps: int
    relaxation: float

    def __post_init__(self) -> None:
        for name in ("smoothness", "brightness", "gradient"):
            check_number(f"flow.{name}", getattr(self, name), 0, 1000)
        for name in ("coarsest", "linearisations", "sweeps"):
            check_integer(f"flow.{name}", getattr(self, name), 1, 10_000)
        check_number("flow.blur", self.blur, 0, 100)
        check_number("flow.factor", self.factor, 0.1, 0.99)
        check_number("flow.relaxation", self.relaxation, 0.1, 1.99)

    def __call__(self, stretch: Stretch) -> Field:
        _, height, width = stretch.frames.shape
        flow = np.zeros((*stretch.frames.shape, 2), np.float32)
        if len(flow) < 2:
            return flow
        frames = list(map(within_memory, stretch.frames))
        rows, columns = frames[0].shape
        room, scratch = workspace(rows, columns), Scratch()
        for t, (first, second) in enumerate(pairwise(map(self._pyramid, frames))):
            field = self._solve(first, second, room, scratch)
            if (rows, columns) != (height, width):
                field *= np.array([width / columns, height / rows], np.float32)
            cv2.resize(field, (width, height), flow[t])
        return flow

    def _pyramid(self, frame: NDArray[Any]) -> Pyramid:
        """The levels, coarsest first."""
        taps = 2 * radius(self.blur) + 1
        image = as_floats(frame) * np.float32(255)
        levels = [cv2.GaussianBlur(image, (taps, taps), self.blur, borderType=cv2.BORDER_REPLICATE)]
        while True:
            size = [min(int(side * self.factor + 0.5), side - 1) for side in levels[-1].shape]
            if min(size) <= self.coarsest:
                return levels[::-1]
            levels.append(cv2.resize(levels[-1], size[::-1]))

    def _solve(self, firsts: Pyramid, seconds: Pyramid, room: Workspace, scratch: Scratch) -> Field:
        weights = np.array([self.smoothness, self.brightness, self.gradient], np.float32)
        schedule = self.linearisations, self.sweeps, self.relaxation
        flow = np.zeros((*firsts[0].shape, 2), np.float32)
        for first, second in zip(firsts, seconds, strict=True):
            start = cv2.resize(flow, first.shape[::-1], scratch.volume("start", (*first.shape, 2)))
            start *= np.float32(1 / self.factor)
            warped, flow = (
                scratch.volume("warped", first.shape),
                scratch.volume("flow", start.shape),
            )
            cv2.remap(second, start, None, _WARP, warped, cv2.BORDER_REPLICATE)
            refine(first, warped, start, flow, weights, *schedule, room)
        return flow
