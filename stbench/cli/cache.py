"""Show the cache's size by stage, or remove what stbench wrote to it.

examples:
  stbench cache info
  stbench cache clear cache_dir=/scratch/stbench
"""

from argparse import ArgumentParser, Namespace

from stbench.config.building import cache_dir
from stbench.config.composing import compose
from stbench.execution.cache import STAGES, Cache


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("info", "clear"))
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as cache_dir=DIR")


def main(arguments: Namespace) -> None:
    cache = Cache(cache_dir(compose(arguments.overrides).settings))
    sizes = {stage: [file.stat().st_size for file in cache.files(stage)] for stage in STAGES}
    sizes["total"] = [size for stage in STAGES for size in sizes[stage]]
    if arguments.action == "clear":
        for stage in STAGES:
            cache.clear(stage)
        print(f"Freed {sum(sizes['total']) / 1e6:,.1f} MB in {cache.root}")
        return
    print(cache.root)
    for stage, own in sizes.items():
        print(f"  {stage:<13}{len(own):>9,} files {sum(own) / 1e6:>11,.1f} MB")
