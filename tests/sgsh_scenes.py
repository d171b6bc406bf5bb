"""Scenes with known answers, and the stages as their config files set them."""

from pathlib import Path

import cv2
import numpy as np
from hydra.utils import instantiate
from omegaconf import OmegaConf

CONF = Path(__file__).parents[1] / "conf"


def configured(name, **changes):
    """The part that conf/<name>.yaml describes."""
    return instantiate(OmegaConf.load(CONF / f"{name}.yaml"), **changes)


def texture(shape, seed=0, grain=2.0):
    """Smooth noise from 0 to 255, as float32."""
    noise = np.random.default_rng(seed).random(shape, np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), grain), None, 0, 255, cv2.NORM_MINMAX)


def lawn(actor=None, shape=(120, 160), seed=0):
    """A BGR frame of faint texture, with a striped 40x20 actor whose corner is at `actor`."""
    frame = np.uint8(np.dstack([100 + 0.15 * texture(shape, seed, 1.0)] * 3))
    truth = np.zeros(shape, bool)
    if actor is not None:
        y, x = actor
        truth[y : y + 40, x : x + 20] = True
        frame[truth] = 20, 20, 200
        frame[y : y + 40 : 6, x : x + 20] = 10
    return frame, truth


def moved(matrix, shape=(96, 128)):
    """Two frames, the second an affine image of the first, and the true flow between them."""
    first = texture(shape)
    second = cv2.warpAffine(
        first, matrix, shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    y, x = np.indices(shape)
    truth = np.dstack([x, y, np.ones(shape)]) @ matrix.T - np.dstack([x, y])
    return np.uint8(np.clip(np.rint([first, second]), 0, 255)), truth


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()
