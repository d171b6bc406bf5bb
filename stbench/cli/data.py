"""Download a dataset, or check the one on disk."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.config.building import build_dataset, build_parallelism
from stbench.config.composing import compose
from stbench.core.checks import check_choice
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("download", "check"))
    parser.add_argument("name", metavar="NAME", help="a dataset, such as kth")
    parser.add_argument(
        "overrides", metavar="KEY=VALUE", nargs="*", help="such as dataset.root=DIR"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--mirror", metavar="URL", help="a web folder with the official archives")
    source.add_argument(
        "--archive",
        metavar="FILE",
        type=Path,
        action="append",
        help="an archive on disk to unpack instead; repeat it for several",
    )


def main(arguments: Namespace) -> None:
    choice = "dataset=" + {"ucf_sports": "ucf_sports10"}.get(arguments.name, arguments.name)
    if arguments.action == "download":
        _download(arguments, [choice, *arguments.overrides])
    elif arguments.mirror or arguments.archive:
        raise StbenchError("--mirror and --archive belong to `stbench data download`")
    else:
        _check([choice, *arguments.overrides])


def _download(arguments: Namespace, overrides: list[str]) -> None:
    from stbench.datasets.download import RELEASES, download

    name = "ucf_sports" if arguments.name in ("ucf_sports9", "ucf_sports10") else arguments.name
    check_choice("the dataset to download", name, RELEASES)
    root = Path(str(compose(overrides).settings["dataset"]["root"])).expanduser().absolute()
    is_new = download(name, root, arguments.mirror, arguments.archive or ())
    print(f"{name} is {'now' if is_new else 'already'} complete in {root}")


def _check(overrides: list[str]) -> None:
    from stbench.inspection.audit import audit

    settings = compose(overrides).settings
    if "allow_partial" in settings["dataset"]:
        settings["dataset"]["allow_partial"] = True  # to list everything that is missing
    found = audit(dataset := build_dataset(settings), build_parallelism(settings))
    print(f"{dataset.title}: {found.clips:,} clips, {found.frames:,} frames; {dataset.protocol}")
    for note in dataset.notes:
        print(note)
    faults = {
        "missing": found.missing,
        "damaged": found.damaged,
        "duplicates across splits": found.duplicates,
    }
    for kind, lines in {**faults, "short": found.short}.items():
        print(f"{kind}: {len(lines):,}", *lines, sep="\n  ")
    if kinds := [kind for kind, lines in faults.items() if lines]:
        raise StbenchError(f"{dataset.title} did not pass the check: {', '.join(kinds)}")
