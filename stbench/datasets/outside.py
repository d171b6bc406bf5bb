"""A dataset whose clips are listed by a function from outside the package."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from stbench.core.checks import check_function, check_number
from stbench.core.wording import name_of, suggestion
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.columns import ROLES, side_of
from stbench.datasets.grouping import Grouping
from stbench.datasets.manifest import Row
from stbench.errors import StbenchError
from stbench.video.arrays import saved_array
from stbench.video.reader import Seconds


def outside(
    function: Callable[[], Any], name: str, grouping: str, folds: int, seed: int, cache_dir: str
) -> Dataset:
    """`function()` gives a dict a clip, with the columns of a manifest; or a DataFrame of them."""
    check_function("a dataset", function)
    listed = function()
    items = listed.to_dict("records") if hasattr(listed, "to_dict") else list(listed or ())
    if not items:
        raise StbenchError(f"{name_of(function)} lists no clips")
    rows = [_row(f"clip {number}", item, items[0]) for number, item in enumerate(items)]
    clips, seen = [], Counter[str]()
    for row, item in zip(rows, items, strict=True):
        path = (
            Path(row.path).absolute()
            if row.path != row.line
            else saved_array(item["path"], cache_dir)
        )
        title = row.path + (f":{row.span[0]:g}-{row.span[1]:g}s" if row.span else "")
        clips.append(Clip(title + "+" * seen[title], path, (row.label,), "", row.span))
        seen[title] += 1
    dataset = Dataset("folder", "", tuple(clips), (), folder_name=name.rpartition(".")[2])
    return Grouping(grouping, folds, seed)(dataset, rows, name)


def _row(line: str, item: Any, first: Any) -> Row:
    if not (isinstance(item, Mapping) and {"path", "label"} <= item.keys() == first.keys()):
        raise StbenchError(f"{line} must be a dict with path, label and the keys of the first clip")
    for key in item.keys() - ROLES:
        raise StbenchError(
            f"a clip has no key {key}; it has {', '.join(ROLES)}.{suggestion(str(key), ROLES)}"
        )
    text = {key: str(item[key]) for key in item.keys() & {"label", "group", "split", "fold"}}
    for key in text:
        if item[key] is None or item[key] != item[key] or not text[key]:
            raise StbenchError(f"the {key} of {line} is empty")
    if "split" in text and not side_of(text["split"]):
        raise StbenchError(f"the split of {line} must be train, val or test, not {text['split']!r}")
    span = None
    if item.keys() & {"start", "end"}:
        check_number(f"the start of {line}", item.get("start"))
        check_number(f"the end of {line}", item.get("end"), item["start"])
        span = Seconds(float(item["start"]), float(item["end"]))
    is_file = isinstance(item["path"], str | os.PathLike)
    path, side = Path(item["path"]).as_posix() if is_file else line, side_of(text.get("split", ""))
    return Row(line, path, text["label"], text.get("group"), side, text.get("fold"), span)
