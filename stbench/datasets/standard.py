"""What the published datasets' loaders share: finding files, and saying which are absent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stbench.core.checks import check_flag
from stbench.core.wording import some
from stbench.datasets.clips import Dataset
from stbench.errors import StbenchError
from stbench.video.listing import walk


class Tree:
    """The files under a dataset's root, found by name however they are arranged in folders."""

    def __init__(self, name: str, root: str | Path, how_to_get: str) -> None:
        self.name, self.how_to_get = name, how_to_get
        self.root = Path(str(root)).expanduser().absolute()
        if not self.root.is_dir():
            raise self.lacks("there is no such folder")
        self.folders = dict(walk(self.root))
        self._paths = defaultdict[str, list[Path]](list)
        for files in self.folders.values():
            for path in files:
                self._paths[path.name.lower()].append(path)

    def find(self, name: str, folder: str = "") -> Path | None:
        """The file of that name, in any letter case; of several, one in `folder` comes first."""
        paths = self._paths.get(name.lower(), [])
        return min(paths, key=lambda path: path.parent.name != folder, default=None)

    def require(self, name: str) -> Path:
        if (path := self.find(name)) is None:
            raise self.lacks(f"it has no {name}")
        return path

    def lacks(self, reason: str) -> StbenchError:
        return StbenchError(
            f"{self.name} was not found in {self.root}: {reason}. {self.how_to_get}, "
            "or point dataset.root or STBENCH_DATA at your copy"
        )

    def finish(self, dataset: Dataset, missing: Sequence[str], allow_partial: bool) -> Dataset:
        """`dataset`, if it is whole or may be partial."""
        check_flag("dataset.allow_partial", allow_partial)
        if not dataset.clips:
            raise self.lacks("it holds none of the clips")
        if not missing:
            return dataset
        if not allow_partial:
            raise StbenchError(
                f"{self.name} in {self.root} is incomplete, with {len(missing):,} missing: "
                f"{some(missing)}. {self.how_to_get}, or set dataset.allow_partial=true to run on "
                "what is there"
            )
        note = f"Partial dataset, with {len(missing):,} missing: not comparable with other results."
        notes = (note, *dataset.notes)
        return replace(dataset, partial=True, missing=tuple(missing), notes=notes)
