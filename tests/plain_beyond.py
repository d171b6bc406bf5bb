"""The parts of docs/beyond.md in plain NumPy, SciPy and scikit-learn.

These are the oracles for the fast code and the baselines for its speed. Videos are float32 in
[0, 1] with axes (t, y, x), and a flow is (t, y, x, 2) with zeros in its last frame.
"""

from itertools import combinations, product

import numpy as np
import plain
from scipy import ndimage
from sklearn.mixture import GaussianMixture


def unit(values):
    return values / max(np.linalg.norm(values), 1e-12)


def votes(x, y, directions):
    """Each vector as a sum of the two directions beside it, by the law of sines."""
    step = 2 * np.pi / directions
    length, angle = np.hypot(x, y), np.arctan2(y, x) % (2 * np.pi)
    before = np.floor(angle / step)
    past = angle - before * step
    out = np.zeros((*x.shape, directions), np.float32)
    for index, share in ((before, np.sin(step - past)), (before + 1, np.sin(past))):
        index = index.astype(int)[..., None] % directions
        np.put_along_axis(out, index, (length * share / np.sin(step))[..., None], -1)
    return out


def gradient_votes(volume, directions):
    return votes(plain.derivative(volume, 2), plain.derivative(volume, 1), directions)


def field_votes(name, video, flow, bins, still=0.4):
    """A list of (t, y, x, bin), with an item for each separately normalised part."""
    if name == "hoghof":
        return [*field_votes("hog", video, flow, bins), *field_votes("hof", video, flow, bins)]
    if name == "hog":
        eight = gradient_votes(video, 8)
        return [eight if bins == 8 else eight[..., :4] + eight[..., 4:]]
    u, v = np.moveaxis(np.concatenate([flow[:-1], flow[-2:-1]]), -1, 0)
    if name == "mbh":
        return [gradient_votes(u, bins), gradient_votes(v, bins)]
    rests = (np.hypot(u, v) < still)[..., None]
    return [np.concatenate([votes(u, v, bins) * ~rests, rests], -1)]


def track(flow, t, y, x, length):
    """{frame: (x, y)} for `length` frames around t."""
    count, height, width, _ = flow.shape

    def at(frame, place):
        column, row = np.clip(np.floor(place + 0.5), 0, (width - 1, height - 1)).astype(int)
        return flow[min(frame, count - 1), row, column]

    places = {t: np.float32([x, y])}
    for frame in range(t + 1, t - length // 2 + length):
        places[frame] = places[frame - 1] + at(frame - 1, places[frame - 1])
    for frame in range(t - 1, t - length // 2 - 1, -1):
        later = places[frame + 1]
        places[frame] = later - at(frame, later - at(frame + 1, later)) if frame >= 0 else later
    return dict(sorted(places.items()))


def cell_histograms(fields, points, width, duration, cells, steps, block, norm, along=None):
    """Sums over cells from an integral image of each frame."""
    pad = ((0, 0), (1, 0), (1, 0), (0, 0))
    integrals = [np.pad(field.cumsum(1, dtype=float).cumsum(2), pad) for field in fields]
    count, *sizes, _ = fields[0].shape
    rows = []
    for t, y, x, sigma, tau, _ in points.tolist():
        length = steps * max(round(duration * tau / steps), 1)
        frames = np.arange(length) + t - length // 2
        places = (
            [(x, y)] * length if along is None else list(track(along, t, y, x, length).values())
        )
        offsets = (np.arange(cells + 1) - cells / 2) * (width * sigma / cells)
        edges = np.floor((np.array(places, float)[..., None] + 0.5 + offsets) / block + 0.5) * block
        ys, xs = (edges[:, 1 - i].clip(0, sizes[i]).astype(int) for i in range(2))
        parts = []
        for integral in integrals:
            corners = integral[frames.clip(0, count - 1)[:, None, None], ys[..., None], xs[:, None]]
            sums = np.diff(np.diff(corners, axis=1), axis=2)
            sums = sums.reshape(steps, length // steps, -1).sum(1).ravel()
            sums[sums < 1e-9] = 0
            parts.append(unit(np.sqrt(sums) if norm == "root" else sums))
        rows.append(np.concatenate(parts))
    return np.array(rows)


def lattice_gradients(video, points, width, duration, smoothing, in_time, in_space):
    """Each point's row and its gradients (t, y, x, axis)."""
    for sigma, tau in sorted({(p[3], p[4]) for p in points.tolist()}):
        smoothed = plain.smooth(video, smoothing * sigma, smoothing * tau)
        scales = (tau, sigma, sigma)
        gradient = np.stack([s * plain.derivative(smoothed, i) for i, s in enumerate(scales)], -1)
        sides = ((duration * tau, in_time), *[(width * sigma, in_space)] * 2)
        axes = [np.rint((np.arange(n) - (n - 1) / 2) * side / n) for side, n in sides]
        offsets = np.stack(np.meshgrid(*axes, indexing="ij"), -1).astype(int)
        for row in np.flatnonzero((points["sigma"] == sigma) & (points["tau"] == tau)):
            at = offsets + points[row].tolist()[:3]
            inside = ((at >= 0) & (at < video.shape)).all(-1)
            samples = np.zeros(at.shape)
            samples[inside] = gradient[tuple(at[inside].T)]
            yield row, samples


def cuboid(video, points):
    out = np.empty((len(points), 1029))
    for row, samples in lattice_gradients(video, points, 7, 7, 0.5, 7, 7):
        out[row] = unit(samples.ravel())
    return out


def icosahedron_faces():
    phi = (1 + 5**0.5) / 2
    corners = [np.roll((0, a * phi, b), r) for a, b, r in product((-1, 1), (-1, 1), range(3))]
    faces = [
        unit(sum(face))
        for face in combinations(corners, 3)
        if all(np.isclose(np.linalg.norm(p - q), 2) for p, q in combinations(face, 2))
    ]
    return np.array(sorted(map(tuple, np.round(faces, 9))))


def hog3d(video, points):
    def units(values):
        return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-18)

    faces, out = icosahedron_faces(), np.empty((len(points), 960))
    neighbour = np.sort(faces @ faces[0])[-2]
    for row, samples in lattice_gradients(video, points, 8, 6, 0.33, 9, 12):
        shares = units(np.maximum(units(samples) @ faces.T - neighbour, 0))
        shares *= np.linalg.norm(samples, axis=-1, keepdims=True)
        cells = shares.reshape(3, 3, 4, 3, 4, 3, 20).sum((1, 3, 5))
        out[row] = unit(units(np.minimum(units(cells), 0.25)).ravel())
    return out


def dense(shape, spacing):
    """Rows of (t, y, x, sigma, tau) over the nine scales, with no budget."""
    rows = []
    for sigma, tau in product(plain.SCALES, plain.SCALES):
        axes = []
        for size, step in zip(shape, spacing * np.array([tau, sigma, sigma]), strict=True):
            count = max(int(size / step), 1)
            margin = (size - (count - 1) * step) / 2
            axes.append([int(margin + i * step + 1e-9) for i in range(count)])
        rows += [(*place, sigma, tau) for place in product(*axes)]
    return np.array(sorted(rows))


def motion_weights(video, flow, threshold=0.008, still=0.1):
    """What `detector=moving` samples in proportion to, at every voxel."""
    u, v = np.moveaxis(flow, -1, 0)
    weights = np.abs(plain.derivative(video, 2) * u + plain.derivative(video, 1) * v)
    return weights * (weights > threshold) * (np.hypot(u, v) > still)


def steadied(flow, tolerance=0.5):
    _, height, width, _ = flow.shape
    y, x = np.mgrid[:height, :width]
    terms = np.stack([np.ones_like(x), x, y], -1).astype(float)
    grid = np.ix_(*(((np.arange(24) + 0.5) * size / 24).astype(int) for size in (height, width)))
    known, out = terms[grid].reshape(-1, 3), np.empty_like(flow)
    for field, target in zip(flow, out, strict=True):
        moves = field[grid].reshape(-1, 2)
        fit = np.vstack([np.median(moves, 0), np.zeros((2, 2))])
        for factor in (8, 4, 2, 2, 1, 1, 1):
            misses = np.linalg.norm(moves - known @ fit, axis=1) / (factor * tolerance)
            roots = np.maximum(1 - misses**2, 0)[:, None]
            fit = np.linalg.lstsq(known * roots, moves * roots)[0]
        target[:] = field - terms @ fit
    return out


def as_mixture(weights, means, variances):
    mixture = GaussianMixture(len(weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = weights, means, variances
    mixture.precisions_cholesky_ = variances**-0.5
    return mixture


def fisher(vectors, mixture, intra=False):
    posteriors, rows = mixture.predict_proba(vectors), []
    for k, weight in enumerate(mixture.weights_):
        z = (vectors - mixture.means_[k]) / np.sqrt(mixture.covariances_[k])
        by_mean = posteriors[:, k] @ z / np.sqrt(weight)
        by_deviation = posteriors[:, k] @ (z**2 - 1) / np.sqrt(2 * weight)
        row = np.concatenate([by_mean, by_deviation]) / len(vectors)
        row = np.sign(row) * np.sqrt(np.abs(row))
        rows.append(unit(row) if intra else row)
    return unit(np.concatenate(rows))


def scene(frames=24, height=60, width=76, pan=(0.0, 0.0), seed=0):
    """A textured square that swings over a textured ground, which moves by `pan` (x, y) a frame.

    Gives the uint8 video and the square's masks.
    """
    rng = np.random.default_rng(seed)
    ground, square = (ndimage.gaussian_filter(rng.normal(size=(128, 128)), 1.5) for _ in range(2))
    y, x = np.mgrid[:height, :width]
    video, masks = [], []
    for t in range(frames):
        dy, dx = y - height / 2 - 4 * np.sin(t / 3), x - width / 2 - 14 * np.sin(t / 6)
        behind, before = (
            ndimage.map_coordinates(texture, at, order=1, mode="grid-wrap")
            for texture, at in ((ground, (y - pan[1] * t, x - pan[0] * t)), (square, (dy, dx)))
        )
        masks.append((abs(dy) < height / 5) & (abs(dx) < height / 5))
        video.append(np.where(masks[-1], before, behind))
    return (128 + 170 * np.array(video)).clip(0, 255).astype(np.uint8), np.array(masks)
