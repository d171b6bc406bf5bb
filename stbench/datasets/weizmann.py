"""Weizmann (Gorelick, Blank, Shechtman, Irani and Basri 2007)."""

from itertools import product

from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.protocols import leave_one_group_out
from stbench.datasets.standard import Tree

PEOPLE = ("daria", "denis", "eli", "ido", "ira", "lena", "lyova", "moshe", "shahar")
ACTIONS = ("bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1", "wave2")
_FILMED_TWICE = ("lena_run", "lena_skip", "lena_walk")


def weizmann(root: str, allow_partial: bool) -> Dataset:
    """The official 93 clips, or the common copy that has one for each person and action."""
    tree = Tree("weizmann", root, "Run `stbench data download weizmann`")
    clips, missing = [], []
    for person, action in product(PEOPLE, ACTIONS):
        name = f"{person}_{action}"
        takes = [name + take for take in "12"] if name in _FILMED_TWICE else []
        found = {take: path for take in takes if (path := tree.find(f"{take}.avi"))}
        if not found and (path := tree.find(f"{name}.avi")):
            found = {name: path}
        if not found:
            missing.append(f"{name}.avi")
        clips += [Clip(take, path, (action,), person) for take, path in found.items()]
    protocol = "leave one person out"
    dataset = Dataset("weizmann", protocol, tuple(clips), leave_one_group_out(clips))
    return tree.finish(dataset, missing, allow_partial)
