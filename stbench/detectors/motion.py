"""Motion-based detectors: the energy of a quadrature pair of filters along time."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.kernels.filters import Region, Scratch, Volume, energy_in_time, extent, radius

Pair = tuple[NDArray[np.complex128], int]
"""Complex taps (even + i odd), and the index of the tap that sits on the current frame."""

_HILBERT_MARGIN = 6
_SPECTRUM = 4096


def _unit_gain(taps: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Scaled so that the best sinusoid of amplitude a has the energy a²."""
    return 2 * taps / np.abs(np.fft.fft(taps, _SPECTRUM)).max()


@cache
def gabor_pair(tau: float) -> Pair:
    """A Gabor filter at 0.5 / tau cycles a frame, with zero mean."""
    t = np.arange(-radius(tau), radius(tau) + 1)
    envelope = np.exp(-0.5 * (t / tau) ** 2)
    wave = np.exp(1j * np.pi * t / tau)
    return _unit_gain(envelope * (wave - np.average(wave, weights=envelope))), radius(tau)


@cache
def sinc_pair(tau: float) -> Pair:
    """K(t) = sin(t - tau) / (t - tau) for t >= 0, less its mean, and its Hilbert transform."""
    sinc = np.sinc((np.arange(math.ceil(tau + 4 * np.pi) + 1) - tau) / np.pi)
    even = np.pad(sinc - sinc.mean(), _HILBERT_MARGIN)
    length = _SPECTRUM + len(sinc)
    odd = np.fft.irfft(-1j * np.fft.rfft(even, length), length)[: len(even)]
    return _unit_gain(even + 1j * (odd - odd.mean())), _HILBERT_MARGIN + round(tau)


@dataclass(frozen=True)
class _MotionEnergy(ScaleSpaceDetector):
    @abstractmethod
    def pair(self, tau: float) -> Pair: ...

    def saliency(
        self, blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
    ) -> Volume:
        taps, centre = self.pair(tau)
        out = scratch.by_rows("saliency", extent(region))
        return energy_in_time(blurred, taps[::-1], len(taps) - 1 - centre, region, out)

    def reach(self, sigma: float, tau: float) -> tuple[int, int]:
        pairs = map(self.pair, (tau, *self.taus))  # a longer filter may be better centred
        return max(max(centre, len(taps) - 1 - centre) for taps, centre in pairs), 0


@dataclass(frozen=True)
class Cuboids(_MotionEnergy):
    """Dollár et al. 2005: even² + odd² of a temporal Gabor pair."""

    def pair(self, tau: float) -> Pair:
        return gabor_pair(tau)


@dataclass(frozen=True)
class Asymmetric(_MotionEnergy):
    """Shabani et al. 2011: K² + (Hilbert K)² for a one-sided sinc K."""

    def pair(self, tau: float) -> Pair:
        return sinc_pair(tau)
