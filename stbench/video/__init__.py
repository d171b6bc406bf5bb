"""From a video file, a folder of frames or an array to a clip's pixels."""

from stbench.video.reading import Video, check_readable, open_reader, open_video, opener, read_video
from stbench.video.resampling import Resampling
from stbench.video.writing import write_video

__all__ = [
    "Resampling",
    "Video",
    "check_readable",
    "open_reader",
    "open_video",
    "opener",
    "read_video",
    "write_video",
]
