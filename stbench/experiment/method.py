"""A method: optional guidance, one or more channels, and a classifier."""

from collections.abc import Callable
from dataclasses import dataclass

from stbench.core.checks import check_flag
from stbench.core.footage import Frames
from stbench.core.stages import Classifier, Descriptor, Detector, Encoder
from stbench.errors import StbenchError
from stbench.guidance.guide import Guide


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
        if self.mirrored and not hasattr(self.descriptor, "mirror"):
            raise StbenchError(f"the descriptor of the channel {self.name} cannot be mirrored")


@dataclass(frozen=True)
class Method:
    guidance: Callable[[Frames], Guide] | None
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
