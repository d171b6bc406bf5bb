"""Fetching a published dataset. No checksums are published, so its files are checked instead."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock

from stbench.core.wording import some
from stbench.datasets import hollywood, kth, ucf_sports, weizmann
from stbench.datasets.archives import BadArchiveError, unpack
from stbench.datasets.clips import Dataset
from stbench.datasets.fetching import fetch
from stbench.errors import StbenchError
from stbench.video.listing import is_image, is_video, walk


@dataclass(frozen=True)
class Release:
    address: str | None
    files: tuple[str, ...]
    load: Callable[..., Dataset]


RELEASES = {
    "kth": Release(
        "https://www.csc.kth.se/cvap/actions",
        (kth.INDEX, *(f"{action}.zip" for action in kth.ACTIONS)),
        partial(kth.kth, unit="video"),
    ),
    "ucf_sports": Release(
        "https://www.crcv.ucf.edu/data",
        ("ucf_sports_actions.zip",),
        partial(ucf_sports.ucf_sports, classes=10, protocol="leave_one_out", flips=False),
    ),
    "weizmann": Release(
        "https://www.wisdom.weizmann.ac.il/~vision/VideoAnalysis/Demos/SpaceTimeActions/DB",
        tuple(f"{action}.zip" for action in weizmann.ACTIONS),
        weizmann.weizmann,
    ),
    "hollywood": Release(None, ("hollywood.tar.gz",), hollywood.hollywood),
}


def download(
    name: str, root: Path, mirror: str | None = None, archives: Sequence[Path] = ()
) -> bool:
    """Put the dataset in `root`; false if it was there already.

    The work is done in a hidden folder of `root`, which loaders pass over, and moved up once it is
    whole. Finished downloads wait there for the next try.
    """
    release = RELEASES[name]
    if _is_present(release, root):
        return False
    address = mirror or release.address
    for archive in archives:
        if not archive.is_file():
            raise StbenchError(f"there is no file {archive}")
    if not archives and address is None:
        raise StbenchError(f"{name} has no confirmed address. {hollywood.HOW_TO_GET}")
    if mirror and not mirror.startswith(("https://", "http://")):
        raise StbenchError("--mirror must start with https:// or http://; use --archive for a file")

    work = root / ".download"
    try:
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(root / ".download.lock"):
            if _is_present(release, root):  # another process held the lock
                return False
            files = archives or [
                fetch(f"{address}".rstrip("/") + f"/{file}", work / file) for file in release.files
            ]
            _install(release, files, work, root)
            shutil.rmtree(work)
    except OSError as error:
        raise StbenchError(f"cannot put {name} in {root}: {error}") from error
    return True


def _is_present(release: Release, root: Path) -> bool:
    folders = walk(root) if root.is_dir() else ()
    if not any(is_video(file) or is_image(file) for _, files in folders for file in files):
        return False
    if lacking := _lacking(release, root):
        raise StbenchError(
            f"{root} already holds clips, but lacks {lacking}; "
            "move it away, or give another dataset.root"
        )
    return True


def _lacking(release: Release, root: Path) -> str:
    try:
        return some(release.load(root, allow_partial=True).missing)
    except StbenchError:
        return "most or all of the dataset"


def _install(release: Release, files: Sequence[Path], work: Path, root: Path) -> None:
    unpacked = work / "unpacked"
    shutil.rmtree(unpacked, ignore_errors=True)  # what a killed run left
    unpacked.mkdir()
    try:
        for file in files:
            try:
                if file.suffix.lower() == ".txt":
                    _check_index(file)
                    shutil.copyfile(file, unpacked / file.name)
                else:
                    unpack(file, unpacked / file.stem if len(files) > 1 else unpacked)
            except BadArchiveError:
                (work / file.name).unlink(missing_ok=True)
                raise
        if lacking := _lacking(release, unpacked):
            shutil.rmtree(work)  # or another mirror would never be asked
            raise StbenchError(f"the archives lack {lacking}; nothing was installed")
        for entry in unpacked.iterdir():
            if not (entry.is_file() and (root / entry.name).exists()):
                entry.rename(root / entry.name)
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)


def _check_index(file: Path) -> None:
    """KTH's is the only file that is not an archive."""
    with suppress(StbenchError):
        if kth.read_index(file):
            return
    raise BadArchiveError(f"{file.name} is not KTH's index of sequences; fetch it again")
