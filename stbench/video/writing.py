"""From frames to a video file."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.files import atomic_path
from stbench.errors import StbenchError
from stbench.video.opencv import ffmpeg_name

CODECS = {".avi": "FFV1", ".mkv": "FFV1", ".mp4": "mp4v"}


def write_video(path: str | Path, frames: Iterable[NDArray[np.uint8]], fps: float = 25) -> None:
    """Write grey (y, x) or BGR (y, x, 3) frames: exactly to .avi and .mkv, with loss to .mp4.

    An odd height or width is made even by repeating the edge, which OpenCV would cut off.
    """
    path, frames = Path(path), iter(frames)
    if (codec := CODECS.get(path.suffix.lower())) is None:
        raise StbenchError(f"cannot write {path}: a video's name must end in {', '.join(CODECS)}")
    if (first := next(frames, None)) is None:
        raise StbenchError(f"cannot write {path}: there are no frames")
    height, width = first.shape[:2]
    size = width + width % 2, height + height % 2
    with atomic_path(path) as draft:
        draft.touch()  # unlike OpenCV, this says why a file cannot be made
        name, fourcc = ffmpeg_name(draft), cv2.VideoWriter.fourcc(*codec)
        writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, fourcc, fps, size, first.ndim == 3)
        if not writer.isOpened():
            raise StbenchError(f"cannot write {path}: {codec} refuses this frame size or rate")
        try:
            for frame in chain([first], frames):
                even = cv2.copyMakeBorder(frame, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
                if writer.write(even) is False:  # OpenCV 4 returns None
                    raise StbenchError(f"cannot write {path}: is the disk full?")
        finally:
            writer.release()
