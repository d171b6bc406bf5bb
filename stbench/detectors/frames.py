"""One point a frame, for descriptors of whole frames."""

from dataclasses import dataclass

import numpy as np

from stbench.core.footage import Footage
from stbench.core.points import Points, make_points


@dataclass(frozen=True)
class EachFrame:
    """The centre of each kept frame that has a next frame. It stands for the frame's foreground."""

    def __call__(self, footage: Footage) -> Points:
        count, height, width = footage.shape
        t = np.arange(count - 1) if footage.kept is None else np.flatnonzero(footage.kept[:-1])
        return make_points(t, height // 2, width // 2, min(height, width) / 6, 1, 1)
