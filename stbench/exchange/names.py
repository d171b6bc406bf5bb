"""Names for the files of a folder of features, so that no video's file replaces another's."""

import json
from pathlib import Path

_CLAIMS = ".sources"  # a file for each name, which says whose it is


def claim_name(folder: Path, video: Path, digest: str, suffix: str) -> Path:
    """folder/<stem><suffix>, with -2, -3, ... after a stem that is another video's."""
    source = video.resolve()
    stem = source.name if source.is_dir() else video.stem
    claim = json.dumps({"source": str(source), "digest": digest})
    (folder / _CLAIMS).mkdir(parents=True, exist_ok=True)
    number = 0
    while True:
        number += 1
        name = stem if number == 1 else f"{stem}-{number}"
        record, path = folder / _CLAIMS / name, folder / f"{name}{suffix}"
        if record.exists() or path.exists():
            if _read_claim(record).get("source") == str(source):
                record.write_text(claim)
                return path
            continue
        try:
            with record.open("x") as file:  # of two runs at once, only one succeeds
                file.write(claim)
        except FileExistsError:
            continue
        return path


def claimed_digest(path: Path) -> str | None:
    """The digest of the video that `stbench extract` wrote this file for."""
    return _read_claim(path.parent / _CLAIMS / path.stem).get("digest")


def _read_claim(record: Path) -> dict[str, str]:
    try:
        return json.loads(record.read_bytes())
    except (OSError, ValueError):
        return {}
