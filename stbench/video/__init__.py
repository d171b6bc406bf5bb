"""From a clip, which is a video file or a folder of frames, to its pixels."""

from stbench.video.listing import source_files
from stbench.video.reading import Video, check_readable, open_video, opener, read_video
from stbench.video.resampling import Resampling
from stbench.video.writing import write_video

__all__ = [
    "Resampling",
    "Video",
    "check_readable",
    "open_video",
    "opener",
    "read_video",
    "source_files",
    "write_video",
]
