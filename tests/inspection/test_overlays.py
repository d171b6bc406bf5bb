import cv2
import numpy as np
import pytest
from configured import extraction_of

from stbench.core.points import make_points
from stbench.detectors.motion import Asymmetric
from stbench.guidance.guide import Guidance
from stbench.inspection import overlays
from stbench.inspection.overlays import Circles, GuidanceViews, detector_panels, flow_colours

ASYM = Asymmetric((2.0,), (2.0,), 1e-4, None)


def flash(frames=60, guidance=None):
    """A square about (y, x) = (30, 70) that lights up for four frames about frame 30."""
    grey = np.zeros((frames, 80, 100), np.uint8)
    grey[28:32, 28:33, 68:73] = 255
    colour = np.repeat(grey[..., None], 3, 3)
    return extraction_of(grey, colour, guidance), colour


def green(panel):
    return np.argwhere((panel[..., 0] < 60) & (panel[..., 1] > 120))


@pytest.mark.parametrize("sigma", [2, 4])
def test_a_circle_is_centred_on_its_point_and_sized_by_its_scale(sigma):
    circles = Circles(None, make_points([5], 30, 70, sigma, 2, 1), flash()[0].footage)
    blank = np.zeros((320, 400, 3), np.uint8)
    ring = green(circles.draw(blank, 5))
    assert ring.mean(0) == pytest.approx([4 * 30 + 1.5, 4 * 70 + 1.5], abs=0.5)
    assert np.linalg.norm(ring - ring.mean(0), axis=1) == pytest.approx(4 * 2 * sigma, abs=1.2)
    assert not circles.draw(blank, 9).any()


def test_saliency_lies_on_the_event_and_is_the_same_in_pieces(monkeypatch):
    def frames():
        views = detector_panels(*flash(), {"asym": ASYM}, None)
        return np.array([panel for panels in views for panel in panels.values()])

    whole = frames()
    assert len(whole) == 60
    red = cv2.blur(whole[26, ..., 2].astype(np.float32), (21, 21))
    assert cv2.minMaxLoc(red)[3] == pytest.approx((4 * 70, 4 * 30), abs=8)
    monkeypatch.setattr(overlays, "_HEAT_VOXELS", 20_000)
    np.testing.assert_array_equal(frames(), whole)


def test_a_still_clip_is_drawn_with_no_circles():
    (panels, *_) = detector_panels(*flash(10), {"asym": ASYM}, None)
    assert (
        list(panels) == ["asym\n0.0 points a frame"]
        and not panels["asym\n0.0 points a frame"].any()
    )


def test_guidance_shows_only_points_inside_the_mask():
    def left_third(frames):
        return np.broadcast_to(np.arange(100) < 33, frames.shape[:3]).astype(np.float32)

    def two_points(footage):
        points = make_points([5, 5], 40, [15, 70], 2, 2, 1)
        return points[footage.is_foreground(points)]

    guidance = Guidance(left_third, 0.2, 0.5)
    extraction, colour = flash(60, guidance)
    views = GuidanceViews(
        extraction,
        colour + 20 * (colour == 0).astype("u1"),
        {"two": two_points},
        guidance,
        rightwards,
    )
    (panels,) = views.panels([5])
    captions = ["frame", "saliency", "mask", "foreground", "flow"]
    assert list(panels) == [*captions, "all points\ntwo", "kept points\ntwo"]
    assert panels["mask"].mean() == pytest.approx(0.33 * 255, abs=1)
    assert (panels["foreground"][:, :130] == 20).all() and not panels["foreground"][:, 134:].any()
    assert (panels["flow"] == (0, 0, 255)).all()
    assert green(panels["kept points\ntwo"])[:, 1].mean() == pytest.approx(61.5, abs=1)
    assert green(panels["all points\ntwo"])[:, 1].mean() == pytest.approx(171.5, abs=2)
    assert list(next(views.panels([5], ["flow", "mask"]))) == ["flow", "mask"]


def rightwards(stretch):
    return np.full((*stretch.frames.shape, 2), (2, 0), np.float32)


def test_flow_is_white_where_still_and_has_opposite_colours_for_opposite_ways():
    colours = flow_colours(np.array([[[0, 0], [4, 0], [-4, 0], [2, 0]]], np.float32))
    assert colours[0].tolist() == [[255] * 3, [0, 0, 255], [255, 255, 0], [128, 128, 255]]
