"""From frames to a video file."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from stbench.core.files import atomic_path
from stbench.errors import StbenchError
from stbench.video.files import ffmpeg_name

CODECS = {".avi": "ffv1", ".mkv": "ffv1", ".mp4": "h264"}


def write_video(path: str | Path, frames: Iterable[NDArray[np.uint8]], fps: float = 25) -> None:
    """Write grey (y, x) or BGR (y, x, 3) frames: exactly to .avi and .mkv, with loss to .mp4."""
    path, frames = Path(path), iter(frames)
    if (codec := CODECS.get(path.suffix.lower())) is None:
        raise StbenchError(f"cannot write {path}: a video's name must end in {', '.join(CODECS)}")
    if (first := next(frames, None)) is None:
        raise StbenchError(f"cannot write {path}: there are no frames")
    (height, width), given = first.shape[:2], "gray" if first.ndim == 2 else "bgr24"
    with atomic_path(path) as draft:
        try:
            with av.open(ffmpeg_name(draft), "w") as container:
                stream: Any = container.add_stream(codec, Fraction(fps).limit_denominator(1001))
                coder = stream.codec_context
                if codec == "ffv1":
                    coder.height, coder.width = height, width
                    coder.pix_fmt = "gray" if first.ndim == 2 else "bgr0"
                else:  # as every player takes it
                    coder.height, coder.width = height + height % 2, width + width % 2
                    coder.pix_fmt, coder.options = "yuv420p", {"crf": "18", "preset": "veryfast"}
                for frame in chain([first], frames):
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, given)))
                container.mux(stream.encode(None))
        except av.FFmpegError as error:
            raise StbenchError(f"cannot write {path}: {error.strerror}") from error
