"""Reading annotation files."""

from collections.abc import Iterator
from pathlib import Path

from stbench.errors import StbenchError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StbenchError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise StbenchError(f"cannot read {path}: it is not UTF-8 text; save it as such") from error


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and numbered."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield number, line


def bad_line(path: Path, number: int, line: str, expected: str) -> StbenchError:
    return StbenchError(f"{path}, line {number}: expected {expected}, not {line[:120]!r}")


def frame_range(text: str) -> tuple[int, int] | None:
    """`first-last`, which count from one and include the end, as a clip's `frames`."""
    ends = [end.strip() for end in text.split("-")]
    if len(ends) != 2 or not all(end.isdecimal() and len(end) < 10 for end in ends):
        return None
    first, last = map(int, ends)
    return (first - 1, last) if 1 <= first <= last else None
