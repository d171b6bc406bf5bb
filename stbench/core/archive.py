"""Files of named arrays with a JSON header: .npz, written piece by piece and never pickled."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import read_array, write_array, write_array_header_1_0
from numpy.typing import NDArray

from stbench.core.files import atomic_path
from stbench.core.parts import Arrays

_HEADER = "header.json"


class Archive:
    """An open file. Each array is checked against its CRC as it is read."""

    def __init__(self, file: ZipFile) -> None:
        self._file = file

    def add(self, arrays: Arrays, prefix: str = "") -> None:
        for name, array in arrays.items():
            with self._file.open(f"{prefix}{name}.npy", "w", force_zip64=True) as member:
                write_array(member, array, allow_pickle=False)

    def add_rows(self, name: str, shape: tuple[int, int], batches: Iterable[NDArray[Any]]) -> None:
        """A float32 matrix that need not fit in memory."""
        with self._file.open(f"{name}.npy", "w", force_zip64=True) as member:
            write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": shape})
            for batch in batches:
                member.write(batch.astype("<f4", copy=False).tobytes())

    def add_header(self, header: dict[str, Any]) -> None:
        self._file.writestr(_HEADER, json.dumps(header))

    def header(self) -> dict[str, Any]:
        return json.loads(self._file.read(_HEADER))

    def array(self, name: str) -> NDArray[Any]:
        with self._file.open(f"{name}.npy") as member:
            try:
                array = read_array(member, allow_pickle=False)
            except MemoryError:
                np.empty(self._file.getinfo(f"{name}.npy").file_size, np.uint8)  # or is it short?
                raise ValueError(f"{name} declares more values than it holds") from None
            member.read()  # the CRC is checked at the end
        return array

    def arrays(self, prefix: str = "") -> Arrays:
        names = [name[:-4] for name in self._file.namelist() if name.endswith(".npy")]
        return {name[len(prefix) :]: self.array(name) for name in names if name.startswith(prefix)}


@contextmanager
def write_archive(path: Path) -> Iterator[Archive]:
    with atomic_path(path) as draft, ZipFile(draft, "w") as file:
        yield Archive(file)


@contextmanager
def read_archive(path: Path) -> Iterator[Archive]:
    with ZipFile(path) as file:
        yield Archive(file)
