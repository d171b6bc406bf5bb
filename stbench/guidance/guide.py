"""Guidance: a foreground mask for each frame, and the choice of frames worth describing."""

import zlib
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Frames
from stbench.core.parts import Arrays

_BATCH_PIXELS = 1_000_000


class Saliency(Protocol):
    def __call__(self, frames: NDArray[Any]) -> NDArray[np.float32]:
        """Maps (t, y, x) in [0, 1], from BGR frames (t, y, x, 3) or grey ones (t, y, x)."""


@dataclass(frozen=True, eq=False)
class Masks:
    """Boolean frames, each compressed by itself so that any run of them is cheap to read."""

    packed: list[bytes]
    height: int
    width: int

    @staticmethod
    def pack(mask: NDArray[np.bool_]) -> bytes:
        return zlib.compress(np.packbits(mask).tobytes(), 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.packed), self.height, self.width

    def __getitem__(self, frames: slice, /) -> NDArray[np.bool_]:
        chosen, pixels = self.packed[frames], self.height * self.width
        bits = np.frombuffer(b"".join(map(zlib.decompress, chosen)), np.uint8)
        rows = np.unpackbits(bits.reshape(len(chosen), (pixels + 7) // 8), axis=1, count=pixels)
        return rows.view(bool).reshape(len(chosen), self.height, self.width)


@dataclass(frozen=True, eq=False)
class Guide:
    """What guidance found in one clip. With `fell_back`, no frame passed, so all are kept."""

    masks: Masks
    kept: NDArray[np.bool_]
    fell_back: bool
    margin: int | None = None  # if set, later stages look only this far around the foreground

    def to_arrays(self) -> Arrays:
        return {
            "masks": np.frombuffer(b"".join(self.masks.packed), np.uint8),
            "ends": np.cumsum([len(mask) for mask in self.masks.packed], dtype=np.int64),
            "frame_shape": np.array(self.masks.shape[1:]),
            "kept": self.kept,
            "fell_back": np.array(self.fell_back),
            "margin": np.array(-1 if self.margin is None else self.margin),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Guide":
        packed = [part.tobytes() for part in np.split(arrays["masks"], arrays["ends"])[:-1]]
        masks = Masks(packed, *arrays["frame_shape"].tolist())
        margin = None if arrays["margin"] < 0 else int(arrays["margin"])
        return cls(masks, np.array(arrays["kept"]), bool(arrays["fell_back"]), margin)


class Guiding(Protocol):
    needs_colour: ClassVar[bool]

    def __call__(self, frames: Frames) -> Guide: ...


@dataclass(frozen=True)
class Guidance:
    """The masks and frame selection of Abdulmunem, Lai and Sun (2016).

    The foreground is where saliency exceeds `threshold`. A frame with no actor has nothing that
    stands out, so most of it looks salient: a frame is kept if less than `max_share` of it is.
    """

    saliency: Saliency
    threshold: float
    max_share: float
    needs_colour: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_number("guidance.threshold", self.threshold, 0, 1)
        check_number("guidance.max_share", self.max_share, 0, 1)

    def __call__(self, frames: Frames) -> Guide:
        count, height, width = frames.shape[:3]
        batch = max(_BATCH_PIXELS // (height * width), 1)
        packed: list[bytes] = []
        kept = np.empty(count, bool)
        for start in range(0, count, batch):
            masks = self.saliency(frames[start : min(start + batch, count)]) > self.threshold
            kept[start : start + batch] = masks.mean((1, 2)) < self.max_share
            packed += map(Masks.pack, masks)
        fell_back = not kept.any()
        return Guide(Masks(packed, height, width), kept | fell_back, fell_back)
