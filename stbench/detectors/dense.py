"""Regular sampling (Wang et al. 2009): the baseline that looks at no pixel."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Footage
from stbench.core.points import Points, in_order, join_points, make_points
from stbench.detectors.scales import check_scales_and_budget


@dataclass(frozen=True)
class Dense:
    """For each pair of scales, a centred grid with steps of `spacing` times the scale.

    Where that would give more than `budget` x frames points on the foreground, all steps widen by
    one factor. With `exact`, they stop just short of that, and the rest is thinned evenly. Every
    point's saliency is 1.
    """

    sigmas: tuple[float, ...]
    taus: tuple[float, ...]
    spacing: float
    budget: float | None
    exact: bool = False

    def __post_init__(self) -> None:
        check_scales_and_budget(self)
        check_number("detector.spacing", self.spacing, 0.5)

    def at_density(self, density: float) -> "Dense":
        return replace(self, spacing=0.5, budget=density, exact=True)

    def __call__(self, footage: Footage) -> Points:
        if self.budget is None:
            return self._grids(footage, self.spacing)
        allowed = math.ceil(self.budget * footage.shape[0])
        spacing, share = self.spacing, _foreground_share(footage)
        while spacing < max(footage.shape) and share * self._count(footage, spacing) > allowed:
            spacing *= 1.02
        points = self._grids(footage, spacing / 1.02 if self.exact else spacing)
        if len(points) > allowed:  # the foreground caught more than its share
            points = points[np.arange(allowed) * len(points) // allowed]
        return points

    def _axes(
        self, footage: Footage, spacing: float
    ) -> dict[tuple[float, float], list[NDArray[np.intp]]]:
        return {
            (sigma, tau): [
                _ticks(size, spacing * scale)
                for size, scale in zip(footage.shape, (tau, sigma, sigma), strict=True)
            ]
            for sigma, tau in product(self.sigmas, self.taus)
        }

    def _count(self, footage: Footage, spacing: float) -> int:
        return sum(math.prod(map(len, axes)) for axes in self._axes(footage, spacing).values())

    def _grids(self, footage: Footage, spacing: float) -> Points:
        parts = []
        for (sigma, tau), axes in self._axes(footage, spacing).items():
            t, y, x = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
            parts.append(make_points(t, y, x, sigma, tau, 1))
        points = join_points(parts)
        return in_order(points[footage.is_foreground(points)])


def _ticks(size: int, step: float) -> NDArray[np.intp]:
    """As many places as whole steps fit, and at least one, about the middle."""
    step = max(step, 1)
    count = max(int(size / step), 1)
    return (size / 2 + (np.arange(count) - (count - 1) / 2) * step).astype(np.intp)


def _foreground_share(footage: Footage) -> float:
    if footage.masks is None or footage.kept is None:
        return 1
    inside = sum(
        np.count_nonzero(footage.masks[t : t + 1]) for t in np.flatnonzero(footage.kept).tolist()
    )
    return inside / math.prod(footage.shape)
