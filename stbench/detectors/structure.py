"""Structure-based detectors: measures of a symmetric 3x3 matrix at each voxel."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from stbench.core.checks import check_number
from stbench.detectors.derivatives import cornerness, measure_hessian, smallest_eigenvalue
from stbench.detectors.moments import measure_moments
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.kernels.filters import Region, Scratch, Volume, radius


@dataclass(frozen=True)
class Hessian(ScaleSpaceDetector):
    """Willems et al. 2008: |det H| sigma⁴ tau², for the matrix H of second derivatives."""

    def saliency(
        self, blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
    ) -> Volume:
        return measure_hessian(sigma**4 * tau**2, blurred, tau, region, scratch)

    def reach(self, sigma: float, tau: float) -> tuple[int, int]:
        return radius(tau) + 1, 1


@dataclass(frozen=True)
class _SecondMoments(ScaleSpaceDetector):
    """M: the products of the scaled first derivatives, smoothed at 2 sigma and 2 tau."""

    tile_voxels: ClassVar[int] = 16_000_000  # the margins are wide, so small tiles waste work

    @abstractmethod
    def measure(self, moments: Volume, out: Volume) -> None:
        """From rows of M's entries tt, yy, xx, ty, tx, yx to the saliency."""

    def saliency(
        self, blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
    ) -> Volume:
        return self.saliencies([self], blurred, sigma, tau, region, scratch)[0][0]

    def saliencies(
        self,
        detectors: Sequence[Self],
        blurred: Volume,
        sigma: float,
        tau: float,
        region: Region,
        scratch: Scratch,
    ) -> list[tuple[Volume, float]]:
        measures = [detector.measure for detector in detectors]
        return measure_moments(measures, blurred, sigma, tau, region, scratch)

    @property
    def filters(self) -> Hashable:
        return self.sigmas, self.taus

    def reach(self, sigma: float, tau: float) -> tuple[int, int]:
        return radius(tau) + 1 + radius(2 * tau), 1 + radius(2 * sigma)


@dataclass(frozen=True)
class Harris(_SecondMoments):
    """Laptev 2005: det M - k trace³ M."""

    k: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("detector.k", self.k, 0, 1 / 27)

    def measure(self, moments: Volume, out: Volume) -> None:
        cornerness(moments, self.k, out)


@dataclass(frozen=True)
class Klt(_SecondMoments):
    """The smallest eigenvalue of M."""

    def measure(self, moments: Volume, out: Volume) -> None:
        smallest_eigenvalue(moments, out)
