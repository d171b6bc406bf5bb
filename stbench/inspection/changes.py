"""Changes to a clip whose effect on positions is known."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.float64]
"""Rows of (t, y, x)."""


@dataclass(frozen=True)
class Change:
    """The frame keeps its size, and turns, grows and shears about its centre."""

    name: str
    degrees: float = 0
    zoom: float = 1
    shear: float = 0
    speed: float = 1
    noise: float = 0  # a standard deviation, for intensities in [0, 1]
    quality: int | None = None  # of JPEG

    def _affine(self, shape: tuple[int, ...]) -> tuple[Positions, Positions]:
        """The matrix and offset that take a position in the original to the changed clip."""
        cosine, sine = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        matrix = np.diag([1 / self.speed, 1, 1])
        matrix[1:, 1:] = np.dot([[cosine, -sine], [sine, cosine]], [[1.0, 0.0], [self.shear, 1.0]])
        matrix[1:] *= self.zoom
        centre = np.array([0, shape[1] - 1, shape[2] - 1]) / 2
        return matrix, centre - matrix @ centre

    def forward(self, positions: Positions, shape: tuple[int, ...]) -> Positions:
        matrix, offset = self._affine(shape)
        return positions @ matrix.T + offset

    def backward(self, positions: Positions, shape: tuple[int, ...]) -> Positions:
        matrix, offset = self._affine(shape)
        return (positions - offset) @ np.linalg.inv(matrix).T

    def apply(self, frames: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
        count, height, width = frames.shape
        matrix, offset = self._affine(frames.shape)
        warp = np.column_stack([matrix[:0:-1, :0:-1], offset[:0:-1]])  # OpenCV's order is (x, y)
        changed = np.empty((int((count - 1) / self.speed) + 1, height, width), np.uint8)
        for t in range(len(changed)):
            earlier, share = divmod(t * self.speed, 1)
            pair = frames[int(earlier)], frames[min(int(earlier) + 1, count - 1)]
            frame = cv2.addWeighted(pair[0], 1 - share, pair[1], share, 0)
            frame = cv2.warpAffine(frame, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
            if self.noise:
                frame = np.rint(rng.normal(frame, 255 * self.noise)).clip(0, 255).astype(np.uint8)
            if self.quality:
                encoded = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
                frame = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)
            changed[t] = frame
        return changed


CHANGES = (
    *(Change(f"rotation by {degrees} degrees", degrees=degrees) for degrees in (15, 45)),
    *(Change(f"zoom by {zoom}", zoom=zoom) for zoom in (0.8, 1.25)),
    *(Change(f"shear by {shear}", shear=shear) for shear in (0.2, 0.4)),
    *(Change(f"speed times {speed}", speed=speed) for speed in (0.8, 1.25)),
    *(Change(f"noise of sd {noise}", noise=noise) for noise in (0.02, 0.08)),
    *(Change(f"JPEG at quality {quality}", quality=quality) for quality in (30, 10)),
)
