"""What OpenCV needs before it opens a video file."""

import os
from pathlib import Path

import cv2

from stbench.errors import StbenchError

# Damage is reported once, in our own words, instead of once for each broken block.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def ffmpeg_name(path: Path) -> str:
    """The absolute path, since FFmpeg takes a relative one with a colon for an address."""
    name = str(path.absolute())
    try:
        name.encode()
    except UnicodeEncodeError:  # OpenCV would crash
        raise StbenchError(f"cannot open {name!a}: its path is not UTF-8; rename it") from None
    return name
