"""Manifests whose rows are parts of videos."""

from datetime import time

import numpy as np
import openpyxl
import pytest
from trees import touch

from stbench.datasets.folder import folder
from stbench.datasets.listed import locate
from stbench.datasets.manifest import read_manifest
from stbench.errors import StbenchError
from stbench.video import open_video, write_video

NAMES = [f"{label}{n}.avi" for label in ("side", "up") for n in range(3)]


def counting(path, count, fps=25):
    """Each frame's brightness is its number."""
    write_video(path, (np.full((8, 8), n % 256, np.uint8) for n in range(count)), fps)


@pytest.fixture
def load(tmp_path):
    for name in NAMES:
        counting(tmp_path / name, 30)

    def load(header, *rows, **options):
        lines = [f"{name},{row.format(name[:-5])}" for name in NAMES for row in rows]
        (tmp_path / "a.csv").write_text("\n".join([f"path,label,{header}", *lines]))
        return folder("", tmp_path / "a.csv", 5, 0, False, **options)

    return load


def frames(clip):
    return open_video(clip.path, span=clip.span)[:][:, 0, 0].tolist()


@pytest.mark.parametrize(
    ("header", "times", "options"),
    [
        ("time_start,time_end", "0.2,0.8", {}),
        ("Start (s),Stop (s)", '"0,2","0,8"', {}),
        ("onset,offset", "00:00.2,0:00:00.800", {}),
        ("onset_ms,offset_ms", "200,800", {}),
        ("start,duration", "0.2,0.6", {}),
        ("Starting Frame #,Ending Frame #", "5,20", {}),
        ("startFrame,endFrame", "5.0,20.0", {}),
        ("start,end", "5,20", {"unit": "frames"}),
        ("von,bis", "0.2,0.8", {"columns": {"start": "von", "end": "bis"}}),
    ],
)
def test_a_row_is_that_part_of_its_video(load, header, times, options):
    dataset = load(header, "{}," + times, **options)
    assert [frames(clip) for clip in dataset.clips] == [list(range(5, 20))] * 6
    assert "group" not in " ".join([dataset.protocol, *dataset.notes])


def test_events_are_grouped_by_video(load):
    dataset = load("Start (s),Stop (s)", "{},0,0.6", "rest,0.6,1.2")
    assert [clip.group for clip in dataset.clips] == [name for name in NAMES for _ in range(2)]
    assert [fold.test for fold in dataset.folds] == [(n, n + 1) for n in range(0, 12, 2)]
    assert frames(dataset.clips[0]) + frames(dataset.clips[1]) == list(range(30))
    assert "parts of 6 videos: for example, side0.avi has" in dataset.notes[0]


def test_whole_numbers_with_no_unit_are_seconds_only_if_they_fit(load):
    assert "read as seconds" in load("start,end", "{},0,1").notes[0]
    with pytest.raises(StbenchError, match=r"line 2: the header gives no unit.*unit=frames"):
        load("start,end", "{},5,20")


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("start,end", ["{},0.8,0.2"], "before its start"),
        ("start,end", ["{},0.2,soon"], "'soon' is not a time"),
        ("start,end", ['{},0.5,"1,200"'], "could be a decimal"),
        ("start_frame,end_frame", ['{},"1,000","1,200"'], "could be a decimal"),
        ("start_frame,end_time", ["{},1,2"], "one time counts frames"),
        ("start", ["{},1"], r"dataset\.columns\.end"),
        ("start,end,split", ["{},0,0.5,train", "{},0.5,1,test"], "both train and test"),
        ("time,status", ["{},0.2,START"], "no partner"),
    ],
)
def test_bad_times_name_the_cause(load, header, rows, message):
    with pytest.raises(StbenchError, match=message):
        load(header, *rows)


def test_starts_and_stops_are_paired_and_point_events_left_out(load):
    dataset = load("Time,Status", "{},0.2,START", "blink,0.3,POINT", "{},0.8,STOP")
    assert [frames(clip) for clip in dataset.clips] == [list(range(5, 20))] * 6
    assert "Left out 6 point events, with no length." in dataset.notes


def test_a_workbooks_own_time_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["file", "behaviour", "onset", "offset"])
    book.active.append(["a.mp4", 3, time(0, 1, 15, 500_000), 80.25])
    book.save(tmp_path / "a.xlsx")
    (row,) = read_manifest(tmp_path / "a.xlsx", {}).rows
    assert (row.label, row.span) == ("3", (75.5, 80.25))


@pytest.fixture
def located(real_data, tmp_path):
    def located(name):
        manifest = read_manifest(real_data / "annotations" / name, {})
        return [(path.stem, row.span) for row, path in locate(manifest, tmp_path, False)[0]]

    return located


def test_boris_exports_in_each_files_own_time(located, tmp_path):
    for seconds in (180, 360):
        counting(tmp_path / f"video_test_25fps_{seconds}s.mp4", seconds, 1)
    spans = [span for _, span in located("boris_tabular.csv")]
    assert spans == [(3.3, 7.75), (9.9, 16.2), (18.35, 24.475), (38.425, 46.1)]
    events = located("boris_aggregated.tsv")
    assert (len(events), events[0]) == (10, ("video_test_25fps_180s", (1.8, 8.125)))
    assert events[3] == ("video_test_25fps_360s", pytest.approx((47.765, 73.49)))


def test_ut_interactions_workbook(located, tmp_path):
    touch(tmp_path, [f"seq{n}.avi" for n in range(1, 21)])
    events = located("ut-interaction_labels_110912.xls")
    assert (len(events), events[0]) == (76 + 86, ("seq1", (762, 841)))
    assert events[-1] == ("seq20", (1270, 1325))


def test_kinetics_clips_that_a_downloader_has_cut(located, real_data, tmp_path):
    lines = (real_data / "annotations/kinetics_val_head.csv").read_text().splitlines()[1:]
    names = ["{1}_{2:0>6}_{3:0>6}".format(*line.split(",")) for line in lines]
    touch(tmp_path / "abseiling", [f"{name}.mp4" for name in names])
    assert located("kinetics_val_head.csv") == [(name, None) for name in names]
