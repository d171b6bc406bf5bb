"""Finished work on disk, an entry a file. Entries appear whole, and are never changed."""

import math
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from stbench.core.archive import Archive, read_archive, write_archive
from stbench.core.checks import check_number
from stbench.core.parts import Arrays
from stbench.errors import StbenchError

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
    r"[0-9a-f]{16}/(lock|(subject\d+_[a-z]+_\d+|events|\.[0-9a-f]{32}\.part)\.(avi|xxh3|csv))"
)


_FEATURES_SHARE = 0.8  # the rest is left for the later stages
_EARLY_SHARE = 0.5  # for the features of a sweep's later jobs


def default_cache_dir() -> str:
    return os.environ.get("STBENCH_CACHE") or platformdirs.user_cache_dir("stbench")


def default_cache_limit() -> float:
    """In gigabytes."""
    try:
        return float(os.environ.get("STBENCH_CACHE_LIMIT") or 20)
    except ValueError as error:
        raise StbenchError("STBENCH_CACHE_LIMIT must be a number of gigabytes") from error


class LostEntry(StbenchError):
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
            raise LostEntry(f"the cache lost {self.path} ({error}); run again") from error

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
    limit: float = math.inf  # gigabytes
    suspicious: bool = False
    opened: float = field(default_factory=lambda: time.time() - 1)  # files' times are coarse

    def __post_init__(self) -> None:
        if self.limit != math.inf:
            check_number("cache_limit", self.limit)

    def entry(self, stage: str, key: str) -> Entry:
        return Entry(self.root / stage / f"{key}.npz")

    def has(self, entry: Entry) -> bool:
        try:
            if self.suspicious:
                entry.header()
                entry.arrays()
            with suppress(OSError):  # a cache that cannot be written to still serves
                os.utime(entry.path)  # its time of last use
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


class Room:
    """Keeps a cache within its limit, by dropping what was used longest ago.

    What has been used since `opened` stays, as the job may need it again.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache, self._opened = cache, cache.opened
        self._used, self._early, self._oldest = 0, 0, list[tuple[float, int, Path]]()

    def measure(self) -> None:
        self._oldest = []
        for path in (path for stage in STAGES[1:] for path in self._cache.files(stage)):
            with suppress(OSError):
                status = path.stat()
                self._oldest.append((status.st_mtime, status.st_size, path))
        self._oldest.sort(reverse=True)
        self._used = sum(size for _, size, _ in self._oldest)

    def make(self, share: float = 1) -> bool:
        """Whether the cache can be brought under that share of its limit."""
        while self._used > share * self._cache.limit * 1e9:
            if not self._oldest:
                return False
            _, size, path = self._oldest.pop()
            with suppress(OSError):
                if path.stat().st_mtime < self._opened:
                    path.unlink()
                    self._used -= size
        return True

    def trim(self) -> None:
        """After a job, when what it used may go too."""
        self._opened = math.inf
        self.measure()
        self.make()

    def keep_or_drop(self, entries: Iterable[Entry], early: bool = False) -> None:
        """For new entries that can be computed again. `early` ones are for a later job."""
        sizes = {entry: entry.path.stat().st_size for entry in entries if entry.path.exists()}
        self._used += sum(sizes.values())
        self._early += early * sum(sizes.values())
        is_too_early = early and self._early > _EARLY_SHARE * self._cache.limit * 1e9
        if is_too_early or not self.make(_FEATURES_SHARE):
            for entry, size in sizes.items():
                entry.remove()
                self._used -= size
