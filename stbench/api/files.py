"""Feature files, and datasets on disk."""

from collections.abc import Sequence
from pathlib import Path

from stbench.config.building import build_dataset, build_method, build_parallelism, build_resampling
from stbench.config.choices import split_overrides, value_of
from stbench.config.composing import compose
from stbench.config.effects import check_effects
from stbench.core.checks import check_choice
from stbench.datasets.clips import Dataset
from stbench.datasets.protocols import checked
from stbench.errors import StbenchError
from stbench.exchange.export import WRITERS, Exported, export_features
from stbench.inspection.audit import Audit, audit


def extract(
    *words: str | Path,
    output: str | Path,
    format: str = "npz",
    config_dirs: Sequence[str | Path] = (),
) -> list[Exported]:
    """As `stbench extract`. `words` are videos and overrides."""
    check_choice("the format", format, WRITERS)
    videos, overrides = split_overrides(list(map(str, words)))
    if not videos:
        raise StbenchError("name at least one video")
    if format == "stip" and not value_of("descriptor", overrides):
        overrides.insert(0, "descriptor=hoghof")
    check_effects([setup := compose(overrides, config_dirs)])
    settings = setup.settings
    how = build_method(settings), build_resampling(settings), build_parallelism(settings)
    return export_features(videos, Path(output), format, *how)


def _choice(name: str) -> str:
    return "dataset=" + {"ucf_sports": "ucf_sports10"}.get(name, name)


def download(
    name: str, *overrides: str, mirror: str | None = None, archives: Sequence[str | Path] = ()
) -> tuple[Path, bool]:
    """As `stbench data download`. Gives the dataset's folder, and whether it is new."""
    from stbench.datasets.download import RELEASES, download

    name = "ucf_sports" if name in ("ucf_sports9", "ucf_sports10") else name
    check_choice("the dataset to download", name, RELEASES)
    settings = compose([_choice(name), *overrides]).settings
    root = Path(str(settings["dataset"]["root"])).expanduser().absolute()
    return root, download(name, root, mirror, list(map(Path, archives)))


def check_dataset(name: str, *overrides: str) -> tuple[Dataset, Audit]:
    """As `stbench data check`."""
    settings = compose([_choice(name), *overrides]).settings
    if "allow_partial" in settings["dataset"]:
        settings["dataset"]["allow_partial"] = True  # to list everything that is missing
    dataset = checked(build_dataset(settings))
    return dataset, audit(dataset, build_parallelism(settings))
