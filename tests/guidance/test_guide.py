import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgsh_scenes import configured, lawn

from stbench.guidance.guide import Guidance, Guide
from stbench.video import open_video

GUIDANCE = configured("guidance/saliency")
AS_GIVEN = Guidance(lambda frames: frames, 0.2, 0.5)


def test_frames_without_the_actor_are_dropped():
    actors = [None, (40, 30), (40, 70), None, (50, 110)]
    guide = GUIDANCE(np.array([lawn(actor, seed=t)[0] for t, actor in enumerate(actors)]))
    assert guide.kept.tolist() == [actor is not None for actor in actors]
    assert not guide.fell_back


def test_all_frames_are_kept_when_none_passes():
    guide = GUIDANCE(np.array([lawn(seed=t)[0] for t in range(3)]))
    assert guide.fell_back
    assert guide.kept.all()


def test_exactly_half_salient_is_too_much():
    maps = np.array([[[1, 1, 0, 0]], [[1, 0.2, 0, 0]]])
    assert AS_GIVEN(maps).kept.tolist() == [False, True]


@given(st.tuples(*[st.integers(1, 12)] * 3), st.slices(12))
def test_masks_come_back_from_storage(shape, frames):
    maps = np.random.default_rng(0).random(shape) * 0.4
    guide = AS_GIVEN(maps)
    loaded = Guide.from_arrays(guide.to_arrays())
    assert (loaded.masks.shape, loaded.fell_back) == (shape, guide.fell_back)
    np.testing.assert_array_equal(loaded.masks[frames], maps[frames] > 0.2)
    np.testing.assert_array_equal(loaded.kept, guide.kept)


def test_a_long_clip_is_read_a_few_frames_at_a_time():
    class Long:
        shape, asked = (200, 480, 640), ()

        def __getitem__(self, frames):
            self.asked += (range(200)[frames],)
            return np.array([np.full((480, 640), t % 2, np.uint8) for t in self.asked[-1]])

    clip = Long()
    guide = AS_GIVEN(clip)
    assert [t for run in clip.asked for t in run] == list(range(200))
    assert max(map(len, clip.asked)) < 10
    assert guide.kept.tolist() == [True, False] * 100
    assert guide.to_arrays()["masks"].nbytes < 100_000


@pytest.mark.parametrize("change", [{"threshold": 2}, {"saliency": {"prior": "left"}}])
def test_bad_settings_are_named(change):
    with pytest.raises(Exception, match=r"guidance\.(threshold|saliency\.prior) must be"):
        configured("guidance/saliency", **change)


def test_kept_frames_agree_with_the_index_of_kth(real_data):
    index = (real_data / "kth/00sequences.txt").read_text()
    agreed = []
    for person, action in [(1, "walking"), (19, "walking"), (7, "running"), (22, "running")]:
        name = f"person{person:02}_{action}_d1"
        video = open_video(real_data / f"kth/{action}/{name}_uncomp.avi", colour=True)
        in_view = np.zeros(video.shape[0], bool)
        for first, last in re.findall(r"(\d+)-(\d+)", re.search(f"{name}.*", index)[0]):
            in_view[int(first) - 1 : int(last)] = True
        agreed += list(GUIDANCE(video[0 : len(in_view)][::3]).kept == in_view[::3])
    assert np.mean(agreed) >= 0.85
