"""All but the first test need the extra, and fetch facebook/dinov2-small."""

import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from movers import ACTIONS, mover, on, recording

import stbench
from stbench.descriptors import networks

NAME = "facebook/dinov2-small"
SMALL = [f"descriptor.network={NAME}", "descriptor.side=56", "descriptor.frames=4"]
needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs stbench[pretrained]")


@pytest.fixture(autouse=True)
def forget():
    networks.located.cache_clear()


def test_without_the_extra_one_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "find_spec", lambda name: None)
    with pytest.raises(stbench.StbenchError, match=r"pip install .*\[pretrained\]"):
        stbench.run("method=fused", cache_dir=tmp_path / "cache", output=tmp_path / "run")
    assert not list(tmp_path.iterdir())


@needs_extra
def test_the_vector_is_the_mean_and_spread_of_the_networks_embeddings():
    import torch
    from transformers import AutoModel

    video = np.random.default_rng(0).integers(0, 255, (16, 56, 56), np.uint8)
    found = stbench.describe(
        video, [[8, 0, 0, 1, 8]], "pretrained", network=NAME, side=56, frames=4
    )
    pixels = (video[2::4, None] / 255 - np.reshape([0.485, 0.456, 0.406], (3, 1, 1))) / np.reshape(
        [0.229, 0.224, 0.225], (3, 1, 1)
    )
    each = (
        AutoModel.from_pretrained(NAME)(torch.tensor(pixels).float()).pooler_output.detach().numpy()
    )
    each /= np.linalg.norm(each, axis=1, keepdims=True)
    expected = [part / np.linalg.norm(part) for part in (each.mean(0), each.std(0))]
    np.testing.assert_allclose(found[0], np.concatenate(expected), atol=1e-4)


@needs_extra
def test_a_fused_model_records_its_network_and_refuses_other_weights(movers, tmp_path):
    folder, revision = networks.located(NAME, None)
    result = stbench.run(*on(movers), "method=fused", *SMALL, output=tmp_path / "run")
    assert result.accuracy > 0.9 and result.versions[NAME] == revision

    own = shutil.copytree(folder, tmp_path / "network")
    stbench.train(*on(movers), "method=fused", *SMALL, f"descriptor.network={own}").save(
        tmp_path / "m"
    )
    model = stbench.load_model(tmp_path / "m")
    assert tuple(model.predict([mover(action, 20) for action in ACTIONS], n_jobs=1)) == ACTIONS
    assert model.timeline(recording(ACTIONS, 20), n_jobs=1).label.tolist() == list(ACTIONS)
    with (own / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(b"1234")
    networks.located.cache_clear()
    with pytest.raises(stbench.StbenchError, match="other weights"):
        stbench.load_model(tmp_path / "m")
    (own / "model.safetensors").rename(own / "pytorch_model.bin")
    with pytest.raises(stbench.StbenchError, match="safetensors"):
        stbench.run("method=pretrained", f"descriptor.network={own}", output=tmp_path / "bin")
