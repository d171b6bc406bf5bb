"""Which files on disk are clips, and which are the frames of one."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from natsort import natsorted, ns

from stbench.errors import StbenchError

VIDEO_SUFFIXES = tuple(
    """.3gp .avi .dv .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm
    .wmv .y4m .264 .265 .asf .divx .h264 .h265 .hevc .m2v .mjpeg .mjpg .mod""".split()
)
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_JUNK = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_FLOW = re.compile(r"flow|(^|[\W_])[xyuv]([\W_]|$)")


def is_tiff(path: Path) -> bool:
    return path.name.lower().endswith((".tif", ".tiff"))


def is_video(path: Path) -> bool:
    """A TIFF file counts if it has several pages."""
    if not is_tiff(path):
        return path.name.lower().endswith(VIDEO_SUFFIXES)
    from PIL import Image

    try:
        with Image.open(path) as file:
            return getattr(file, "is_animated", False)
    except (OSError, ValueError):
        return False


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
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise StbenchError(f"cannot read {path}: it is neither a file nor a folder")
    frames = [file for file in contents(path)[1] if is_image(file)]
    if not frames:
        kinds = ", ".join(IMAGE_SUFFIXES)
        raise StbenchError(f"cannot read {path}: the folder holds no frames ({kinds})")
    return _one_sequence(path, frames)


def _one_sequence(folder: Path, images: list[Path]) -> list[Path]:
    """The pictures, without the flow or the thumbnail that tools leave beside them."""
    by_pattern = defaultdict(list)
    are_twins = len({image.stem for image in images}) < len(images)  # as 1.jpg and 1.png are
    for image in images:
        stem = re.sub(r"\d+([a-z]$)?", "#", image.stem.lower())  # 7a comes between 7 and 8
        by_pattern[stem + image.suffix.lower() * are_twins].append(image)
    sequences = {pattern: own for pattern, own in by_pattern.items() if len(own) > 1}
    if 2 * sum(map(len, sequences.values())) <= len(images):  # the names follow no pattern
        return images
    pictures = {name: own for name, own in sequences.items() if not _FLOW.search(name)} or sequences
    if len(pictures) > 1:
        names = " and ".join(f"{own[0].name}, {own[1].name}..." for own in pictures.values())
        raise StbenchError(f"cannot read {folder}: it mixes the sequences {names}; keep one in it")
    return next(iter(pictures.values()))


def find_clips(folder: Path, itself: bool = True) -> tuple[list[Path], list[Path]]:
    """The videos and the folders of frames from `folder` down, and the other files.

    Without `itself`, the images in `folder` are not taken for frames.
    """
    clips, others = [], []
    for place, files in walk(folder):
        videos = list(filter(is_video, files))
        is_frames = (itself or place != folder) and not videos and any(map(is_image, files))
        clips += [place] if is_frames else videos
        used = set(filter(is_image, files) if is_frames else videos)
        others += [file for file in files if file not in used]
    return clips, others


def videos_in(names: Sequence[str]) -> list[str]:
    """The names, with each folder that holds videos replaced by them."""
    found = {name: find_clips(Path(name))[0] if os.path.isdir(name) else [] for name in names}
    return [video for name in names for video in list(map(str, found[name])) or [name]]
