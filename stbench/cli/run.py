"""Run an experiment, print its table, and write its folder under outputs/.

examples:
  stbench run
  stbench run detector=asym dataset=kth
  stbench run -m dataset=weizmann vocabulary=quick detector=harris,asym
  stbench run dataset=folder dataset.root=my/videos method=best
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from unittest.mock import patch

import hydra
from omegaconf import DictConfig

from stbench.cli.config import add_config_dir, quoted, use_config_dirs
from stbench.composition import CONF, config_errors, groups, options
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="a choice or a setting")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument("-c", "--cfg", choices=("job", "hydra", "all"), help="print the config")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in references")
    parser.add_argument("-sc", "--shell-completion", action="store_true", help="see Hydra's docs")
    add_config_dir(parser)
    parser.epilog = "choices:\n" + "".join(f"  {g:<12}{', '.join(options(g))}\n" for g in groups())


def _job(config: DictConfig) -> None:
    from stbench.cli.job import run_job  # `--cfg` and `--help` load none of the stages

    run_job(config)


def _forced(overrides: list[str]) -> list[str]:
    """Put ++ before the settings of swept parts.

    Hydra checks a sweep's keys against each group's default choice, which may lack them. A wrong
    key is still refused, when the part is built.
    """
    chosen = dict(override.partition("=")[::2] for override in overrides)
    swept = {group for group, value in chosen.items() if "," in value and group in groups()}
    if "experiment" in chosen and "dataset" not in chosen:
        swept.add("dataset")
    prefixes = tuple(f"{group}." for group in swept - {"scales", "vocabulary", "parallel"})
    return [f"++{o}" if o.startswith(prefixes) else o for o in overrides]


def main(arguments: Namespace) -> None:
    if len(arguments.config_dir) > 1:
        raise StbenchError("`stbench run` takes one -cd folder")
    use_config_dirs(arguments.config_dir)
    sweeping = arguments.multirun or any(o.startswith("experiment=") for o in arguments.overrides)
    words = [quoted(override, sweeping) for override in _forced(arguments.overrides)]
    words += [f"--config-dir={folder}" for folder in arguments.config_dir]
    words += [f"--cfg={arguments.cfg}"] if arguments.cfg else []
    flags = ("multirun", "resolve", "shell_completion")
    words += [f"--{flag.replace('_', '-')}" for flag in flags if getattr(arguments, flag)]
    # Hydra reads sys.argv, and hands exceptions on only when asked for full errors.
    with (
        patch.object(sys, "argv", ["stbench", *words]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        config_errors(),
    ):
        try:
            hydra.main(str(CONF), "config", version_base="1.3")(_job)()
        except SystemExit as stop:
            if isinstance(stop.args[0], StbenchError):
                raise stop.args[0] from None
            raise
