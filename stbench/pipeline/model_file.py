"""A trained method as one file of arrays and JSON. Loading unpickles nothing."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from stbench.classifiers.libsvm import check_svm
from stbench.classifiers.ridge import Ridge
from stbench.core.archive import Archive, read_archive, write_archive
from stbench.core.parts import NEVER, Arrays
from stbench.core.wording import name_of
from stbench.errors import StbenchError
from stbench.pipeline.method import Method
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.stored_parts import from_json, to_json
from stbench.pipeline.timing import Timing
from stbench.video.resampling import Format, Formats

FORMAT_VERSION = 2
_TIMING_1 = {"step": 0.2, "window": 2.0, "context": False}  # version 1 kept no lengths of clips


def write_model(model: TrainedMethod, path: Path) -> None:
    with write_archive(path) as archive:
        archive.add_header(
            {
                "format_version": FORMAT_VERSION,
                "method": to_json(model.method),
                "resampling": to_json(model.resampling),
                "formats": model.formats,
                "classes": model.classes,
                "sharpness": model.sharpness,
                "trained_on": model.trained_on,
                "timing": asdict(model.timing),
                "changes": to_json(model.changes),
            }
        )
        archive.add(model.fitted, "classifier/")
        for number, vocabulary in enumerate(model.vocabularies):
            archive.add(vocabulary, f"codebook/{number}/")


def read_model(path: Path, functions: Iterable[str | Callable[..., Any]] = ()) -> TrainedMethod:
    """`functions` has the outside code that the caller trusts, or its names as module.name."""
    try:
        trusted = [resolve_name(own) if isinstance(own, str) else own for own in functions]
        allowed = {name_of(code): code for code in trusted}
    except (ImportError, AttributeError, ValueError) as error:
        raise StbenchError(f"cannot import --function: {error}") from error
    try:
        with read_archive(path) as archive:
            header = archive.header()
            if (version := header["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise StbenchError(f"it has format version {version!r}. Upgrade stbench")
            if version == 1:
                header |= dict.fromkeys(("formats", "sharpness", "changes")) | {"timing": _TIMING_1}
            method = from_json(header["method"], allowed)
            model = TrainedMethod(
                method,
                from_json(header["resampling"], {}),
                header["formats"] and Formats(*(Format(*own) for own in header["formats"])),
                tuple(header["classes"]),
                [archive.arrays(f"codebook/{number}/") for number in range(len(method.channels))],
                archive.arrays("classifier/") if version > 1 else _classifier_1(archive, method),
                header["sharpness"],
                {"notes": []} | header["trained_on"],
                Timing(**header["timing"]),
                None if header["changes"] is None else np.array(header["changes"], float),
            )
        model.check()
        return model
    except (StbenchError, FileNotFoundError, PermissionError) as error:
        reason = getattr(error, "strerror", error)
        raise StbenchError(f"cannot load the model {path}: {reason}") from error
    except Exception as error:  # damaged bytes fail in a dozen ways inside zipfile and numpy
        raise StbenchError(f"{path} is damaged, or not a stbench model ({error!r})") from error


def _classifier_1(archive: Archive, method: Method) -> Arrays:
    """Version 1 kept every classifier as weights on the signatures of some training clips."""
    old = archive.arrays("machine/")
    support = [archive.array(f"support/{number}") for number in range(len(method.channels))]
    if isinstance(method.classifier, Ridge):
        check_svm(old, len(old["known"]), pairwise=False)
    else:
        return old | {f"channel{number}": own for number, own in enumerate(support)}
    spread = np.eye(len(old["known"]))[old["known"]]
    intercepts = np.where(old["known"], old["intercepts"] @ spread, NEVER)
    return {"weights": np.hstack(support).T @ old["weights"] @ spread, "intercepts": intercepts}
