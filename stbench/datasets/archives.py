"""Unpacking zip and tar archives that may be damaged or hostile."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from tqdm import tqdm

from stbench.errors import StbenchError


class BadArchiveError(StbenchError):
    pass


def unpack(archive: Path, folder: Path) -> None:
    """Write the archive's regular files under `folder`. Links and devices are never made."""
    folder.mkdir(parents=True, exist_ok=True)
    members = tqdm(_files(archive), f"unpacking {archive.name}", unit=" files", disable=None)
    try:
        for name, size, stream in members:
            relative = PureWindowsPath(name)  # knows both kinds of slash, and drives
            if relative.anchor or ".." in relative.parts:
                raise BadArchiveError(f"{archive.name} holds {name!r}, which lies outside it")
            if size > shutil.disk_usage(folder).free:
                raise StbenchError(f"there is no room in {folder} for {name!r}; free some space")
            path = folder.joinpath(*relative.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with stream, path.open("wb") as file:
                shutil.copyfileobj(stream, file)
    except (
        *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError),
        RuntimeError,  # a password, or a compression that Python lacks
    ) as error:
        raise BadArchiveError(
            f"{archive.name} is damaged, or not a zip or tar archive; fetch it again"
        ) from error


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, zipped.open(entry)
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield member.name, member.size, stream
            while tar.fileobj and tar.fileobj.read(1 << 20):
                pass  # gzip checks its sum only at the very end
