"""Files that users have stored keep opening. Never regenerate those in stored/."""

import csv
import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest
from movers import ACTIONS, mover, stbench_main

from stbench.exchange.reading import find_sections
from stbench.pipeline.stored_parts import PARTS
from stbench.video import write_video

STORED = Path(__file__).parent / "stored"


PREDICTED = json.loads((STORED / "format1-predictions.json").read_text())  # by release 0.1.0


@pytest.mark.parametrize("model", PREDICTED)
def test_a_model_of_format_1_predicts_as_it_did(tmp_path, capsys, model):
    clips = [tmp_path / f"{action}.avi" for action in ACTIONS]
    for clip in clips:
        write_video(clip, mover(clip.stem, 123))
    trusted = ["--function", "movers.flicker", "--n-jobs", 1]
    assert stbench_main("predict", STORED / model, *clips, *trusted) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    for row, (label, score) in zip(rows, PREDICTED[model], strict=True):
        assert (row["label"], float(row["score"])) == (label, pytest.approx(score, abs=0.02))


def test_the_stored_models_hold_every_part_of_format_1():
    headers = "".join(ZipFile(STORED / name).read("header.json").decode() for name in PREDICTED)
    named = set(re.findall(r'"part": "(\w+)"', headers))
    assert len(named) == 37 and named <= PARTS.keys()


def test_a_result_of_format_1_is_reported(tmp_path, capsys):
    assert stbench_main("tables", STORED / "format1-run") == 0
    assert "movers" in capsys.readouterr().out
    assert (
        stbench_main("report", STORED / "format1-run", "-o", tmp_path / "a.html", "--page-only")
        == 0
    )
    assert "pulse" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("suffix", ["npz", "csv", "txt"])
def test_features_of_format_1_are_read(suffix):
    (section,) = find_sections(STORED / f"format1-features.{suffix}")
    points, vectors = section.read()
    assert (len(points), vectors.shape) == (3, (3, 72))
    assert (vectors**2).sum(1) == pytest.approx(1, abs=1e-4)
