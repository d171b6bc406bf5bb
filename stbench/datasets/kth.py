"""KTH (Schuldt, Laptev and Caputo 2004)."""

import re
from itertools import product
from pathlib import Path

from stbench.core.checks import check_choice
from stbench.core.text import bad_line, frame_range, lines
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.protocols import split
from stbench.datasets.standard import Tree

ACTIONS = ("boxing", "handclapping", "handwaving", "jogging", "running", "walking")
TEST_SUBJECTS = (2, 3, 5, 6, 7, 8, 9, 10, 22)
INDEX = "00sequences.txt"
_NEVER_RELEASED = "person13_handclapping_d3"


def kth(root: str, unit: str, allow_partial: bool) -> Dataset:
    check_choice("dataset.unit", unit, ("video", "sequence"))
    tree = Tree("kth", root, "Run `stbench data download kth`")
    index = read_index(tree.require(INDEX)) if unit == "sequence" else None
    clips, tested, missing = [], [], []
    for subject, action, scenario in product(range(1, 26), ACTIONS, range(1, 5)):
        person = f"person{subject:02}"
        name = f"{person}_{action}_d{scenario}"
        if name == _NEVER_RELEASED:
            continue
        if (path := tree.find(f"{name}_uncomp.avi") or tree.find(f"{name}.avi")) is None:
            missing.append(f"{name}_uncomp.avi")
        elif index is not None and name not in index:
            missing.append(f"the line for {name} in {INDEX}")
        else:
            for frames in [None] if index is None else index[name]:
                suffix = f":{frames[0] + 1}-{frames[1]}" if frames else ""
                clips.append(Clip(name + suffix, path, (action,), person, frames))
                tested.append(subject in TEST_SUBJECTS)
    protocol = f"train on 16 subjects, test on 9; a sample is a {unit}"
    dataset = Dataset("kth", protocol, tuple(clips), split(tested))
    return tree.finish(dataset, missing, allow_partial)


def read_index(path: Path) -> dict[str, list[tuple[int, int]]]:
    """Each video's sequences."""
    index = {}
    for number, line in lines(path):
        if not re.match(r"person\d+_", line.lower()) or line.endswith("*missing*"):
            continue
        match = re.fullmatch(r"(\S+)\s+frames\s(.+)", line.lower().rstrip(","))
        ranges = [frame_range(part) for part in match[2].split(",")] if match else []
        if match is None or None in ranges:
            raise bad_line(
                path, number, line, "a line like `person01_boxing_d1 frames 1-95, 96-185`"
            )
        index[match[1]] = [frames for frames in dict.fromkeys(ranges) if frames]
    return index
