"""Action recognition with local space-time features.

>>> stbench.run("dataset=weizmann", "detector=asym").mean_class_accuracy
>>> video = stbench.read_video("walk.avi")
>>> points = stbench.detect(video, "asym")
>>> vectors = stbench.describe(video, points, "sift3d")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stbench.errors import StbenchError

if TYPE_CHECKING:
    from stbench.api.arrays import describe, detect, masks, optical_flow, saliency
    from stbench.api.datasets import load_dataset
    from stbench.api.files import check_dataset, download, extract
    from stbench.api.inspecting import repeatability, show
    from stbench.api.models import Model, load_model, train
    from stbench.api.results import compare, load_results
    from stbench.api.runs import Result, repeat, run, sweep
    from stbench.estimators import (
        ActionClassifier,
        FeatureEncoder,
        FeatureExtractor,
        KMeans,
        SvmClassifier,
    )
    from stbench.video import read_video

_NAMES = {
    "api.arrays": "describe detect masks optical_flow saliency",
    "api.datasets": "load_dataset",
    "api.files": "check_dataset download extract",
    "api.inspecting": "repeatability show",
    "api.models": "Model load_model train",
    "api.results": "compare load_results",
    "api.runs": "Result repeat run sweep",
    "estimators": "ActionClassifier FeatureEncoder FeatureExtractor KMeans SvmClassifier",
    "video": "read_video",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
__all__ = ["StbenchError", *_HOMES]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'stbench' has no attribute {name!r}")
    return getattr(import_module(f"stbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
