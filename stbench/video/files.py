"""Video files, decoded by FFmpeg through PyAV."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from stbench.errors import StbenchError
from stbench.video.reader import Frame, Image, Reader, eight_bits, white_level

MAX_HOURS = 24
_SPARE_FRAMES = 3  # healthy AVI files declare a few frames too many
_HOLE = 300  # bytes; less than this lies between healthy packets
_SAMPLED_PACKETS = 100  # for the frame rate
_NEAR = 100  # frames that are quicker to decode than to seek past
_BREAK = 10  # seconds; in MPEG streams a longer gap is a new clock, not a pause
_NOT_VIDEO = ("tty", "bin", "concat", "hls", "dash")  # FFmpeg plays text, and follows playlists


def ffmpeg_name(path: Path) -> str:
    """FFmpeg takes a bare name with a colon for an address."""
    return f"file:{path.absolute()}"


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream."""
    refusal = StbenchError(f"cannot read {path}: it is damaged or not a video; replace it")
    try:
        container = av.open(ffmpeg_name(path))
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise StbenchError(f"cannot read {path}: {error.strerror}") from error
        raise refusal from error
    with container:
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None or container.format.name in _NOT_VIDEO:
            raise refusal
        stream.codec_context.thread_count = 1
        yield container, stream


def _packets(container: Any, *streams: Any) -> Iterator[Any]:
    """Those that hold data, as far as the container can be followed."""
    with suppress(av.FFmpegError, IndexError):  # PyAV trips over streams that appear midway
        yield from (packet for packet in container.demux(*streams) if packet.size)


def _stamp(container: Any, item: Any) -> int | None:
    """A packet's or frame's time. AVI has no display times, and FFmpeg's guesses are disordered."""
    return item.dts if container.format.name == "avi" else item.pts


def _seconds(container: Any, stream: Any, packets: Iterable[Any]) -> NDArray[np.float64]:
    """NaN for a packet with no time."""
    stamps = [_stamp(container, packet) for packet in packets if not packet.is_discard]
    return np.array(stamps, float) * float(stream.time_base)


@lru_cache(maxsize=4)
def _index(path: Path, _version: tuple[int, int]) -> NDArray[np.float64] | None:
    """All packets' times, if the clock can be trusted. A long video's pieces share them."""
    with _opened(path) as (container, stream):
        times = _seconds(container, stream, _packets(container, stream))
        gaps = np.diff(times)
        if not len(times) or np.isnan(times).any() or (gaps < -1).any():
            return None
        if container.format.name == "avi":  # its frames are stamped a few packets late
            return times - times[0]
        has_slips = (gaps > _BREAK).any() or len(np.unique(times)) < len(times)
        return None if _breaks(container) and has_slips else np.sort(times)


@lru_cache(maxsize=4)
def _white(path: Path, _version: tuple[int, int]) -> int:
    frames = VideoFile(path).frames()
    return white_level(frame.data.to_ndarray(format="gray16le") for frame in frames)


class VideoFile(Reader):
    rate: float

    def __init__(self, path: Path) -> None:
        status = path.stat()
        self._path, self._version = path, (status.st_mtime_ns, status.st_size)
        self._converter = VideoReformatter()
        with _opened(path) as (container, stream):
            declared = float(stream.guessed_rate or stream.average_rate or 25)
            if max(stream.frames / declared, (container.duration or 0) / 1e6) > MAX_HOURS * 3600:
                raise StbenchError(f"{path} lasts over the limit of {MAX_HOURS} hours; cut it up")
            if (first := next(self._decoded(container, stream), None)) is None:
                raise StbenchError(f"cannot read {path}: no frame of it decodes; replace it")
            self._origin = (_stamp(container, first) or 0) * float(stream.time_base)
            width = max(round(first.width * (stream.sample_aspect_ratio or 1)), 1)
            self._is_avi = container.format.name == "avi"
            sampled = islice(_packets(container, stream), _SAMPLED_PACKETS)
            self.rate, self._tick = _rates(_seconds(container, stream, sampled), declared)
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._turned, self._interlaced = abs(b) > abs(a), first.interlaced_frame
        self._flips = (b < 0, c < 0) if self._turned else (d < 0, a < 0)
        self.size = (width, first.height) if self._turned else (first.height, width)
        self._has_palette = first.format.has_palette  # which only the first packet carries
        self.damaged = False

    def _decoded(self, container: Any, stream: Any) -> Iterator[Any]:
        """Decoding goes on past a damaged packet."""
        count, last, end, reached, kind = 0, 0, 0.0, 0, container.format.name
        for packet in _packets(container):
            if packet.pts is not None:
                if kind.startswith("matroska") and packet.pos:  # it skips damage without a word
                    is_late = packet.pts * packet.time_base > end + 0.01
                    self.damaged |= is_late and 0 < reached < packet.pos - _HOLE
                    reached = max(reached, packet.pos) + packet.size
                end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream_index == stream.index:
                count, last = count + 1, packet.dts or 0
                self.damaged |= packet.is_corrupt
                yield from self._decode(stream, packet)
        yield from self._decode(stream, None)
        if kind == "avi":  # empty packets stand for repeated frames
            listed = stream.index_entries[-1].timestamp if len(stream.index_entries) else 0
            self.damaged |= last < max(stream.frames - 1 - _SPARE_FRAMES, listed)
        elif kind.startswith(("mov", "matroska", "flv", "asf")):
            self.damaged |= end < (container.duration or 0) / 1e6 - 0.25
            self.damaged |= (
                count < stream.frames and end < (stream.duration or 0) * stream.time_base
            )

    def _decode(self, stream: Any, packet: Any) -> list[Any]:
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged, frames = True, []
        self.damaged |= any(frame.is_corrupt for frame in frames)
        return frames

    def _times(self) -> NDArray[np.float64] | None:
        """Each frame's time, if the file's clock can be trusted for seeking."""
        if (times := _index(self._path, self._version)) is None or self._is_avi:
            return times
        return times[times > self._origin - 1e-6] - self._origin

    def duration(self, usual_rate: float) -> float:
        if (times := self._times()) is None:
            times = np.array([frame.time for frame in self.frames()])
        return float(times[-1]) + 1 / self.rate

    def frames(self, number: int = 0, time: float = 0) -> Iterator[Frame]:
        # Interlaced video may have a packet for each field, so its packets do not count frames.
        is_far = time * self.rate > _NEAR or (number > _NEAR and not self._interlaced)
        if is_far and not self._has_palette and (times := self._times()) is not None:
            wanted, lead = times[min(number, len(times) - 1)] if number else time, 0.5
            while wanted > lead:  # some containers land later than they are asked to
                with closing(self._from(wanted - lead, times)) as frames:
                    if (first := next(frames, None)) and (first.time or 0) <= wanted:
                        yield first
                        yield from frames
                        return
                lead *= 4
        yield from self._from(0, np.zeros(0))

    def _from(self, start: float, times: NDArray[np.float64]) -> Generator[Frame]:
        with _opened(self._path) as (container, stream):
            unit, origin, gap = float(stream.time_base), self._origin, math.inf
            number, before, was_damaged = -1, -1 / self.rate, self.damaged
            if start:
                container.seek(int((origin + start) / unit), stream=stream)
                if container.format.name == "mpeg":  # its first stamps go to the wrong frames
                    list(islice(filter(attrgetter("pos"), _packets(container, stream)), 3))
            for data in self._decoded(container, stream):
                stamp = _stamp(container, data)
                if number < 0 and start:  # what precedes a key frame is incomplete, not damaged
                    self.damaged = was_damaged
                    if not data.key_frame or stamp is None:
                        continue
                    number = int(np.searchsorted(times, stamp * unit - origin - self._tick / 2)) - 1
                time = before + 1 / self.rate if stamp is None else stamp * unit - origin
                if gap == _BREAK and before - 2 / self.rate < time <= before:
                    time = before  # MPEG's stamps slip onto a neighbour, but the clock runs on
                elif not before < time < before + gap:
                    origin, time = origin + time - before - 1 / self.rate, before + 1 / self.rate
                number, before, gap = number + 1, time, _BREAK if _breaks(container) else math.inf
                # Containers round times, and phones' clocks jitter.
                yield Frame(number, round(time / self._tick) * self._tick, data)

    def image(self, frame: Frame) -> Image:
        if frame.data.format.name.startswith("gray16"):
            white = _white(self._path, self._version)
            image = eight_bits(frame.data.to_ndarray(format="gray16le"), white)
        else:
            options = {"format": "bgr24", "interpolation": "BICUBIC", "threads": 1}
            image = self._converter.reformat(frame.data, **options).to_ndarray()  # type: ignore[arg-type,assignment]
        image = cv2.transpose(image) if self._turned else image
        for axis, is_flipped in enumerate(self._flips):
            image = cv2.flip(image, axis) if is_flipped else image
        return image


def _breaks(container: Any) -> bool:
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def _rates(times: NDArray[np.float64], declared: float) -> tuple[float, float]:
    """The usual frames a second, and the seconds that frames' times are multiples of."""
    gaps = np.diff(np.unique(times[~np.isnan(times)]))
    if not len(gaps) or abs(np.median(gaps) * declared - 1) < 0.1:
        return declared, 1 / declared
    usual = gaps[gaps < 4 * np.median(gaps)].mean()
    return float(1 / usual), float(min(1 / declared, usual))
