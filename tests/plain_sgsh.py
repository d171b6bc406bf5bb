"""The stages of SGSH as a researcher would write them with NumPy, scikit-image and OpenCV.

These are the oracles for the fast code and the stated baselines for its speed. Frames are uint8.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage import color, morphology, segmentation, transform


def normalise(values):
    top = np.sort(values, axis=None)[-max(values.size // 100, 1) :].mean()
    return np.minimum(values / top, 1) if top > 0 else np.zeros_like(values)


def superpixels(lab, region=16):
    count = max(round(lab.shape[0] / region), 1) * max(round(lab.shape[1] / region), 1)
    compactness = 300**0.5 / max(np.ptp(lab), 1e-6)  # scikit-image scales its input to [0, 1]
    return segmentation.slic(lab, count, compactness, convert2lab=False, enforce_connectivity=False)


def fill_holes(image):
    seed = image.copy()
    seed[1:-1, 1:-1] = image.max()
    return morphology.reconstruction(seed, image, "erosion", morphology.diamond(1))


def distinctness(plane, chosen, mirrored=False):
    patches = sliding_window_view(np.pad(plane, 4, "edge"), (9, 9)).reshape(-1, 81)
    patches = patches - patches.mean(1, keepdims=True)
    fitted = patches[chosen.ravel()]
    if mirrored:
        fitted = np.vstack([fitted, fitted.reshape(-1, 9, 9)[..., ::-1].reshape(-1, 81)])
    centre = fitted.mean(0)
    fitted -= centre
    patches -= centre
    axes = np.linalg.eigh(fitted.T @ fitted)[1]
    return np.abs(patches @ axes).sum(1).reshape(plane.shape)


def pattern_and_colour(lab, labels, mirrored=False):
    names, labels = np.unique(labels, return_inverse=True)
    index = np.arange(len(names))
    pattern, colours = np.zeros(labels.shape, np.float32), np.zeros((len(index), 3))
    for channel, plane in enumerate(np.moveaxis(lab, 2, 0)):
        if np.ptp(plane) >= 2:
            order = np.argsort(-ndimage.variance(plane, labels, index))
            chosen = np.isin(labels, order[: int(np.ceil(len(index) / 4))])
            pattern += normalise(distinctness(plane, chosen, mirrored))
            colours[:, channel] = ndimage.mean(plane, labels, index)
    distances = np.linalg.norm(colours[:, None] - colours, axis=2).sum(1)
    return normalise(fill_holes(pattern)), normalise(distances[labels])


def saliency(frame, spread=0.5):
    """Of one BGR frame, with the prior at the centre and no mirror images in the PCA."""
    lab = color.rgb2lab(frame[..., ::-1].astype(np.float32) / 255)
    shape = frame.shape[:2]
    pattern, colour = np.zeros((2, *shape))
    for shrink, weight in ((1, 3), (2, 2), (4, 1)):
        small = transform.downscale_local_mean(lab, (shrink, shrink, 1))
        cues = pattern_and_colour(small, superpixels(small))
        pattern += weight * transform.resize(cues[0], shape, mode="edge")
        colour += weight * transform.resize(cues[1], shape, mode="edge")
    y, x = ((np.arange(size) - (size - 1) / 2) / (spread * size) for size in shape)
    prior = np.exp(-0.5 * (y[:, None] ** 2 + x**2))
    return normalise(normalise(normalise(pattern) * normalise(colour)) * prior)


def brox(first, second):
    """A pyramid loop over OpenCV's solver."""
    solver = cv2.VariationalRefinement_create()
    solver.setAlpha(4)
    solver.setDelta(0.5 / 3)
    solver.setGamma(5 / 3)
    solver.setFixedPointIterations(5)
    solver.setSorIterations(25)
    solver.setOmega(1.6)
    pair = [np.float32(frame) for frame in (first, second)]
    levels = [[cv2.GaussianBlur(f, (5, 5), 0.6, borderType=cv2.BORDER_REPLICATE) for f in pair]]
    while min(size := [int(side * 0.95 + 0.5) for side in levels[-1][0].shape[::-1]]) > 25:
        levels.append([cv2.resize(image, size) for image in levels[-1]])
    flow = np.zeros((*levels[-1][0].shape, 2), np.float32)
    for a, b in reversed(levels):
        flow = solver.calc(a, b, cv2.resize(flow, a.shape[::-1]) / 0.95)
    return flow


def cube_sift(video, points):
    """One 192-vector for each (t, y, x), laid out as (cell t, cell y, cell x, plane, bin)."""
    smoothed = ndimage.gaussian_filter(video / 255, (0, 1, 1), mode="nearest", truncate=3.0)
    gt, gy, gx = np.gradient(np.pad(smoothed, 5, "edge"))
    vectors = np.zeros((len(points), 2, 2, 2, 3, 8))
    for out, point in zip(vectors, points, strict=True):
        for cell in np.ndindex(2, 2, 2):
            at = tuple(
                slice(p + 1 + 4 * c, p + 5 + 4 * c) for p, c in zip(point, cell, strict=True)
            )
            for plane, (a, b) in enumerate(((gx, gy), (gx, gt), (gy, gt))):
                bins = np.rint(np.arctan2(b[at], a[at]) / (np.pi / 4)).astype(int) % 8
                out[cell][plane] = np.bincount(bins.ravel(), np.hypot(a[at], b[at]).ravel(), 8)
        out[:] = np.minimum(out / max(np.linalg.norm(out), 1e-12), 0.2)
        out /= max(np.linalg.norm(out), 1e-12)
    return vectors.reshape(len(points), 192)


def hoof(flow):
    """The histogram of flow vectors (..., 2)."""
    u, v = np.float64(flow).reshape(-1, 2).T
    span = (-np.pi / 2, np.pi / 2)
    votes = np.histogram(np.arctan2(v, np.abs(u)), 150, span, weights=np.hypot(u, v))[0]
    return votes / votes.sum() if votes.any() else votes
