"""Whether a file has all the bytes that its container announces, which OpenCV does not tell."""

from pathlib import Path
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"


def is_whole(path: Path) -> bool:
    """True for an MP4, MOV, MKV or WebM file whose top-level parts end just where it does."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - 256, 0))
        if not any(file.read()):  # a download that reserved its space and then stopped
            return False
        file.seek(0)
        length = _element_length if file.read(4) == _MATROSKA else _box_length
        position = 0
        while position < size:
            file.seek(position)
            if (step := length(file)) < 5:
                return False
            position += step
    return position == size


def _box_length(file: BinaryIO) -> int:
    header = file.read(16)
    length = int.from_bytes(header[:4])
    return int.from_bytes(header[8:]) if length == 1 else length


def _element_length(file: BinaryIO) -> int:
    """After a four-byte name comes the size, whose leading zero bits tell its own width."""
    size = file.read(12)[4:]
    width = 9 - int.from_bytes(size[:1]).bit_length()
    return 4 + width + int.from_bytes(size[:width]) % 2 ** (7 * width)
