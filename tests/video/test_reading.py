import os
import subprocess
import sys
import tracemalloc

import cv2
import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from trees import cut_short, ffmpeg, tiny_frames, write_frames

from stbench.core.points import make_points
from stbench.errors import StbenchError
from stbench.video import (
    Resampling,
    check_readable,
    files,
    open_video,
    read_video,
    reading,
    write_video,
)
from stbench.video.listing import source_files

NOISE = np.random.default_rng(0).integers(0, 256, (50, 24, 32), np.uint8)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "noise.avi"
    write_video(path, NOISE)
    return path


def test_real_clips_decode_as_the_oracle_does_and_are_not_flagged(real_data):
    for name in ("kth", "weizmann", "ut_interaction"):
        for path in sorted((real_data / name).rglob("*.avi"))[:3]:
            video = open_video(path)
            assert_array_equal(video[:] / np.float32(255), plain.decode(path))
            assert not video.decoded_in_part


def test_colour_survives_and_grey_matches_the_oracle(tmp_path):
    frames = np.stack([NOISE, NOISE[::-1], 255 - NOISE], -1)
    write_video(path := tmp_path / "a.mkv", frames)
    assert_array_equal(open_video(path, colour=True, flipped=True)[:], frames[:, :, ::-1])
    assert_array_equal(read_video(path) / np.float32(255), plain.decode(path))


@given(
    st.lists(st.tuples(st.integers(-5, 70), st.integers(-5, 70)), max_size=6),
    st.sampled_from([(None, 1, 1), (12.5, 2, 1), (50, 1, 2)]),
    st.integers(0, 20),
    st.integers(1, 60),
)
def test_any_slices_of_a_long_clip_equal_the_arrays(clip, slices, rate, first, room):
    fps, step, repeats = rate
    expected = NOISE[first:45:step, :, ::-1].repeat(repeats, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "HELD_BYTES", room * NOISE[0].size)
        video = open_video(clip, Resampling(fps=fps), (first, 45), flipped=True)
    assert (video.shape, video.source_shape) == (expected.shape, (45 - first, 24, 32))
    assert not video.decoded_in_part
    for start, stop in slices:
        assert_array_equal(video[start:stop], expected[start:stop])


def test_a_long_clip_takes_two_passes_and_bounded_memory(tmp_path, monkeypatch):
    write_video(path := tmp_path / "long.avi", np.zeros((1000, 64, 64), np.uint8))
    opened = []
    monkeypatch.setattr(reading, "HELD_BYTES", 100_000)
    frames = files.VideoFile.frames
    monkeypatch.setattr(files.VideoFile, "frames", lambda *a: opened.append(1) or frames(*a))
    tracemalloc.start()
    video = open_video(path)
    assert sum(len(video[t : t + 40]) for t in range(0, 960, 30)) == 32 * 40
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(opened) == 2
    assert peak < 1_000_000


def test_ranges_past_the_end(clip):
    video = open_video(clip, span=(40, 60))
    assert_array_equal(video[:], NOISE[40:])
    assert video.decoded_in_part
    assert not open_video(clip, span=(40, 50)).decoded_in_part
    with pytest.raises(StbenchError, match="only 50 frames decode"):
        check_readable(clip, (50, 60))


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_cut_file_is_used_as_far_as_it_goes(tmp_path, suffix):
    write_video(path := tmp_path / f"a{suffix}", NOISE, 10)
    cut_short(path)
    video = open_video(path)
    assert video.decoded_in_part
    assert 15 < len(video) < 35
    assert_array_equal(video[:15], NOISE[:15])


def test_damage_makes_no_chatter(tmp_path):
    write_video(tmp_path / "a.mp4", NOISE)
    write_video(tmp_path / "b.mkv", NOISE)
    write_frames(tmp_path / "c", NOISE[:3], "{}.jpg")
    for name in ("a.mp4", "b.mkv", "c/2.jpg"):
        cut_short(tmp_path / name)
    code = (
        "from stbench.video import read_video as r\nr('b.mkv'), r('c')\n"
        "try: r('a.mp4')\nexcept ValueError: print('refused')"
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENCV")}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("refused\n", "")


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm", ".MPG", ".gif"])
def test_containers(tmp_path, suffix):
    frames = tiny_frames(count=30, size=(48, 64))
    write_video(tmp_path / "a.avi", frames)
    usual = () if suffix == ".gif" else ("-pix_fmt", "yuv420p")
    video = open_video(ffmpeg("-i", tmp_path / "a.avi", *usual, tmp_path / f"b{suffix}"))
    assert video.shape == frames.shape
    assert np.abs(video[:].astype(int) - frames).mean() < 10
    assert not video.decoded_in_part


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_varying_rate_and_longer_sound_are_not_damage(clip, tmp_path, suffix):
    sound = ("-f", "lavfi", "-i", "sine=d=6")
    sparse = ("-vf", "select='lt(n,10)+not(mod(n,7))'", "-vsync", "vfr")
    video = open_video(ffmpeg("-i", clip, *sound, *sparse, tmp_path / f"a{suffix}"))
    assert (len(video), video.decoded_in_part) == (16, False)


def test_a_trimmed_mp4_is_healthy_but_a_cut_or_holed_one_is_not(clip, tmp_path):
    path = ffmpeg(
        "-i", clip, "-c:v", "mpeg4", "-g", 50, "-movflags", "faststart", tmp_path / "a.mp4"
    )
    trimmed = open_video(ffmpeg("-ss", 1.6, "-i", path, "-c", "copy", tmp_path / "b.mp4"))
    assert (len(trimmed), trimmed.decoded_in_part) == (10, False)
    data = path.read_bytes()
    half, hole = len(data) // 2, len(data) // 5
    head = data[:half]
    for damaged in (head, head.ljust(len(data), b"\0"), head + bytes(hole) + data[half + hole :]):
        path.write_bytes(damaged)
        assert open_video(path).decoded_in_part


def test_rotation_metadata_is_applied(clip, tmp_path):
    flat = ffmpeg("-i", clip, "-c:v", "png", tmp_path / "flat.mov")
    data = bytearray(flat.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    quarter_turn = [0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30]  # as an upright phone writes
    data[matrix : matrix + 36] = np.array(quarter_turn, ">i4").tobytes()
    (tmp_path / "phone.mov").write_bytes(data)
    assert_array_equal(read_video(tmp_path / "phone.mov"), np.rot90(NOISE, -1, (1, 2)))


def test_odd_sizes(tmp_path):
    odd = NOISE[:, :23, :31]
    frames = write_frames(tmp_path / "frames", odd)
    path = ffmpeg("-i", frames / "%d.png", "-c:v", "ffv1", tmp_path / "a.mkv")
    assert_array_equal(read_video(path), odd)
    write_video(tmp_path / "b.avi", odd)
    assert_array_equal(read_video(tmp_path / "b.avi"), odd)


@pytest.mark.parametrize("name", ["é 動画 (1), b.AVI", "100%d.avi", "take:1.avi"])
def test_odd_names_and_two_frames(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(name, NOISE[:2])
    assert_array_equal(read_video(name), NOISE[:2])


def test_frame_folders(tmp_path):
    folder = write_frames(tmp_path / "é", NOISE[:12], "f{}.PNG")
    for junk in (".DS_Store", "._f1.PNG", "Thumbs.db", "notes.txt"):
        (folder / junk).write_text("junk")
    assert [path.name for path in source_files(folder)] == [f"f{n}.PNG" for n in range(1, 13)]
    assert_array_equal(read_video(folder), NOISE[:12])
    write_frames(folder, [NOISE[12].repeat(2, 0).repeat(2, 1)], "f13.png")
    assert_array_equal(read_video(folder), NOISE[:13])
    (folder / "f6.PNG").write_bytes(b"")
    video = open_video(folder)
    assert_array_equal(video[:], np.delete(NOISE[:13], 5, 0))
    assert video.decoded_in_part


def test_mixed_sizes_and_rates_become_common(tmp_path):
    write_video(tmp_path / "a.avi", NOISE[:20], 10)
    write_video(tmp_path / "b.avi", NOISE[:20].repeat(3, 0).repeat(2, 1).repeat(2, 2), 30)
    for name in ("a.avi", "b.avi"):
        assert_array_equal(open_video(tmp_path / name, Resampling(1, 24, 10))[:], NOISE[:20])


@pytest.mark.parametrize("flipped", [False, True])
def test_points_map_back_to_the_source(tmp_path, flipped):
    frames = np.zeros((20, 24, 32), np.uint8)
    frames[10, 6:8, 20:22] = 255
    write_video(tmp_path / "a.avi", frames, 20)
    video = open_video(tmp_path / "a.avi", Resampling(0.5, fps=10), (4, 20), flipped)
    points = make_points(*np.nonzero(video[:]), 2, 3, 1)
    assert video.in_source(points).tolist() == [(10, 6.5, 20.5, 4, 6, 1)]


@pytest.mark.parametrize("name", ["absent.avi", "empty.avi", "text.mp4", "text.txt", "folder"])
def test_unreadable_clips_are_named(tmp_path, name):
    (tmp_path / "empty.avi").touch()
    (tmp_path / "folder").mkdir()
    for text in ("text.mp4", "text.txt"):
        (tmp_path / text).write_text("some words\n" * 500)
    with pytest.raises(StbenchError, match=f"cannot read .*{name}"):
        check_readable(tmp_path / name)


def test_limits(clip, tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((2, 8200), np.uint8))
    with pytest.raises(StbenchError, match="8192 pixels"):
        check_readable(tmp_path)
    data = bytearray(clip.read_bytes())
    length = data.index(b"strh") + 40
    data[length : length + 4] = (25 * 3600 * 25).to_bytes(4, "little")
    (tmp_path / "long.avi").write_bytes(data)
    with pytest.raises(StbenchError, match="24 hours"):
        check_readable(tmp_path / "long.avi")
    monkeypatch.setattr(reading, "MAX_FRAMES", 49)
    with pytest.raises(StbenchError, match="49 frames"):
        open_video(clip)


@pytest.mark.parametrize("field", [{"scale": 0}, {"scale": "a"}, {"height": 1.5}, {"fps": -1}])
def test_resampling_checks_its_fields(field):
    with pytest.raises(StbenchError, match=f"dataset.{next(iter(field))}"):
        Resampling(**field)
