import base64
import re

import cv2
import numpy as np
import pytest
from movers import stbench_main
from records import make_record, store

from stbench.evaluation.run import Run
from stbench.reports.page import run_page
from stbench.video import Resampling, write_video
from stbench.video.reading import spaced_frames


def strips(page):
    pictures = re.findall(r'class="strip" src="data:image/jpeg;base64,([^"]+)"', page)
    return [cv2.imdecode(np.frombuffer(base64.b64decode(own), "u1"), 0) for own in pictures]


@pytest.fixture
def record(tmp_path):
    """Three mistakes, of which the last is surest. Frame t of their video has the brightness 4t."""
    write_video(tmp_path / "a.avi", np.full((60, 36, 48), 4 * np.arange(60)[:, None, None], "u1"))
    spans = {"bend/0.avi": None, "jump/1.avi": [0.0, 6.0], "run/2.avi": [1.2, 1.44]}
    sources = {
        name: {"path": "a.avi", "span": span, "in_seconds": name == "run/2.avi"}
        for name, span in spans.items()
    }
    return make_record([0, 1, 2], sources=sources, working_folder=str(tmp_path))


def test_strips_show_each_clips_own_frames_with_the_surest_first(record):
    frames = [strip.reshape(72, 6, -1).mean((0, 2)) / 4 for strip in strips(run_page(Run(record)))]
    thinned = [4, 12, 24, 32, 44, 52]  # six of the fifteen that remain, which are every fourth
    np.testing.assert_allclose(frames, [range(30, 36), range(6), thinned], atol=0.4)


@pytest.mark.parametrize("count", [1, 5, 23, 24, 25, 250])
def test_a_strips_frames_are_spread_over_a_clip_of_any_length(count):
    video = np.full((count, 4, 4), np.arange(count)[:, None, None], "u1")
    frames = [frame[0, 0, 0] for frame in spaced_frames(video, Resampling(), None, 6)]
    shown = min(count, 6)
    assert frames == pytest.approx((np.arange(shown) + 0.5) * count / shown, abs=count / 12 + 0.5)


def test_the_page_builds_without_the_clips(record, tmp_path):
    (tmp_path / "a.avi").unlink()
    page = run_page(Run(record))
    assert not strips(page) and "run/2.avi" in page and "could not be read" in page


@pytest.mark.parametrize(
    ("words", "frames", "count"), [([], True, 3), (["--no-frames"], True, 0), ([], False, 0)]
)
def test_private_footage_stays_out(record, tmp_path, words, frames, count):
    record["config"]["report"] = {"frames": frames}
    runs, output = store(tmp_path / "runs", [record]), tmp_path / "a.html"
    assert stbench_main("report", runs, "-o", output, "--page-only", *words) == 0
    assert len(strips(output.read_text("utf-8"))) == count
    assert len(strips(run_page(Run(record)))) == 3 * frames


def test_a_runs_own_page_has_a_bounded_number(record):
    many = make_record(range(36), working_folder=record["working_folder"])
    many["sources"] = dict.fromkeys(many["tested"]["clips"], record["sources"]["bend/0.avi"])
    page = run_page(Run(many))
    assert len(strips(page)) == 20 and "Only the first 20" in page
