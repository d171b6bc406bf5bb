"""HMDB51 (Kuehne, Jhuang, Garrote, Poggio and Serre 2011)."""

import re
from pathlib import Path

from stbench.core.checks import check_integer
from stbench.core.text import bad_line, lines
from stbench.datasets import protocols
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.standard import Tree

CLASSES, CLIPS_A_CLASS = 51, 100
# A name is the source video's title, the class, five tags and a number.
_TAGS = re.compile(r"(_[^_]+){5}_\d+\.avi$")


def hmdb51(root: str, split: int, allow_partial: bool) -> Dataset:
    check_integer("dataset.split", split, 1, 3)
    tree = Tree("hmdb51", root, "Unpack its videos, class by class, and its split files there")
    ending = f"_test_split{split}.txt"
    paths = (path for files in tree.folders.values() for path in files)
    lists = {path.name.removesuffix(ending): path for path in paths if path.name.endswith(ending)}
    if not lists:
        raise tree.lacks(f"it has no <class>{ending}")
    clips, tested, missing = [], [], []
    if len(lists) < CLASSES:
        missing.append(f"{CLASSES - len(lists)} of the {CLASSES} files <class>{ending}")
    for label, path in sorted(lists.items()):
        entries = read_list(path)
        if len(entries) < CLIPS_A_CLASS:
            missing.append(f"{CLIPS_A_CLASS - len(entries)} lines of {path.name}")
        for file, is_test in entries.items():
            if video := tree.find(file, label):
                clips.append(Clip(f"{label}/{file}", video, (label,), _TAGS.sub("", file)))
                tested.append(is_test)
            else:
                missing.append(f"{label}/{file}")
    dataset = Dataset("hmdb51", f"official split {split}", tuple(clips), protocols.split(tested))
    return tree.finish(dataset, missing, allow_partial)


def read_list(path: Path) -> dict[str, bool]:
    """Whether each clip that the split uses is a test clip."""
    entries = {}
    for number, line in lines(path):
        *name, side = line.rsplit(maxsplit=1)
        if not name or side not in ("0", "1", "2"):
            raise bad_line(path, number, line, "a file name and then 0, 1 or 2")
        if side != "0":
            entries[name[0]] = side == "2"
    return entries
