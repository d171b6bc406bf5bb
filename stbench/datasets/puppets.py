"""Draws the synthetic dataset's clips: a jointed puppet before a cluttered, noisy background."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

# Frames a cycle, swing of the hips and bend of the knees in radians, and lean.
GAITS = {
    "walking": (24, 0.42, 0.5, 0.03),
    "jogging": (18, 0.5, 1.0, 0.12),
    "running": (15, 0.66, 1.35, 0.2),
}
GESTURES = {"boxing": 16, "handclapping": 17, "handwaving": 24}  # frames a cycle
ACTIONS = tuple(sorted([*GAITS, *GESTURES]))
_OVERSAMPLING = 3
_CHANGE_FRAMES = 5

Limb = tuple[complex, float, float]  # where it joins the body, and the angles of its two bones


@dataclass(frozen=True)
class Subject:
    stature: float
    girth: float
    tempo: float
    vigour: float

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Subject":
        return cls(*random.uniform((0.85, 0.8, 0.82, 0.8), (1.1, 1.3, 1.2, 1.15)))


def _bone(angle: float, length: float) -> complex:
    """Positions are x + iy in body heights, with y down; angle zero hangs straight down."""
    return length * complex(math.sin(angle), math.cos(angle))


def _pose(action: str, phase: float, vigour: float) -> tuple[complex, list[Limb], list[Limb]]:
    """The neck, arms and legs, relative to the hips."""
    lean = GAITS[action][3] if action in GAITS else 0.03 * math.sin(phase)
    neck, arms, legs = _bone(math.pi - lean, 0.32), list[Limb](), list[Limb]()
    for side in (-1, 1):
        own = phase + side * math.pi / 2
        if action in GAITS:
            _, swing, bend, _ = GAITS[action]
            thigh = vigour * swing * math.sin(own)
            legs.append((0, thigh + lean, thigh - vigour * bend * (1 + math.cos(own)) / 2))
            arms.append((neck, -thigh, bend * 1.1 - thigh))
            continue
        legs.append((side * 0.03, side * 0.14, side * 0.05))
        lift = vigour * (1 + math.sin(phase)) / 2
        if action == "boxing":
            punch = vigour * max(math.sin(own), 0)
            arms.append((neck, 0.4 + 1.1 * punch, 2.5 - 0.9 * punch))
        elif action == "handclapping":
            arms.append((neck + side * 0.07, side * (0.4 + 0.8 * lift), side * (2.6 * lift - 1.1)))
        else:
            arms.append((neck + side * 0.07, side * (1.1 + 1.3 * lift), side * (1.4 + 1.9 * lift)))
    return neck, arms, legs


def _draw(
    canvas: NDArray[np.uint8],
    pose: tuple[complex, list[Limb], list[Limb]],
    hips: complex,
    unit: complex,
    girth: float,
    shades: list[float],
) -> None:
    """`unit` is a body height in pixels along x and y; a negative x faces left."""

    def stroke(start: complex, end: complex, width: float, shade: float) -> None:
        ends = [
            (round(hips.real + p.real * unit.real), round(hips.imag + p.imag * unit.imag))
            for p in (start, end)
        ]
        cv2.line(canvas, *ends, shade, max(round(width * unit.imag), 1))

    (neck, arms, legs), (shirt, trousers, skin) = pose, shades
    stroke(0, neck * 0.9, 0.14 * girth, shirt)
    stroke(neck * 1.3, neck * 1.36, 0.11, skin)
    for limbs, length, width, shade in ((legs, 0.24, 0.07, trousers), (arms, 0.18, 0.05, shirt)):
        for root, upper, lower in limbs:
            joint = root + _bone(upper, length)
            stroke(root, joint, width * girth, shade)
            stroke(joint, joint + _bone(lower, length), 0.8 * width * girth, shade + 12)


def film(
    action: str, subject: Subject, shape: tuple[int, int, int], random: np.random.Generator
) -> NDArray[np.uint8]:
    """One grey clip of `shape`, with its own clothes, place, zoom, light and noise."""
    count, rows, columns = shape[0], shape[1] * _OVERSAMPLING, shape[2] * _OVERSAMPLING
    backdrop, shades = _scene(rows, columns, random)
    stature = rows * subject.stature * random.uniform(0.52, 0.72)
    zoom = random.uniform(-0.25, 0.25) * (random.random() < 0.4)
    facing = random.choice((-1, 1)) * random.uniform(0.75, 1)  # under 1 when seen at an angle
    centre = complex(columns * random.uniform(0.4, 0.6), rows * random.uniform(0.54, 0.6))
    usual_period = GAITS[action][0] if action in GAITS else GESTURES[action]
    period = usual_period * random.uniform(0.92, 1.08) / subject.tempo
    speed = 1.6 * subject.vigour * GAITS[action][1] / period if action in GAITS else 0
    start, noise, light = random.uniform((0, 1, -12), (2 * math.pi, 5, 12))

    frames = np.empty(shape, np.uint8)
    for t in range(count):
        time = t - count / 2
        size = stature * (1 + zoom * time / count)
        x = (centre.real + facing * size * speed * time + size / 3) % (columns + 2 * size / 3)
        pose = _pose(action, start + 2 * math.pi * t / period, subject.vigour)
        canvas, hips = backdrop.copy(), complex(x - size / 3, centre.imag)
        _draw(canvas, pose, hips, complex(facing * size, size), subject.girth, shades)
        frames[t] = _photo(canvas, noise, light * time / count, random)
    return frames


def record(
    script: Sequence[tuple[str, int]],
    subject: Subject,
    size: Sequence[int],
    random: np.random.Generator,
) -> Iterator[NDArray[np.uint8]]:
    """One take, of each action for so many frames; any other word is a rest. Gaits are done on
    the spot, and the limbs move from one action to the next with no cut."""
    rows, columns = (side * _OVERSAMPLING for side in size)
    backdrop, shades = _scene(rows, columns, random)
    stature, noise = rows * subject.stature * random.uniform(0.55, 0.7), random.uniform(1, 3)
    hips = complex(columns * random.uniform(0.4, 0.6), rows * random.uniform(0.54, 0.6))
    joints, phase = None, 0.0
    for action, frames in script:
        period = GAITS[action][0] if action in GAITS else GESTURES.get(action, math.inf)
        vigour, before = subject.vigour * (action in ACTIONS), joints
        for t in range(frames):
            phase += 2 * math.pi * subject.tempo / period
            neck, arms, legs = _pose(action if vigour else "walking", phase, vigour)
            joints = np.array([(neck, 0, 0), *arms, *legs])
            if before is not None and t < _CHANGE_FRAMES:
                joints = before + (joints - before) * (t + 1) / _CHANGE_FRAMES
            limbs = [(root, upper.real, lower.real) for root, upper, lower in joints[1:]]
            canvas, pose = backdrop.copy(), (joints[0, 0], limbs[:2], limbs[2:])
            _draw(canvas, pose, hips, complex(stature, stature), subject.girth, shades)
            yield _photo(canvas, noise, 0, random)


def _scene(
    rows: int, columns: int, random: np.random.Generator
) -> tuple[NDArray[np.uint8], list[float]]:
    """A backdrop, and the shades of shirt, trousers and skin."""
    clutter = random.normal(random.uniform(140, 190), random.uniform(5, 20), (9, 12))
    backdrop = cv2.resize(clutter, (columns, rows), interpolation=cv2.INTER_CUBIC)
    backdrop[int(rows * random.uniform(0.5, 0.8)) :] -= random.uniform(0, 25)
    shades = random.uniform((15, 15, 60), (90, 80, 110)).tolist()
    return backdrop.clip(0, 255).astype(np.uint8), shades


def _photo(
    canvas: NDArray[np.uint8], noise: float, light: float, random: np.random.Generator
) -> NDArray[np.uint8]:
    size = [side // _OVERSAMPLING for side in canvas.shape[::-1]]
    frame = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    grain = noise * random.standard_normal(frame.shape, np.float32)
    return (frame + grain + np.float32(light)).clip(0, 255).astype(np.uint8)
