"""Which files on disk are clips, and which are the frames of one."""

import os
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns

from stbench.errors import StbenchError

VIDEO_SUFFIXES = (
    *(".3gp", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg"),
    *(".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
)
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_JUNK = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def is_video(path: Path) -> bool:
    return path.name.lower().endswith(VIDEO_SUFFIXES)


def is_image(path: Path) -> bool:
    return path.name.lower().endswith(IMAGE_SUFFIXES)


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Subfolders and files, with 2 before 10, less what file managers leave behind."""
    try:
        with os.scandir(folder) as entries:
            is_folder = {
                entry.name: entry.is_dir()
                for entry in entries
                if not entry.name.startswith(".") and entry.name.lower() not in _JUNK
            }
    except OSError as error:
        raise StbenchError(f"cannot list {folder}: {error.strerror}") from error
    names = natsorted(sorted(is_folder), alg=ns.IGNORECASE)
    return (
        [folder / name for name in names if is_folder[name]],
        [folder / name for name in names if not is_folder[name]],
    )


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, list[Path]]]:
    """Every folder from `folder` down, with its files. Links are followed, but not in circles."""
    real = folder.resolve()
    if real not in above:
        folders, files = contents(folder)
        yield folder, files
        for child in folders:
            yield from walk(child, (*above, real))


def source_files(path: str | Path) -> list[Path]:
    """The files whose bytes make a clip, in order."""
    path = Path(path)
    if not os.path.exists(path):
        raise StbenchError(f"cannot read {path}: there is no such file or folder")
    if not path.is_dir():
        return [path]
    frames = [file for file in contents(path)[1] if is_image(file)]
    if not frames:
        kinds = ", ".join(IMAGE_SUFFIXES)
        raise StbenchError(f"cannot read {path}: the folder holds no frames ({kinds})")
    return frames
