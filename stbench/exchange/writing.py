"""Writing a video's points and descriptors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.archive import write_archive
from stbench.core.files import atomic_path
from stbench.core.points import Points
from stbench.kernels.compiled import kernel

FORMAT_VERSION = 1
STIP_COLUMNS = ("point-type", "y-norm", "x-norm", "t-norm", "y", "x", "t", "sigma2", "tau2")
CSV_COLUMNS = ("t", "y", "x", "sigma", "tau", "saliency")

_DECIMALS = 6


@dataclass(frozen=True)
class Described:
    """One channel of one video. Points are in the source's frames and pixels."""

    channel: str
    descriptor: str
    size: int
    points: Points
    vectors: Iterable[NDArray[np.float32]]  # in batches, in the points' order


Writer = Callable[[Path, tuple[int, ...], Sequence[Described]], None]


def write_npz(path: Path, shape: tuple[int, ...], channels: Sequence[Described]) -> None:
    with write_archive(path) as archive:
        archive.add({"format_version": np.array(FORMAT_VERSION), "shape": np.array(shape)})
        for channel in channels:
            prefix = "" if channel is channels[0] else f"{channel.channel}_"
            archive.add({"points": channel.points}, prefix)
            size = (len(channel.points), channel.size)
            archive.add_rows(f"{prefix}descriptors", size, channel.vectors)


def write_csv(path: Path, shape: tuple[int, ...], channels: Sequence[Described]) -> None:
    (channel,) = channels
    header = ",".join([*CSV_COLUMNS, *(f"d{i}" for i in range(channel.size))])
    _write_text(path, header, ",", [channel.points[name] for name in CSV_COLUMNS], channel.vectors)


def write_stip(path: Path, shape: tuple[int, ...], channels: Sequence[Described]) -> None:
    (channel,) = channels
    t, y, x, sigma, tau = (channel.points[name].astype(float) for name in CSV_COLUMNS[:5])
    whole = np.rint([y, x, t]).clip(0)  # scripts read these with %d
    shares = whole / np.roll(shape, -1)[:, None]
    columns = [np.full(len(t), 4), *shares, *(whole + 1), sigma**2, tau**2]  # Laptev counts from 1
    named = f"dscr-{channel.descriptor}({channel.size})"
    named = "dscr-hog(72) dscr-hof(90)" if named == "dscr-hoghof(162)" else named
    header = f"# {' '.join(STIP_COLUMNS)} {named}\n# {' '.join(path.stem.splitlines())}"
    _write_text(path, header, " ", columns, channel.vectors)


WRITERS: dict[str, tuple[str, Writer]] = {
    "npz": (".npz", write_npz),
    "csv": (".csv", write_csv),
    "stip": (".txt", write_stip),
}


def _write_text(
    path: Path,
    header: str,
    separator: str,
    columns: Sequence[NDArray[Any]],
    batches: Iterable[NDArray[np.float32]],
) -> None:
    layout = separator.join(["%.7g"] * len(columns)).encode()
    leading = iter(np.column_stack(columns))
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write(f"{header}\n".encode(errors="backslashreplace"))
        for vectors in batches:
            text = np.empty(vectors.shape[1] * 32, np.uint8)
            for vector in vectors:
                length = _spell(vector, ord(separator), text)
                file.write(layout % tuple(next(leading)) + text[:length].tobytes() + b"\n")


@kernel
def _spell(values: NDArray[np.float32], separator: int, text: NDArray[np.uint8]) -> int:
    """Each value after a separator, to six decimals."""
    at = 0
    for value in values:
        units = np.int64(min(abs(value), 1e12) * 10.0**_DECIMALS + 0.5)
        text[at], text[at + 1] = separator, ord("-")
        at += 2 if value < 0 and units else 1
        digits, rest = _DECIMALS + 1, units // 10 ** (_DECIMALS + 1)
        while rest:
            digits, rest = digits + 1, rest // 10
        length = digits + 1 if units else 1
        for place in range(length):
            if place == _DECIMALS:
                text[at + length - 1 - place] = ord(".")
            else:
                text[at + length - 1 - place], units = ord("0") + units % 10, units // 10
        at += length
    return at
