"""Download a dataset, or check the one on disk."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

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
    from stbench.api.files import check_dataset, download

    words = arguments.name, *arguments.overrides
    if arguments.action == "download":
        root, is_new = download(*words, mirror=arguments.mirror, archives=arguments.archive or ())
        return print(f"{arguments.name} is {'now' if is_new else 'already'} complete in {root}")
    if arguments.mirror or arguments.archive:
        raise StbenchError("--mirror and --archive belong to `stbench data download`")
    dataset, found = check_dataset(*words)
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
