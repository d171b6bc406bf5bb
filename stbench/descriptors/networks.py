"""Finding and running frozen networks from Hugging Face. Weights are safetensors; no code comes."""

import hashlib
import json
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from stbench.core.clock import untimed
from stbench.errors import StbenchError

_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]

Embed = Callable[[NDArray[np.uint8]], tuple[NDArray[np.float32], NDArray[np.float32] | None]]
"""From RGB frames (t, y, x, 3) to each one's embedding; and a video network's of them all."""


@cache
def located(name: str, revision: str | None) -> tuple[Path, str]:
    """The network's folder, and its revision: the hub's commit, or a hash of its files."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise StbenchError('a pretrained network needs the extra: pip install ".[pretrained]"')
    is_folder = Path(name).is_dir()
    folder = Path(name) if is_folder else _fetched(name, revision)
    if not any(folder.glob("model*.safetensors")) or not (folder / "config.json").is_file():
        raise StbenchError(
            f"{name} has no config.json and model.safetensors; other weights are not read"
        )
    if not is_folder:
        return folder, folder.name
    digest = xxhash.xxh3_128()
    for file in sorted(file for pattern in _FILES for file in folder.glob(pattern)):
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    if revision not in (None, digest.hexdigest()):
        raise StbenchError(f"{name} holds other weights than those of the revision {revision}")
    return folder, digest.hexdigest()


def _fetched(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    for is_offline in (True, False):
        try:
            folder = Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=_FILES, local_files_only=is_offline
                )
            )
            if any(folder.glob("model*.safetensors")) or not is_offline:
                return folder
        except Exception as error:  # the hub's client has errors of many unrelated kinds
            cause = type(error).__name__
    raise StbenchError(
        f"cannot fetch the network {name} ({cause}). Check the name; or run `hf download {name} "
        "--local-dir DIR` where there is a connection, and set descriptor.network=DIR"
    )


@lru_cache(maxsize=1)
def network(name: str, revision: str | None) -> Embed:
    folder, _ = located(name, revision)
    with untimed():
        import torch
        import transformers

        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            usual = json.loads((folder / "preprocessor_config.json").read_bytes())
            mean, deviation = (
                np.array(usual[key], np.float32) for key in ("image_mean", "image_std")
            )
            model = transformers.AutoModel.from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False
            )
        except Exception as error:  # as above
            raise StbenchError(
                f"cannot load the network {name}: {str(error).splitlines()[0]}"
            ) from error
    model.text_model = None  # a third of X-CLIP's memory

    def embed(frames: NDArray[np.uint8]) -> Any:
        pixels = torch.from_numpy((frames / np.float32(255) - mean) / deviation).permute(0, 3, 1, 2)
        try:
            with torch.inference_mode():
                return _embeddings(model.float().eval(), pixels)
        except (RuntimeError, ValueError, TypeError, AttributeError) as error:
            given = f"{len(frames)} frames of {frames.shape[1]} pixels"
            raise StbenchError(f"the network {name} cannot embed {given}: {error}") from error

    return embed


def _embeddings(model: Any, pixels: Any) -> Any:
    if not hasattr(model, "vision_model"):
        output = model(pixel_values=pixels)
        is_tokens = output.last_hidden_state.ndim == 3  # some checkpoints have no trained pooler
        return (output.last_hidden_state[:, 0] if is_tokens else output.pooler_output).flatten(
            1
        ).numpy(), None
    each = model.visual_projection(model.vision_model(pixel_values=pixels).pooler_output)
    return each.numpy(), model.mit(each[None])[1][0].numpy() if hasattr(model, "mit") else None
