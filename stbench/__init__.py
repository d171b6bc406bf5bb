"""Action recognition with local space-time features.

>>> video = stbench.read_video("walk.avi")
>>> points = stbench.detect(video, "asym")
>>> vectors = stbench.describe(video, points, "sift3d")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stbench.errors import StbenchError

if TYPE_CHECKING:
    from stbench.api.arrays import describe, detect
    from stbench.estimators import FeatureEncoder, FeatureExtractor, KMeans, SvmClassifier
    from stbench.video import read_video

__all__ = [
    "FeatureEncoder",
    "FeatureExtractor",
    "KMeans",
    "StbenchError",
    "SvmClassifier",
    "describe",
    "detect",
    "read_video",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'stbench' has no attribute {name!r}")
    home = {"read_video": "video", "describe": "api.arrays", "detect": "api.arrays"}.get(
        name, "estimators"
    )
    return getattr(import_module(f"stbench.{home}"), name)
