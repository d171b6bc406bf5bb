"""From settings to the objects that the runner takes."""

from dataclasses import replace
from functools import partial
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stbench.config.composing import Setup, Target
from stbench.core.checks import check_flag, check_integer, check_number
from stbench.core.parts import Thinnable
from stbench.core.wording import suggestion
from stbench.datasets.clips import Dataset
from stbench.errors import StbenchError
from stbench.exchange.matching import match_sections
from stbench.execution.cache import Cache
from stbench.execution.workers import Parallelism
from stbench.experiment.stages import Experiment
from stbench.pipeline.method import Channel, Method
from stbench.video.resampling import MAX_SIDE, Format, Resampling

Settings = dict[str, Any]

_RESAMPLING_KEYS = ("scale", "height", "side", "fps")
_FOR_OTHER_PARTS = ("max_side", "max_fps", "balanced", "snippet")  # also kept under `dataset`


def build(node: Any) -> Any:
    """Call each `_target_` in the node with the values beside it, as Hydra's instantiate does."""
    if isinstance(node, list):
        return list(map(build, node))
    if not isinstance(node, dict):
        return node
    values = {
        key: build(value) for key, value in node.items() if key not in ("_target_", "_partial_")
    }
    if "_target_" not in node:
        return values
    name, known = node["_target_"], list[str]()
    try:
        target = name.call if isinstance(name, Target) else resolve_name(name)
        if node.get("_partial_") and not values:
            return target
        known += (taken := signature(target)).parameters
        (taken.bind_partial if node.get("_partial_") else taken.bind)(**values)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        hints = (suggestion(key, known) for key in values if key not in known)
        raise StbenchError(f"cannot use {name}: {error}.{next(hints, '')}") from error
    return partial(target, **values) if node.get("_partial_") else target(**values)


def cache_dir(settings: Settings) -> Path:
    if not isinstance(folder := settings["cache_dir"], str) or not folder:
        raise StbenchError(f"cache_dir must be a folder, not {folder!r}")
    return Path(folder).absolute()


def build_dataset(settings: Settings) -> Dataset:
    own = settings["dataset"].keys() - {*_RESAMPLING_KEYS, *_FOR_OTHER_PARTS}
    return build({key: settings["dataset"][key] for key in own})


def build_resampling(settings: Settings) -> Resampling:
    given = {key: settings["dataset"].get(key) for key in _RESAMPLING_KEYS}
    return Resampling(**{key: value for key, value in given.items() if value is not None})


def _largest(dataset: Settings) -> Format | None:
    if dataset.get("scale") is not None or "max_side" not in dataset:
        return None
    check_integer("dataset.max_side", dataset["max_side"], 16, MAX_SIDE)
    check_number("dataset.max_fps", dataset["max_fps"], 0.1, 1000)
    return Format(dataset["max_side"], dataset["max_fps"])


def build_method(settings: Settings) -> Method:
    listed = settings["method"]["channels"]
    if not isinstance(listed, dict) or not all(isinstance(c, dict | None) for c in listed.values()):
        raise StbenchError("each of method.channels must have a detector, descriptor and encoder")
    channels = tuple(_channel(name, node, settings) for name, node in listed.items() if node)
    guidance, classifier = build(settings.get("guidance") or None), build(settings["classifier"])
    return Method(guidance, channels, classifier, settings["method"].get("joined", "equally"))


def _channel(name: str, node: Settings, settings: Settings) -> Channel:
    channel = build({"_target_": "stbench.pipeline.method.Channel", "name": name, **node})
    if (density := settings["density"]) is None or node["detector"] != settings["detector"]:
        return channel
    check_number("density", density, 0.001, 100_000)
    if not isinstance(channel.detector, Thinnable):
        raise StbenchError("this detector has a fixed number of points; leave density out")
    return replace(channel, detector=channel.detector.at_density(density))


def with_one_size(setup: Setup) -> Setup:
    """A model has one vocabulary size: the middle one."""
    if isinstance(sizes := setup.tree(resolve=True)["vocabulary"]["sizes"], list) and sizes:
        setup.config.vocabulary.sizes = [sizes[len(sizes) // 2]]
    return replace(setup)


def build_parallelism(settings: Settings) -> Parallelism:
    parallel = settings["parallel"]
    return Parallelism(
        settings["n_jobs"], parallel["backend"], parallel["address"], settings["progress"]
    )


def build_experiment(settings: Settings) -> Experiment:
    check_integer("seed", settings["seed"], 0)
    check_integer("vocabulary.blocks", settings["vocabulary"]["blocks"])
    check_flag("report.frames", settings["report"]["frames"])
    features = settings["features"]
    return Experiment(
        method=build_method(settings),
        resampling=build_resampling(settings),
        parallelism=build_parallelism(settings),
        cache=Cache(cache_dir(settings), settings["cache_limit"]),
        timing=build({"_target_": "stbench.pipeline.timing.Timing", **settings["timeline"]}),
        blocks=settings["vocabulary"]["blocks"],
        seed=settings["seed"],
        imported=partial(match_sections, Path(features).absolute()) if features else None,
        largest=_largest(settings["dataset"]),
        protocol=build(settings["protocol"]),
        dataset=build_dataset(settings),  # last: generating the synthetic clips takes time
    )
