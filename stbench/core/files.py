"""Writing files so that a reader sees all of one or none of it."""

import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from stbench.errors import StbenchError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write to, with the same suffix, which becomes `path` if nothing goes wrong."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise StbenchError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def import_from(folders: Sequence[str | Path]) -> tuple[Path, ...]:
    """Let configs name modules that lie in these folders, or in the working folder."""
    places = tuple(Path(folder).absolute() for folder in folders)
    for place in places:
        if not place.is_dir():
            raise StbenchError(f"the config folder {place} does not exist")
        sys.path += [name for name in (str(place), os.getcwd()) if name not in sys.path]
    return places


def check_writable(path: Path) -> None:
    """Fail now, not after the work, if `path` cannot be written."""
    if path.is_dir():
        raise StbenchError(f"cannot write {path}: it is a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise StbenchError(f"cannot write {path}: {error.strerror or error}") from error
