"""The parts of docs/beyond.md and `method=best`, through their configs and the commands."""

import csv
import io
import json
from itertools import product

import numpy as np
import plain_beyond
import pytest
from configured import extraction_of, method_of

from stbench.cli.main import main
from stbench.flow.dis import FineDis
from stbench.pipeline.model_file import read_model
from stbench.video import write_video

SMALL = ["n_jobs=1", "vocabulary.sample=2000"]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """A square that swings mostly across, or mostly up and down, under a panning camera."""
    root = tmp_path_factory.mktemp("clips")
    for seed, label in product(range(5), ("across", "down")):
        pan = np.random.default_rng([seed, len(label)]).uniform(-1, 1, 2)
        video, _ = plain_beyond.scene(20, 64, 64, pan, seed)
        (root / label).mkdir(exist_ok=True)
        write_video(
            root / label / f"{seed}.avi", video.swapaxes(1, 2) if label == "down" else video, 25
        )
    return root


def on(clips):
    return [
        "dataset=folder",
        f"dataset.root={clips}",
        f"cache_dir={clips.parent / 'cache'}",
        *SMALL,
    ]


def run(clips, folder, *overrides):
    assert not main(["run", *on(clips), f"hydra.run.dir={folder}", *overrides])
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize(
    "overrides",
    [
        "detector=dense descriptor=hof encoding=bow_grid classifier=chi2",
        "detector=asym descriptor=hoghof encoding=fisher_grid classifier=linear",
        "detector=moving descriptor=hog3d encoding=fisher classifier=rbf",
        "detector=dense descriptor=mbh encoding=bow classifier=ridge",
    ],
)
def test_parts_combine(clips, tmp_path, overrides):
    result = run(clips, tmp_path, "flow=dis_steady", "vocabulary.sizes=[20,30]", *overrides.split())
    assert result["accuracy"] >= 0.8
    assert [size["size"] for size in result["sizes"]] == (
        [64] if "fisher" in overrides else [20, 30]
    )


def test_best_tells_the_swings_apart_and_so_does_its_model(clips, tmp_path, capsys):
    assert run(clips, tmp_path, "method=best")["accuracy"] == 1
    assert not main(["train", "-o", str(tmp_path / "model"), "method=best", *on(clips)])
    video, _ = plain_beyond.scene(20, 64, 64, (0.5, -0.5), seed=9)
    write_video(tmp_path / "new.avi", video.swapaxes(1, 2), 25)
    capsys.readouterr()
    assert not main(["predict", str(tmp_path / "model"), str(tmp_path / "new.avi")])
    assert [row["label"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))] == [
        "down"
    ]


def test_best_computes_the_flow_once(monkeypatch):
    calls, flow = [], FineDis.__call__
    monkeypatch.setattr(FineDis, "__call__", lambda *given: calls.append(1) or flow(*given))
    channels = method_of("method=best").channels
    extraction = extraction_of(plain_beyond.scene(6, 210, 220)[0])
    sizes = [vectors.shape[1] for _, (_, vectors) in extraction.features(channels)]
    assert (sizes, calls) == ([192, 108], [1])


def test_cuboid_learns_its_pca_with_the_vocabulary(clips, tmp_path):
    choices = ["detector=dense", "descriptor=cuboid", "encoding=bow_grid", "vocabulary.sizes=[20]"]
    assert not main(["train", "-o", str(tmp_path / "model"), *choices, *on(clips)])
    (vocabulary,) = read_model(tmp_path / "model").vocabularies
    assert (vocabulary["pca_axes"].shape, vocabulary["centres"].shape) == ((1029, 100), (20, 100))
