"""A tiny dataset that is easy to learn, and ways to run the command line on it."""

import csv
import json
import subprocess
import sys

import numpy as np
from scipy import ndimage

from stbench.cli.main import main
from stbench.video import write_video

ACTIONS = ("across", "down", "pulse")
SMALL = ["scales=single", "vocabulary.sizes=[12]", "vocabulary.restarts=2", "n_jobs=1"]
COMMAND = [sys.executable, "-m", "stbench"]


def mover(action, seed, shape=(24, 40, 48)):
    """A blob that swings or pulses over a textured background."""
    rng = np.random.default_rng(seed)
    t, y, x = np.indices(shape)
    swing = np.sin(t * rng.uniform(0.6, 0.8) + rng.uniform(0, 6))
    y = y - shape[1] * rng.uniform(0.4, 0.6) - 8 * swing * (action == "down")
    x = x - shape[2] * rng.uniform(0.4, 0.6) - 8 * swing * (action == "across")
    blob = np.exp(-(y**2 + x**2) / (2 * (4 + 2.5 * swing * (action == "pulse")) ** 2))
    ground = 0.2 + 0.3 * ndimage.gaussian_filter(rng.standard_normal(shape[1:]), 2)
    return np.rint(255 * (ground + 0.6 * blob + rng.normal(0, 0.004, shape)).clip(0, 1)).astype(
        "u1"
    )


def write_movers(folder):
    rows = ["path,label,group"]
    for person, act, take in np.ndindex(4, 3, 2):
        name = f"{ACTIONS[act]}/p{person}_{ACTIONS[act]}{take}.avi"
        write_video(folder / name, mover(ACTIONS[act], [person, act, take]))
        rows.append(f"{name},{ACTIONS[act]},p{person}")
    (folder / "clips.csv").write_text("\n".join(rows) + "\n")
    return folder / "clips.csv"


def recording(script, seed):
    """Two seconds of each action in turn. In a rest, the blob stands still."""
    return np.concatenate([mover(action, seed, (50, 40, 48)) for action in script])


def write_recordings(folder):
    rows, rng = ["path,label,start,end,group"], np.random.default_rng(0)
    for person in range(3):
        script = [*rng.permutation(ACTIONS), "rest", *rng.permutation(ACTIONS), "rest"]
        write_video(folder / f"p{person}.avi", recording(script, person))
        events = ((n, action) for n, action in enumerate(script) if action != "rest")
        rows += [
            f"p{person}.avi,{action},{2 * n}.0,{2 * n + 2}.0,p{person}" for n, action in events
        ]
    (folder / "events.csv").write_text("\n".join(rows) + "\n")
    return folder / "events.csv"


def on(manifest):
    return ["dataset=folder", f"dataset.manifest={manifest}", *SMALL]


def stbench_main(*arguments):
    return main(list(map(str, arguments)))


def run(folder, *overrides):
    """The record of a run in this process."""
    assert stbench_main("run", *overrides, f"hydra.run.dir={folder}") == 0
    return json.loads((folder / "results.json").read_text())


def predictions(folder):
    with (folder / "predictions.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def shell(*arguments, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)


def flicker(blurred, sigma, tau):
    """The outside detector of a stored model."""
    return (tau**2 * ndimage.gaussian_filter1d(blurred, tau, 0, 2, mode="nearest")) ** 2
