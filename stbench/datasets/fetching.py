"""Downloading one file, and resuming where a connection dropped."""

import tarfile
import zipfile
from pathlib import Path

import requests
from tqdm import tqdm
from xxhash import xxh3_64_hexdigest

from stbench.errors import StbenchError

_OTHER_WAYS = "give --mirror URL or --archive FILE"
_DROPPED = (requests.exceptions.ChunkedEncodingError, requests.ConnectionError)


def fetch(url: str, path: Path) -> Path:
    """`path` appears only when all has arrived, and is not a web page in the file's place."""
    part = path.with_name(f"{path.name}.{xxh3_64_hexdigest(url.encode())}.part")
    while not path.exists():
        had = _size(part)
        try:
            _receive(url, part)
        except requests.exceptions.SSLError as error:
            raise StbenchError(
                f"cannot download {url}: the server's certificate cannot be verified. Fetch the "
                "file in a browser, and pass it with --archive FILE"
            ) from error
        except requests.RequestException as error:
            if isinstance(error, _DROPPED) and _size(part) > had:
                continue
            raise StbenchError(
                f"cannot download {url}: {error}. Try again, or {_OTHER_WAYS}"
            ) from error
        if not _is_of_its_kind(part, path.suffix):
            part.unlink()
            raise StbenchError(f"what {url} gave is damaged, or a web page; {_OTHER_WAYS}")
        part.replace(path)
    return path


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _receive(url: str, part: Path) -> None:
    stamp, had = part.with_suffix(".stamp"), _size(part)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={had}-"} if had else {})
    if had and _size(stamp):  # so that a file that has changed is sent whole
        headers["If-Range"] = stamp.read_text()
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if had and response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        had *= response.status_code == requests.codes.partial_content
        stamp.write_text(response.headers.get("Last-Modified", ""))
        total = had + int(response.headers.get("Content-Length", 0))
        bar = tqdm(
            desc=url.rpartition("/")[2],
            total=total,
            initial=had,
            unit="B",
            unit_scale=True,
            disable=None,
        )
        with bar, part.open("ab" if had else "wb") as file:
            for chunk in response.iter_content(1 << 14):
                bar.update(file.write(chunk))


def _is_of_its_kind(path: Path, suffix: str) -> bool:
    if suffix != ".txt":
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)
    return not path.read_bytes().lstrip().startswith(b"<")
