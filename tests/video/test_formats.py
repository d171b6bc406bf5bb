"""Files that FFmpeg's own program and other writers made."""

import os
import struct

import av
import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from trees import ffmpeg, tiny_frames, with_little_room, write_frames

from stbench.errors import StbenchError
from stbench.video import Resampling, open_reader, open_video, read_video, write_video
from stbench.video.listing import find_clips
from stbench.video.reader import Seconds

SCENE = tiny_frames(count=30, size=(48, 64))
H264 = "-c:v libx264 -pix_fmt yuv420p -g 20"


def numbered(count):
    """Eight bars spell each frame's number, which so survives any codec."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], 1)
    return (30 + 190 * bits)[:, None].repeat(48, 1).repeat(8, 2)


def numbers(video):
    height, width = video.shape[1:]
    return np.packbits(video[:][:, height // 2, width // 16 :: width // 8] > 128, 1)[:, 0].tolist()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    write_video(path := tmp_path_factory.mktemp("formats") / "source.avi", numbered(150))
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, H264) for name in ("a.mp4", "a.mkv", "a.avi", "a.ts", "raw.h264")),
        ("interlaced.MTS", f"{H264} -flags +ildct+ilme"),
        ("late.mp4", f"{H264} -output_ts_offset 7"),
        ("xvid.avi", "-c:v mpeg4 -bf 2 -q:v 3"),
        ("palette.avi", "-c:v rawvideo -pix_fmt pal8"),
        ("ten bits.mkv", "-c:v ffv1 -pix_fmt yuv420p10le"),
        ("raw.dv", "-s 720x576 -aspect 4:3 -pix_fmt yuv420p"),
        ("a.vob", "-bf 2 -q:v 3"),
        ("a.mpg", "-q:v 3"),
        ("a.wmv", "-q:v 3"),
    ],
)
def test_each_frame_is_found_by_number_and_by_time(source, tmp_path, name, options):
    path = ffmpeg("-i", source, *options.split(), tmp_path / name)
    assert find_clips(tmp_path)[0] == [path]
    for span, fps, expected in [
        (None, 5, range(0, 150, 5)),
        ((131, 141), None, range(131, 141)),
        (Seconds(5.6, 6), None, range(140, 150)),
    ]:
        video = open_video(path, Resampling(height=48, fps=fps), span)
        assert (numbers(video), video.decoded_in_part) == (list(expected), False)
    assert open_reader(path).duration(25) == pytest.approx(6)


def encode(path, codec, times, rate):
    """Numbered frames at these milliseconds, in a stream that declares `rate`."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, height=48, width=64)
        for time, picture in zip(times, numbered(len(times)), strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "gray")
            frame.pts = int(time * rate / 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def test_av1(tmp_path):
    path = encode(tmp_path / "a.mp4", "libsvtav1", range(0, 1200, 40), 25)
    assert numbers(open_video(path)) == list(range(30))


def test_a_file_that_declares_1000_frames_a_second(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).integers(45, 90, 99)])
    path = encode(tmp_path / "a.webm", "libvpx", times, 1000)
    shown = numbers(open_video(path, Resampling(fps=15)))
    assert abs(len(shown) - times[-1] * 0.015) <= 2
    assert (
        shown == (np.searchsorted(times, np.arange(len(shown)) * 1000 / 15, "right") - 1).tolist()
    )
    assert open_video(path).fps == pytest.approx(15, 0.05)


def test_a_varying_rate_goes_by_each_frames_time(tmp_path):
    path = encode(tmp_path / "a.mp4", "h264", [*range(0, 1000, 20), *range(1000, 2001, 200)], 50)
    shown = numbers(open_video(path, Resampling(fps=10)))
    assert shown[:20] == [*range(0, 50, 5), 50, 50, 51, 51, 52, 52, 53, 53, 54, 54]


def test_an_uncompressed_avi_is_stored_bottom_up(tmp_path):
    def chunk(name, data):
        return name + struct.pack("<I", len(data)) + data

    size = 48 * 64 * 3
    main = struct.pack("<14I", 40_000, 0, 0, 0, 30, 0, 1, size, 64, 48, 0, 0, 0, 0)
    stream = b"vidsDIB " + struct.pack("<12I", 0, 0, 0, 1, 25, 0, 30, size, 0, 0, 0, 0)
    bitmap = struct.pack("<3I2H6I", 40, 64, 48, 1, 24, 0, size, 0, 0, 0, 0)
    streams = chunk(b"LIST", b"strl" + chunk(b"strh", stream) + chunk(b"strf", bitmap))
    frames = b"".join(chunk(b"00db", frame[::-1].repeat(3, 1).tobytes()) for frame in SCENE)
    body = chunk(b"LIST", b"hdrl" + chunk(b"avih", main) + streams) + chunk(
        b"LIST", b"movi" + frames
    )
    (tmp_path / "a.avi").write_bytes(chunk(b"RIFF", b"AVI " + body))
    video = open_video(tmp_path / "a.avi")
    assert_array_equal(video[:], SCENE)
    assert not video.decoded_in_part


def test_pixels_that_are_not_square(source, tmp_path):
    path = ffmpeg("-i", source, "-vf", "scale=32:48,setsar=2", *H264.split(), tmp_path / "a.mp4")
    assert open_video(path, Resampling(height=48)).shape == (150, 48, 64)


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".mp4"])
def test_metadata_that_is_not_utf_8(source, tmp_path, suffix):
    tags = ("-metadata", "title=caf#1", "-metadata:s:v", "title=caf#1", "-write_crc32", 0)
    data = ffmpeg("-i", source, *tags, path := tmp_path / f"a{suffix}").read_bytes()
    assert b"caf#1" in data
    path.write_bytes(data.replace(b"caf#1", b"caf\xe9\xff"))
    assert numbers(open_video(path)) == list(range(150))


@pytest.mark.parametrize("suffix", [".avi", ".mp4", ".mkv", ".ts"])
def test_a_hole_is_flagged_and_what_follows_is_used(tmp_path, suffix):
    frames = numbered(100)
    frames[:, :16] = np.random.default_rng(0).integers(0, 100, (100, 16, 64))
    write_video(tmp_path / "whole.avi", frames)
    path = ffmpeg("-i", tmp_path / "whole.avi", *H264.split(), "-g", 10, tmp_path / f"a{suffix}")
    data = path.read_bytes()
    for start in range(len(data) // 3, 2 * len(data) // 3, len(data) // 30):
        path.write_bytes(data[:start] + bytes(1500) + data[start + 1500 :])
        video = open_video(path)
        assert video.decoded_in_part
        assert len(video) > 70 and numbers(video)[-10:] == list(range(90, 100))


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_pictures_and_stacks_keep_their_contrast(tmp_path, bits):
    deep = SCENE if bits == 8 else SCENE.astype(np.uint16) << bits - 8
    first, *rest = map(Image.fromarray, deep)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    write_frames(tmp_path / "frames", deep)
    ffmpeg("-i", tmp_path / "frames/%d.png", "-c:v", "ffv1", tmp_path / "video.mkv")
    clips = find_clips(tmp_path)[0]
    assert [path.name for path in clips] == ["stack.tif", "video.mkv", "frames"]
    for path in clips:
        assert_array_equal(read_video(path), SCENE)


def test_a_colour_stack_of_12_bits(tmp_path):
    colour = np.stack([SCENE, 255 - SCENE, SCENE // 2], -1)
    cv2.imwritemulti(str(tmp_path / "a.tif"), list(colour.astype(np.uint16) << 4))
    assert_array_equal(open_video(tmp_path / "a.tif", colour=True)[:], colour)


def test_flow_beside_the_pictures_is_left_out_and_two_sequences_are_refused(tmp_path):
    write_frames(tmp_path, SCENE, "img_{:05}.png")
    for axis in "xy":
        write_frames(tmp_path, 255 - SCENE, f"flow_{axis}_{{:05}}.png")
    assert_array_equal(read_video(tmp_path), SCENE)
    write_frames(tmp_path, SCENE, "depth_{}.png")
    with pytest.raises(StbenchError, match=r"sequences depth_1\.png.* and img_00001\.png"):
        read_video(tmp_path)


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".mp4"])
@pytest.mark.parametrize("share", [0.3, 0.999])
def test_a_full_disk_is_an_error_and_leaves_nothing(source, tmp_path, suffix, share):
    write_video(path := tmp_path / f"a{suffix}", read_video(source))
    room = int(path.stat().st_size * share)
    path.unlink()
    code = f"from stbench.video import *; write_video({str(path)!r}, read_video({str(source)!r}))"
    assert f"StbenchError: cannot write {path}" in with_little_room(room, code)
    assert not os.listdir(tmp_path)
