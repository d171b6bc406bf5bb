"""Time each stage beside its baseline, in one run, and print the ratios as Markdown tables.

It reads real clips from $STBENCH_DATA. Run it on a machine that is doing nothing else.
"""

import argparse
import os
import sys
from importlib import import_module
from itertools import groupby
from pathlib import Path

from stbench.execution.workers import one_thread

# Each is a module of benchmarks/ with a function `rows(data)`; `release`'s also takes a Python.
SECTIONS = (
    "release",
    "whole_run",
    "detectors",
    "sift3d",
    "learning",
    "sgsh",
    "beyond",
    "memory",
    "recordings",
    "commands",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("STBENCH_DATA", "data"))
    parser.add_argument(
        "--release", type=Path, metavar="PYTHON", help="one that has an earlier stbench installed"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if "release" in arguments.sections and not arguments.release:
        parser.error("the section release needs --release")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the baselines are the oracles
    names = arguments.sections or [s for s in SECTIONS if s != "release" or arguments.release]
    for name, section in [(name, import_module(f"benchmarks.{name}")) for name in names]:
        extra = [arguments.release.absolute()] if name == "release" else []
        print(f"## {name}")
        with one_thread():
            for columns, rows in groupby(section.rows(arguments.data.absolute(), *extra), tuple):
                print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
                for row in rows:
                    print(f"| {' | '.join(row.values())} |", flush=True)
        print()


if __name__ == "__main__":
    main()
