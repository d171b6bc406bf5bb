"""A method: optional guidance, one or more channels, and a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from stbench.core.checks import check_choice
from stbench.core.parts import (
    Classifier,
    Descriptor,
    Detector,
    Encoder,
    Features,
    Matrix,
    Mirrorable,
)
from stbench.core.wording import name_of
from stbench.detectors.frames import Snippets
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.guidance.guide import Guiding
from stbench.pipeline.positions import POSITIONS

_PLUG_IN = (
    "the {} cannot be a bare {}. To plug it in, start its YAML file with `defaults: [_outside]`"
)


@dataclass(frozen=True)
class Channel:
    """With `mirrored`, each vector also counts as its left-right mirror image; with "auto", unless
    the training clips' classes differ by left and right. `positions` is frame or actor."""

    name: str
    detector: Detector
    descriptor: Descriptor
    encoder: Encoder
    mirrored: bool | str = False
    positions: str = "frame"

    def __post_init__(self) -> None:
        is_whole = {
            "detector": callable(self.detector),
            "descriptor": isinstance(self.descriptor, Descriptor),
            "encoder": hasattr(self.encoder, "pooling"),
        }
        for role in (role for role, is_one in is_whole.items() if not is_one):
            raise StbenchError(_PLUG_IN.format(role, name_of(getattr(self, role))))
        check_choice(f"method.channels.{self.name}.mirrored", self.mirrored, (True, False, "auto"))
        check_choice(f"method.channels.{self.name}.positions", self.positions, POSITIONS)
        if self.mirrored and not isinstance(self.descriptor, Mirrorable):
            raise StbenchError(f"the descriptor of the channel {self.name} cannot be mirrored")

    @property
    def reach(self) -> int:
        """How many frames on each side of a point it and its vector depend on."""
        detector = self.detector
        tau = max(getattr(detector, "taus", None) or [getattr(detector, "tau", 1)])
        filtered = detector.reach(1, tau)[0] if isinstance(detector, ScaleSpaceDetector) else 0
        return max(self.descriptor.reach(tau), filtered + 1)

    def directed(self) -> "Channel":
        """For classes that differ by left and right."""
        return replace(self, mirrored=False) if self.mirrored == "auto" else self

    def views(self, features: Features) -> Iterator[Features]:
        """The features as the encoder gets them."""
        yield features
        if self.mirrored and isinstance(self.descriptor, Mirrorable):
            opposite = features[0].copy()
            opposite[:, 2] = 1 - opposite[:, 2]
            yield opposite, self.descriptor.mirror(features[1])


@dataclass(frozen=True)
class Method:
    """Channels are `joined` equally, or by counts: in proportion to a clip's vectors in each."""

    guidance: Guiding | None
    channels: tuple[Channel, ...]
    classifier: Classifier
    joined: str = "equally"

    def __post_init__(self) -> None:
        check_choice("method.joined", self.joined, ("equally", "by_counts"))
        if not isinstance(self.classifier, Classifier):
            raise StbenchError(_PLUG_IN.format("classifier", name_of(self.classifier)))
        if not self.channels:
            raise StbenchError("method.channels must hold at least one channel")
        if any(len(c.encoder.sizes) not in (1, len(self.sizes)) for c in self.channels):
            raise StbenchError("each channel must have one vocabulary size, or as many as the rest")

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes of the first channel that has the most. A run has a result for each."""
        return max((channel.encoder.sizes for channel in self.channels), key=len)

    def for_windows(self, frames: int) -> "Method":
        """With what describes a clip whole set to describe each window of so many frames."""
        whole, windowed = Snippets(None), Snippets(frames)
        channels = (
            replace(c, detector=windowed) if c.detector == whole else c for c in self.channels
        )
        return replace(self, channels=tuple(channels))

    def shares(self, counts: ArrayLike) -> Matrix:
        """Each channel's weight, from the numbers of vectors (..., channels)."""
        own = np.asarray(counts, np.float32)
        return (
            np.ones_like(own)
            if self.joined == "equally"
            else own / own.sum(-1, keepdims=True).clip(1)
        )
