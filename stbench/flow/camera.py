"""Optical flow with the camera's motion taken out."""

from dataclasses import dataclass

import numpy as np

from stbench.core.checks import check_number
from stbench.core.footage import Stretch
from stbench.core.parts import Field, Floats, Flow
from stbench.kernels.compiled import helper, kernel

_SAMPLES = 24  # of the flow, along each side of the frame
_WIDTHS = (8.0, 4.0, 2.0, 2.0, 1.0, 1.0, 1.0)  # of the weight function in each round, in tolerances


@dataclass(frozen=True)
class Steadied:
    """A flow less the affine motion that most of the frame follows.

    The fit starts from the median flow and is reweighted by Tukey's biweight, which narrows until
    flow more than `tolerance` pixels from the fit has no say.
    """

    flow: Flow
    tolerance: float

    def __post_init__(self) -> None:
        check_number("the camera fit's tolerance", self.tolerance, 0.01)

    def __call__(self, stretch: Stretch) -> Field:
        flow = stretch.flow(self.flow)
        _, height, width, _ = flow.shape
        middles = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
        x, y = np.reshape(np.meshgrid(middles * width, middles * height), (2, -1)).astype(np.intp)
        moves = np.ascontiguousarray(flow[:, y, x].swapaxes(1, 2), float)
        fits, steadied = np.zeros((len(flow), 2, 3)), np.empty(flow.shape, np.float32)
        fits[..., 0] = np.median(moves, 2)
        _remove_affine(flow, np.array([x, y], float), moves, float(self.tolerance), fits, steadied)
        return steadied


@helper
def _refit(places: Floats, moves: Floats, width: float, fit: Floats) -> None:
    """One round of weighted least squares on `fit`: (u, v) by (1, x, y)."""
    n = sx = sy = sxx = sxy = syy = su = sv = sxu = sxv = syu = syv = 0.0
    for i in range(places.shape[1]):
        x, y = places[0, i], places[1, i]
        u = moves[0, i] - (fit[0, 0] + fit[0, 1] * x + fit[0, 2] * y)
        v = moves[1, i] - (fit[1, 0] + fit[1, 1] * x + fit[1, 2] * y)
        w = max(1 - (u * u + v * v) / width**2, 0.0) ** 2
        n, sx, sy, su, sv = n + w, sx + w * x, sy + w * y, su + w * u, sv + w * v
        sxx, sxy, syy = sxx + w * x * x, sxy + w * x * y, syy + w * y * y
        sxu, sxv, syu, syv = sxu + w * x * u, sxv + w * x * v, syu + w * y * u, syv + w * y * v
    if n < 3:
        return
    mx, my = sx / n, sy / n
    sxx, sxy, syy = sxx - sx * mx + 1, sxy - sx * my, syy - sy * my + 1  # + 1: never singular
    determinant = sxx * syy - sxy * sxy
    for axis, (s, by_x, by_y) in enumerate(((su, sxu, syu), (sv, sxv, syv))):
        by_x, by_y = by_x - s * mx, by_y - s * my
        slope_x = (syy * by_x - sxy * by_y) / determinant
        slope_y = (sxx * by_y - sxy * by_x) / determinant
        fit[axis, 0] += s / n - slope_x * mx - slope_y * my
        fit[axis, 1] += slope_x
        fit[axis, 2] += slope_y


@kernel
def _remove_affine(
    flow: Field, places: Floats, moves: Floats, tolerance: float, fits: Floats, out: Field
) -> None:
    count, height, width, _ = flow.shape
    for t in range(count):
        fit = fits[t]
        for factor in _WIDTHS:
            _refit(places, moves[t], factor * tolerance, fit)
        du, dv = np.float32(fit[0, 1]), np.float32(fit[1, 1])
        for y in range(height):
            u, v = np.float32(fit[0, 0] + fit[0, 2] * y), np.float32(fit[1, 0] + fit[1, 2] * y)
            source, target = flow[t, y].reshape(-1), out[t, y].reshape(-1)
            for x in range(width):
                target[2 * x] = source[2 * x] - (u + du * np.float32(x))
                target[2 * x + 1] = source[2 * x + 1] - (v + dv * np.float32(x))
