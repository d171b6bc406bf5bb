"""From videos to feature files."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from stbench.errors import StbenchError
from stbench.exchange.names import claim_name
from stbench.exchange.writing import WRITERS, Described, Writer
from stbench.execution.keys import content_digest
from stbench.execution.workers import Parallelism, Task, Workers
from stbench.pipeline.features import Extraction
from stbench.pipeline.method import Method
from stbench.video import Resampling, check_readable, opener


class Exported(NamedTuple):
    video: Path
    file: Path
    points: int
    decoded_in_part: bool


def export_features(
    videos: Sequence[Path],
    folder: Path,
    file_format: str,
    method: Method,
    resampling: Resampling,
    parallelism: Parallelism,
) -> list[Exported]:
    if file_format != "npz" and len(method.channels) > 1:
        raise StbenchError(f"{file_format} holds one channel; use --format npz for this method")
    suffix, write = WRITERS[file_format]
    for video in videos:
        check_readable(video)
    files = {claim_name(folder, video, content_digest(video), suffix): video for video in videos}
    tasks = [
        Task(str(video), partial(_export, video, file, write, method, resampling))
        for file, video in files.items()
    ]
    with Workers(parallelism.for_tasks(len(tasks))) as workers:
        return workers.run("extract", tasks)


def _export(
    path: Path, file: Path, write: Writer, method: Method, resampling: Resampling
) -> Exported:
    extraction = Extraction(opener(path, resampling), method.guidance)
    video = extraction.video
    channels = [
        Described(
            channel.name,
            type(channel.descriptor).__name__.lower(),
            channel.descriptor.size,
            video.in_source(points := extraction.points(channel.detector)),
            map(itemgetter(2), extraction.vectors([(points, channel.descriptor)])),
        )
        for channel in method.channels
    ]
    write(file, video.source_shape, channels)
    return Exported(path, file, len(channels[0].points), video.decoded_in_part)
