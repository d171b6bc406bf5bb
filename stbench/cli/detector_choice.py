"""The detectors that `show` and `repeatability` set side by side."""

from collections.abc import Sequence

from stbench.cli.config import build_method, compose
from stbench.core.stages import Detector
from stbench.reports.detector_tables import MOTION, STRUCTURE


def _value(key: str, overrides: Sequence[str]) -> str:
    values = [item.partition("=")[2] for item in overrides if item.startswith(f"{key}=")]
    return values[-1] if values else ""


def chosen_detectors(overrides: Sequence[str], config_dirs: Sequence[str]) -> dict[str, Detector]:
    """Those of `detector=a,b`; else another method's own; else the five of the 2012 paper."""
    shared = [item for item in overrides if not item.startswith("detector=")]
    method = _value("method", overrides)
    names = [name for name in _value("detector", overrides).split(",") if name]
    if not names and method not in ("", "bow"):
        choices = {method: shared}
    else:
        choices = {name: [f"detector={name}", *shared] for name in names or STRUCTURE + MOTION}
    return {
        name: build_method(compose(own, config_dirs)).channels[0].detector
        for name, own in choices.items()
    }


def shared_overrides(overrides: Sequence[str]) -> list[str]:
    """The overrides that concern no detector."""
    return [item for item in overrides if not item.lstrip("+~").startswith("detector")]
