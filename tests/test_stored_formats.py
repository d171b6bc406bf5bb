"""Files that users have stored keep opening. Never regenerate those in stored/."""

from pathlib import Path

import pytest
from movers import ACTIONS, mover, stbench_main

from stbench.exchange.reading import find_sections
from stbench.video import write_video

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("model", ["format1.model", "format1-best.model", "format1-sgsh.model"])
def test_a_model_of_format_1_predicts(tmp_path, capsys, model):
    for action in ACTIONS:
        write_video(tmp_path / "clip.avi", mover(action, 123))
        assert stbench_main("predict", STORED / model, tmp_path / "clip.avi") == 0
        assert f"clip.avi,{action}," in capsys.readouterr().out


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
