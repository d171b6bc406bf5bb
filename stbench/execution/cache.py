"""Finished work on disk, an entry a file. Entries appear whole, and are never changed."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stbench.core.archive import Archive, read_archive, write_archive
from stbench.core.parts import Arrays

STAGES = (
    "synthetic",
    "arrays",
    "formats",
    "guidance",
    "points",
    "features",
    "samples",
    "vocabularies",
    "signatures",
    "scores",
)
_ENTRY_NAME = re.compile(r"([0-9a-f]{32}|\.[0-9a-f]{32}\.part)\.np[yz]")
_SYNTHETIC_NAME = re.compile(
    r"[0-9a-f]{16}/(lock|(subject\d+_[a-z]+_\d+|\.[0-9a-f]{32}\.part)\.(avi|xxh3))"
)


class LostEntry(Exception):
    """An entry was damaged or removed while a run relied on it. The run computes it again."""


@dataclass(frozen=True)
class Entry:
    path: Path

    @property
    def key(self) -> str:
        return self.path.stem

    def writing(self) -> AbstractContextManager[Archive]:
        return write_archive(self.path)

    def write(self, arrays: Arrays, **header: Any) -> None:
        with self.writing() as archive:
            archive.add(arrays)
            archive.add_header(header)

    @contextmanager
    def reading(self) -> Iterator[Archive]:
        """Only read inside this block: any failure in it counts as damage."""
        try:
            with read_archive(self.path) as archive:
                yield archive
        except MemoryError:
            raise
        except Exception as error:  # damaged bytes fail in a dozen ways inside zipfile and numpy
            self.remove()
            raise LostEntry(f"{self.path}: {error}") from error

    def header(self) -> dict[str, Any]:
        with self.reading() as archive:
            return archive.header()

    def arrays(self) -> Arrays:
        with self.reading() as archive:
            return archive.arrays()

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


@dataclass(frozen=True)
class Cache:
    """With `suspicious`, an entry counts as present only after all of it has been read."""

    root: Path
    suspicious: bool = False

    def entry(self, stage: str, key: str) -> Entry:
        return Entry(self.root / stage / f"{key}.npz")

    def has(self, entry: Entry) -> bool:
        try:
            if self.suspicious:
                entry.header()
                entry.arrays()
            return entry.path.is_file()
        except (LostEntry, OSError):
            return False

    def files(self, stage: str) -> list[Path]:
        """What stbench wrote for the stage, the drafts that killed runs left included."""
        own = _SYNTHETIC_NAME if stage == "synthetic" else _ENTRY_NAME
        folder = self.root / stage
        paths = folder.glob("*/*" if stage == "synthetic" else "*")
        return [p for p in paths if own.fullmatch(p.relative_to(folder).as_posix()) and p.is_file()]

    def clear(self, stage: str) -> None:
        files = self.files(stage)
        for file in files:
            file.unlink(missing_ok=True)
        for folder in (*{file.parent for file in files}, self.root / stage):
            with suppress(OSError):  # it holds something of the user's
                folder.rmdir()
