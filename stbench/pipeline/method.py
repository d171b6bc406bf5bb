"""A method: optional guidance, one or more channels, and a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

from stbench.core.checks import check_flag
from stbench.core.parts import Classifier, Descriptor, Detector, Encoder, Features, Mirrorable
from stbench.errors import StbenchError
from stbench.guidance.guide import Guidance


@dataclass(frozen=True)
class Channel:
    """With `mirrored`, each vector also counts as its left-right mirror image."""

    name: str
    detector: Detector
    descriptor: Descriptor
    encoder: Encoder
    mirrored: bool = False

    def __post_init__(self) -> None:
        check_flag(f"method.channels.{self.name}.mirrored", self.mirrored)
        if self.mirrored and not isinstance(self.descriptor, Mirrorable):
            raise StbenchError(f"the descriptor of the channel {self.name} cannot be mirrored")

    def views(self, features: Features) -> Iterator[Features]:
        """The features as the encoder gets them."""
        yield features
        if self.mirrored and isinstance(self.descriptor, Mirrorable):
            opposite = features[0].copy()
            opposite[:, 2] = 1 - opposite[:, 2]
            yield opposite, self.descriptor.mirror(features[1])


@dataclass(frozen=True)
class Method:
    guidance: Guidance | None
    channels: tuple[Channel, ...]
    classifier: Classifier

    def __post_init__(self) -> None:
        if not self.channels:
            raise StbenchError("method.channels must hold at least one channel")
        if any(len(c.encoder.sizes) not in (1, len(self.sizes)) for c in self.channels):
            raise StbenchError("each channel must have one vocabulary size, or as many as the rest")

    @property
    def sizes(self) -> tuple[int, ...]:
        """The sizes of the first channel that has the most. A run has a result for each."""
        return max((channel.encoder.sizes for channel in self.channels), key=len)
