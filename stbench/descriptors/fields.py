"""The 2-D vector fields whose directions HOG, HOF and MBH count.

Direction k points k * 45 degrees from +x towards +y.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Stretch, as_floats
from stbench.core.parts import Field, Flow

Plane = NDArray[np.float32]


class VectorField(Hashable, Protocol):
    @property
    def still(self) -> float:
        """Shorter vectors vote for a bin of their own; 0 for no such bin."""

    @property
    def signed(self) -> bool:
        """Whether four bins are four directions, and not four orientations."""

    @property
    def mirror_negates(self) -> str:
        """The component, x or y, that changes sign when the clip is mirrored."""

    def __call__(self, stretch: Stretch, t: int) -> tuple[Plane, ...]:
        """One frame's x and y components."""


def _flow_in(stretch: Stretch, flow: Flow, t: int) -> Field:
    """The last frame repeats the flow before it, since its zeros would pass for a sudden stop."""
    return stretch.flow(flow)[max(min(t, len(stretch.frames) - 2), 0)]


def _gradient(plane: Plane) -> tuple[Plane, ...]:
    """Central differences along x and y, not halved."""
    return tuple(
        cv2.Sobel(plane, cv2.CV_32F, dx, 1 - dx, ksize=1, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )


@dataclass(frozen=True)
class ImageGradient:
    """For HOG."""

    still: ClassVar[float] = 0
    signed: ClassVar[bool] = False
    mirror_negates: ClassVar[str] = "x"

    def __call__(self, stretch: Stretch, t: int) -> tuple[Plane, ...]:
        return _gradient(as_floats(stretch.frames[t]))


@dataclass(frozen=True)
class Motion:
    """The flow itself, for HOF. Under `still` pixels a frame counts as no motion."""

    flow: Flow
    still: float
    signed: ClassVar[bool] = True
    mirror_negates: ClassVar[str] = "x"

    def __call__(self, stretch: Stretch, t: int) -> tuple[Plane, ...]:
        return cv2.split(_flow_in(stretch, self.flow, t))


@dataclass(frozen=True)
class MotionBoundary:
    """The gradient of the flow's x or y component, for MBH (Dalal et al. 2006)."""

    flow: Flow
    component: str
    still: ClassVar[float] = 0
    signed: ClassVar[bool] = True

    @property
    def mirror_negates(self) -> str:
        return "y" if self.component == "x" else "x"  # u and x change sign together

    def __call__(self, stretch: Stretch, t: int) -> tuple[Plane, ...]:
        index = "xy".index(self.component)
        return _gradient(cv2.extractChannel(_flow_in(stretch, self.flow, t), index))
