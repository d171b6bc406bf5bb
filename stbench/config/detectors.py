"""The detectors that `show` and `repeatability` set side by side."""

from collections.abc import Sequence
from pathlib import Path

from stbench.config.building import build_method
from stbench.config.choices import key_of, value_of
from stbench.config.composing import Setup, compose
from stbench.core.parts import Detector
from stbench.reports.detector_tables import MOTION, STRUCTURE


def chosen_detectors(
    overrides: Sequence[str], folders: Sequence[str | Path]
) -> tuple[dict[str, Detector], Setup]:
    """Those of `detector=a,b`; else another method's own; else the five of the 2012 paper.

    The setup is that of one of them.
    """
    shared = [item for item in overrides if key_of(item) != "detector"]
    method = value_of("method", overrides)
    names = [name for name in value_of("detector", overrides).split(",") if name]
    if not names and method not in ("", "bow"):
        choices = {method: shared}
    else:
        choices = {name: [f"detector={name}", *shared] for name in names or STRUCTURE + MOTION}
    setups = {name: compose(own, folders) for name, own in choices.items()}
    detectors = {name: build_method(s.settings).channels[0].detector for name, s in setups.items()}
    return detectors, next(iter(setups.values()))
