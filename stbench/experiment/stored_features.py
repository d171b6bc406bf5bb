"""A channel's features of one clip, as a cache entry."""

from collections.abc import Iterator

import numpy as np
import zstandard

from stbench.core.archive import Archive
from stbench.core.parts import Features
from stbench.execution.cache import Entry
from stbench.guidance.guide import Guide
from stbench.video import Video


class FeatureWriter:
    """Fills an entry batch by batch."""

    def __init__(self, archive: Archive, compressed: bool = False) -> None:
        self._compressed = compressed
        self._archive, self._parts, self._count, self._size = archive, 0, 0, None

    def add(self, features: Features) -> None:
        positions, vectors = features
        self._count, self._size = self._count + len(vectors), vectors.shape[1]
        if self._compressed:
            vectors = np.frombuffer(zstandard.compress(vectors.data, 1), np.uint8)
        self._archive.add({"positions": positions, "vectors": vectors}, f"{self._parts}/")
        self._parts += 1

    def finish(self, video: Video, guide: Guide | None, work: dict[str, tuple[str, float]]) -> None:
        """`work` has a key for each step behind the entry, so that shared steps count once."""
        clip = {
            "frames": len(video),
            "frames_kept": int(guide.kept.sum()) * (not guide.fell_back) if guide else len(video),
            "decoded_in_part": bool(video.decoded_in_part),
            "without_kept_frame": bool(guide and guide.fell_back),
        }
        counts = {"parts": self._parts, "count": self._count, "size": self._size}
        self._archive.add_header(counts | {"clip": clip, "work": work})


def read_features(entry: Entry) -> Iterator[Features]:
    with entry.reading() as archive:
        for n in range(archive.header()["parts"]):
            positions, vectors = archive.array(f"{n}/positions"), archive.array(f"{n}/vectors")
            if vectors.ndim == 1:
                unpacked = bytearray(zstandard.decompress(vectors.data))
                vectors = np.frombuffer(unpacked, np.uint8).reshape(len(positions), -1)
            yield positions, vectors
