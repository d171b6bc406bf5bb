"""UCF101 (Soomro, Zamir and Shah 2012)."""

import re
from pathlib import Path

from stbench.core.checks import check_integer
from stbench.core.text import bad_line, lines
from stbench.datasets import protocols
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.standard import Tree
from stbench.errors import StbenchError

CLIPS = 13_320
_LINE = re.compile(r"([^/\\\s]+)[/\\](v_\w+_g\d+)(_c\d+\.avi)(?:\s+\d+)?", re.IGNORECASE)


def ucf101(root: str, split: int, allow_partial: bool) -> Dataset:
    check_integer("dataset.split", split, 1, 3)
    tree = Tree("ucf101", root, "Unpack its videos and its recognition split files there")
    clips, tested, missing, listed = [], [], [], set[str]()
    for side in ("train", "test"):
        path = tree.require(f"{side}list{split:02}.txt")
        for label, group, file in read_list(path):
            if file in listed:
                raise StbenchError(f"{path} lists {file} again; restore the official split files")
            listed.add(file)
            if video := tree.find(file):
                clips.append(Clip(f"{label}/{file}", video, (label,), group))
                tested.append(side == "test")
            else:
                missing.append(f"{label}/{file}")
    if len(listed) < CLIPS:
        missing.append(f"{CLIPS - len(listed):,} of the {CLIPS:,} lines of the split files")
    dataset = Dataset("ucf101", f"official split {split}", tuple(clips), protocols.split(tested))
    return tree.finish(dataset, missing, allow_partial)


def read_list(path: Path) -> list[tuple[str, str, str]]:
    """Each clip's class, source video and file name."""
    entries = []
    for number, line in lines(path):
        if (match := _LINE.fullmatch(line)) is None:
            raise bad_line(path, number, line, "a line like `Archery/v_Archery_g08_c01.avi`")
        entries.append((match[1], match[2], match[2] + match[3]))
    return entries
