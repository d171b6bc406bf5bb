"""`method=sgsh` and `method=sh`, from their configs to their results."""

import json
import subprocess
import sys

import numpy as np
import pytest
from configured import extraction_of, method_of
from sgsh_scenes import lawn

from stbench.flow.brox import Brox
from stbench.flow.dis import Dis
from stbench.video import write_video

WALK = np.array([lawn((10, 5 + 3 * t), (60, 80))[0] for t in range(10)])
AWKWARD = {
    "grey": np.repeat(WALK[..., 2:], 3, -1),
    "blank": np.zeros_like(WALK),
    "still": WALK[[0] * 10],
    "no kept frame": np.array([lawn(None, (60, 80), t)[0] for t in range(10)]),
    "tiny": WALK[:, 8:14, 2:8],
    "shorter than the cube": WALK[:3],
    "one frame": WALK[:1],
}


def test_sh_is_sgsh_without_guidance():
    sgsh, sh = method_of("method=sgsh"), method_of("method=sh")
    assert sh.guidance is None is not sgsh.guidance
    assert sh.channels == sgsh.channels
    sizes = [(channel.descriptor.size, channel.encoder.sizes) for channel in sh.channels]
    assert sizes == [(192, (1000,)), (150, (2000,))]
    assert isinstance(sh.channels[1].descriptor.flow, Brox)


def test_the_flow_and_the_local_vocabulary_can_be_chosen():
    local, whole = method_of("method=sgsh", "flow=dis", "vocabulary.sizes=[20,30]").channels
    assert (local.encoder.sizes, whole.encoder.sizes) == ((20, 30), (2000,))
    assert isinstance(whole.descriptor.flow, Dis)


@pytest.mark.parametrize("flow", ["brox", "dis"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_clips_give_finite_features(name, flow):
    sgsh, frames = method_of("method=sgsh", f"flow={flow}"), AWKWARD[name]
    extraction = extraction_of(np.ascontiguousarray(frames[..., 2]), frames, sgsh.guidance)
    requests = [(extraction.points(c.detector), c.descriptor) for c in sgsh.channels]
    parts = [vectors for _, _, vectors in extraction.vectors(requests)]
    assert len(requests[1][0]) == extraction.guide.kept[:-1].sum()
    assert sum(map(len, parts)) == sum(len(points) for points, _ in requests)
    assert all(np.isfinite(vectors).all() for vectors in parts)


def test_a_run_tells_walking_from_falling_and_counts_the_frames_kept(tmp_path):
    for take in range(5):
        for label, (down, across) in {"walk": (0, 3), "fall": (3, 0)}.items():
            actors = [(10 + take + down * t, 20 + across * t) for t in range(8)] + [None] * 2
            frames = np.array([lawn(actor, (90, 120), take)[0] for actor in actors])
            (tmp_path / "clips" / label).mkdir(parents=True, exist_ok=True)
            write_video(tmp_path / "clips" / label / f"{take}.avi", frames, 25)
    settings = ["method=sgsh", "dataset=folder", "dataset.root=clips", "vocabulary.sizes=[8]"]
    places = ["n_jobs=1", "cache_dir=cache", "hydra.run.dir=run"]
    command = [sys.executable, "-m", "stbench", "run", *settings, *places]
    subprocess.run(command, cwd=tmp_path, check=True)
    results = json.loads((tmp_path / "run/results.json").read_text())
    assert results["accuracy"] == 1
    assert (results["frames_kept"], results["frames"]) == (80, 100)
