"""Frames with points, saliency, masks or flow drawn over them. Images are BGR."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product, repeat
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Footage, Frames, Stretch
from stbench.core.parts import Detector, Flow
from stbench.core.points import Points
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.guidance.guide import Guidance, Guide, Guiding
from stbench.kernels.filters import radius
from stbench.pipeline.features import Extraction

Image = NDArray[np.uint8]
Panels = dict[str, Image]
"""The views of one frame, by their captions."""

_SIDE = 400  # pixels on a panel's longer side
_RADIUS = 2  # of a circle, in sigmas
_STROKES = (((0, 40, 0), 2), ((40, 255, 40), 1))  # green on a dark edge shows on any picture
_HEAT_VOXELS = 4_000_000


def _panel(image: NDArray[Any]) -> Image:
    zoom = _SIDE / max(image.shape[:2])
    size = [max(round(side * zoom), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def _coloured(levels: Image) -> Image:
    return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)


class Circles:
    """A detector's points, to be drawn on any frame."""

    def __init__(self, detector: Detector, points: Points, footage: Footage) -> None:
        self.points, self._footage, self._frames = points, footage, points["t"].astype(int)
        self._lasts = isinstance(detector, ScaleSpaceDetector)
        self._reach = int(points["tau"].max(initial=1))

    def at(self, t: int) -> Points:
        """Space-time points of this frame and the two beside it; others of the nearest frame."""
        first, last = np.searchsorted(self._frames, [t - self._reach, t + self._reach + 1])
        near = self.points[first:last]
        distance = np.abs(near["t"] - t)
        if self._footage.kept is not None and not self._footage.kept[t]:
            return near[:0]
        return near[distance <= (1 if self._lasts else distance.min(initial=self._reach))]

    def draw(self, panel: Image, t: int) -> Image:
        panel, zoom = panel.copy(), _SIDE / max(self._footage.shape[1:])
        points = self.at(t)[["y", "x", "sigma"]].tolist()
        for (colour, thickness), (y, x, sigma) in product(_STROKES, points):
            centre = [round(16 * ((side + 0.5) * zoom - 0.5)) for side in (x, y)]
            size = round(16 * _RADIUS * sigma * zoom)
            cv2.circle(panel, centre, size, colour, thickness, cv2.LINE_AA, shift=4)
        return panel


def _circles(detectors: Mapping[str, Detector], extraction: Extraction[Any]) -> dict[str, Circles]:
    return {
        name: Circles(own, extraction.points(own, detectors.values()), extraction.footage)
        for name, own in detectors.items()
    }


def _heat(detector: Detector, grey: Frames, points: Points) -> Iterator[Image | None]:
    """Each frame's saliency at the finest scale, on a log scale up to the strongest point's."""
    if not isinstance(detector, ScaleSpaceDetector) or not len(points):
        yield from repeat(None)
        return
    sigma, tau = min(detector.sigmas), min(detector.taus)
    in_time, in_space = detector.reach(sigma, tau)
    margin = in_space + radius(sigma)
    low, high = float(points["saliency"].min()) / 10, float(points["saliency"].max())
    for stretch, core in Footage(grey).stretches(in_time, _HEAT_VOXELS):
        count, height, width = stretch.frames.shape
        levels = np.empty_like(stretch.frames[core])
        rows = max(_HEAT_VOXELS // (count * width), 2 * margin)  # large frames go in bands
        for top in range(0, height, rows):
            start = max(top - margin, 0)
            band = stretch.frames[:, start : top + rows + margin]
            saliency = detector.saliency_volume(band, sigma, tau)[core, top - start :][:, :rows]
            strength = np.log(saliency.clip(low, high) / low) / np.log(high / low)
            levels[:, top : top + rows] = np.rint(255 * strength)
        yield from levels


def _tinted(panel: Image, levels: Image | None) -> Image:
    if levels is None:
        return panel
    return cv2.addWeighted(panel, 0.45, _coloured(_panel(levels)), 0.75, 0)


def detector_panels(
    extraction: Extraction[Any],
    colour: Frames,
    detectors: Mapping[str, Detector],
    times: Iterable[int] | None,
) -> Iterator[Panels]:
    """A panel a detector at each of `times`; with None, at every frame and over the saliency."""
    grey = extraction.video
    circles = _circles(detectors, extraction)
    heats = {name: _heat(detectors[name], grey, own.points) for name, own in circles.items()}
    for t in range(grey.shape[0]) if times is None else times:
        frame = _panel(colour[t : t + 1][0])
        yield {
            f"{name}\n{len(own.points) / grey.shape[0]:.1f} points a frame": own.draw(
                _tinted(frame, next(heats[name]) if times is None else None), t
            )
            for name, own in circles.items()
        }


def flow_colours(field: NDArray[np.float32]) -> Image:
    """Direction as hue, and speed as saturation: white is still, and the fastest is full."""
    speed, angle = cv2.cartToPolar(field[..., 0].copy(), field[..., 1].copy(), angleInDegrees=True)
    hsv = np.stack([angle, speed / max(speed.max(), 1), np.ones_like(speed)], -1)
    return np.rint(255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)).astype(np.uint8)


class GuidanceViews:
    """What the 2016 paper's figures show of a guided clip."""

    def __init__(
        self,
        extraction: Extraction[Any],
        colour: Frames,
        detectors: Mapping[str, Detector],
        guidance: Guiding,
        flow: Flow,
    ) -> None:
        self._extraction, self._colour, self._detectors = extraction, colour, detectors
        self._guidance, self._flow = guidance, flow

    def panels(self, times: Iterable[int] | None, names: Sequence[str] = ()) -> Iterator[Panels]:
        """The views with these names, or all, at each of `times`, or at every frame."""
        views = {
            "frame": lambda t: {"frame": self._frame(t)},
            **({"saliency": self._saliency} if isinstance(self._guidance, Guidance) else {}),
            "mask": lambda t: {"mask": cv2.cvtColor(self._mask(t), cv2.COLOR_GRAY2BGR)},
            "foreground": self._foreground,
            "flow": self._motion,
            "unguided": self._unguided,
            "guided": self._guided,
        }
        for name in set(names) - views.keys():
            raise StbenchError(f"there is no view {name}; choose from {', '.join(views)}")
        return (
            {caption: panel for name in names or views for caption, panel in views[name](t).items()}
            for t in (range(self._colour.shape[0]) if times is None else times)
        )

    @property
    def _guide(self) -> Guide:
        return cast(Guide, self._extraction.guide)

    @cached_property
    def _all_points(self) -> dict[str, Circles]:
        return _circles(self._detectors, Extraction(lambda _: self._extraction.video))

    @cached_property
    def _kept_points(self) -> dict[str, Circles]:
        return _circles(self._detectors, self._extraction)

    def _frame(self, t: int) -> Image:
        return _panel(self._colour[t : t + 1][0])

    def _mask(self, t: int) -> Image:
        return _panel(self._guide.masks[t : t + 1][0] * np.uint8(255))

    def _if_kept(self, panel: Image, t: int) -> Image:
        return panel if self._guide.kept[t] else captioned(panel // 3, "frame dropped", line=3)

    def _saliency(self, t: int) -> Panels:
        saliency = cast(Guidance, self._guidance).saliency(self._colour[t : t + 1])[0]
        return {"saliency": _coloured(_panel(np.rint(255 * saliency).astype(np.uint8)))}

    def _foreground(self, t: int) -> Panels:
        return {"foreground": self._if_kept(self._frame(t) * (self._mask(t) > 127)[..., None], t)}

    def _motion(self, t: int) -> Panels:
        field = Stretch(self._extraction.video[t : t + 2]).flow(self._flow)[0]
        return {"flow": _panel(flow_colours(field))}

    def _unguided(self, t: int) -> Panels:
        frame = self._frame(t)
        return {f"all points\n{name}": own.draw(frame, t) for name, own in self._all_points.items()}

    def _guided(self, t: int) -> Panels:
        frame, circles = self._if_kept(self._frame(t), t), self._kept_points
        return {f"kept points\n{name}": own.draw(frame, t) for name, own in circles.items()}


def captioned(panel: Image, caption: str, line: int = 1) -> Image:
    panel, text = panel.copy(), caption.replace("\n", ", ")
    origin, font = (8, 22 * line), cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.6, 1)
    panel[max(origin[1] - height - 3, 0) : origin[1] + below + 1, 4 : width + 12] //= 4
    return cv2.putText(panel, text, origin, font, 0.6, (255, 255, 255), 1, cv2.LINE_AA)


def tiled(panels: Panels) -> Image:
    """The panels with their captions, as one frame of a video."""
    images = [captioned(panel, caption) for caption, panel in panels.items()]
    columns = {4: 2, 7: 4}.get(len(images), min(len(images), 3))
    images += [np.zeros_like(images[0])] * (-len(images) % columns)
    return np.vstack([np.hstack(images[i : i + columns]) for i in range(0, len(images), columns)])
