"""Lowe's difference-of-Gaussian points (2004), found in each frame by itself."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer, check_number
from stbench.core.footage import Footage, as_bytes
from stbench.core.points import Points, in_order, join_points, make_points, shifted, strongest
from stbench.kernels.large_frames import within_memory


@dataclass(frozen=True)
class DifferenceOfGaussians:
    """Extrema over position and scale, from OpenCV's SIFT. A pixel gives one point at most."""

    contrast: float
    edge_ratio: float
    layers: int
    tau: float  # the points have no extent in time, but some descriptors need one
    budget: float | None = None  # points a frame

    def __post_init__(self) -> None:
        check_number("detector.contrast", self.contrast, 0, 1)
        check_number("detector.edge_ratio", self.edge_ratio, 1)
        check_integer("detector.layers", self.layers, 1, 16)
        check_number("detector.tau", self.tau, 0.5, 64)
        if self.budget is not None:
            check_number("detector.budget", self.budget, 0.001)

    def at_density(self, density: float) -> "DifferenceOfGaussians":
        return replace(self, contrast=0, budget=density)

    def __call__(self, footage: Footage) -> Points:
        sift = cv2.SIFT_create(
            nOctaveLayers=self.layers,
            contrastThreshold=self.contrast,
            edgeThreshold=self.edge_ratio,
            enable_precise_upscale=True,
        )
        found = []
        for stretch, _ in footage.stretches(0):
            for t, frame in enumerate(stretch.frames):
                if stretch.kept is None or stretch.kept[t]:
                    rows, columns = stretch.region(t)
                    points = self._points(sift, frame[rows, columns], t)
                    points = shifted(points, stretch.start, rows.start, columns.start)
                    if stretch.masks is not None:
                        points = points[stretch.masks[t][points["y"], points["x"]]]
                    found.append(points)
        points = join_points(found)
        return (
            strongest(points, math.ceil(self.budget * footage.shape[0])) if self.budget else points
        )

    def _points(self, sift: Any, frame: NDArray[Any], t: int) -> Points:
        image = within_memory(frame)
        keypoints = sift.detect(as_bytes(image))
        rows = [(*keypoint.pt, keypoint.size, keypoint.response) for keypoint in keypoints]
        table: NDArray[np.float64] = np.array(rows).reshape(-1, 4)
        if image is not frame:
            zoom = np.divide(frame.shape, image.shape)[::-1]
            table[:, :2] = (table[:, :2] + 0.5) * zoom - 0.5
            table[:, 2] *= zoom.mean()
        table = table[np.argsort(-table[:, 3], kind="stable")]
        # OpenCV repeats a point for each of its orientations. Keep each pixel's strongest.
        pixels, firsts = np.unique(np.rint(table[:, :2]), axis=0, return_index=True)
        (x, y), (diameter, response) = pixels.T, table[firsts, 2:].T
        return in_order(make_points(np.full(len(x), t), y, x, diameter / 2, self.tau, response))
