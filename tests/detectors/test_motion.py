import numpy as np
from configured import default_part
from movers import mover

import stbench


def test_cuboids_at_the_shortest_scale_is_the_limit_of_longer_ones():
    video, cuboids = mover("across", 0), default_part("detector", "cuboids")
    found, nearly = (cuboids.saliency_volume(video, 2, tau) for tau in (0.5, 0.5001))
    np.testing.assert_allclose(found, nearly, atol=1e-2 * nearly.max())
    assert len(stbench.detect(video, "cuboids", taus=[0.5]))
