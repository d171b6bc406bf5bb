"""Time each stage beside its baseline, in one run, and print the ratios as a Markdown table.

It reads real clips from $STBENCH_DATA. Run it on a machine that is doing nothing else.
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER, multiply_add_rate
from stbench.execution.workers import one_thread

# Each is a module of benchmarks/ with a function `rows(data)`.
SECTIONS = ("detectors", "sift3d", "learning", "whole_run", "sgsh", "beyond", "scaling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("STBENCH_DATA", "data"))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the baselines are the oracles
    sections = [import_module(f"benchmarks.{name}") for name in arguments.sections or SECTIONS]
    print(f"Peak: {multiply_add_rate() / 1e9:.0f} billion float32 multiply-adds a second a core.\n")
    with one_thread():
        for section in sections:
            print(HEADER)
            for row in section.rows(arguments.data):
                print(row, flush=True)
            print()


if __name__ == "__main__":
    main()
