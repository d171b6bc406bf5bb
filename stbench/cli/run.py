"""Run an experiment, print its table, and write its folder under outputs/.

examples:
  stbench run
  stbench run detector=asym dataset=kth
  stbench run -m dataset=weizmann vocabulary=quick detector=harris,asym
  stbench run dataset=folder dataset.root=my/videos method=best
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir
from stbench.config.choices import groups, options, value_of
from stbench.errors import StbenchError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="a choice or a setting")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="where the results go")
    parser.add_argument(
        "--from", dest="earlier", type=Path, metavar="DIR", help="repeat the run in this folder"
    )
    parser.add_argument("-c", "--cfg", choices=("job", "hydra", "all"), help="print the config")
    parser.add_argument("--resolve", action="store_true", help="with --cfg, fill in references")
    parser.add_argument("-sc", "--shell-completion", action="store_true", help="see Hydra's docs")
    add_config_dir(parser)
    parser.epilog = "choices:\n" + "".join(f"  {g:<12}{', '.join(options(g))}\n" for g in groups())


def main(arguments: Namespace) -> None:
    from stbench.config.composing import compose
    from stbench.config.listing import complete, config_text

    if arguments.shell_completion:
        return complete(arguments.overrides)
    given = arguments.overrides, arguments.config_dir
    if arguments.cfg:
        return print(config_text(compose(*given), arguments.cfg, arguments.resolve), end="")

    from stbench.api import runs

    words, where = arguments.overrides, {"config_dirs": given[1], "output": arguments.output}
    is_sweep = arguments.multirun or value_of("experiment", words)
    if arguments.earlier and is_sweep:
        raise StbenchError("--from repeats one run, so it takes neither -m nor experiment=")
    if is_sweep:
        results = runs.each_job(*words, **where)
    elif arguments.earlier:
        results = iter([runs.repeat(arguments.earlier, *words, **where)])
    else:
        results = iter([runs.run(*words, **where)])
    for result in results:
        print(f"{result}\nWritten to {result.folder}\n", flush=True)
