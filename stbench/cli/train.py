"""Train a method on a dataset, and save it as one file.

A dataset with one split trains on its training clips; any other trains on all its clips.

example:
  stbench train -o actions.model dataset=folder dataset.root=my/videos method=best
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stbench.cli.arguments import add_config_dir
from stbench.config.building import build_experiment
from stbench.config.composing import compose
from stbench.core.files import check_writable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for `stbench run`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--fold", type=int, help="learn what a run learns for this fold, from 0")
    add_config_dir(parser)


def main(arguments: Namespace) -> None:
    from stbench.experiment.runner import train_method
    from stbench.pipeline.model_file import write_model
    from stbench.pipeline.stored_parts import to_json

    check_writable(arguments.output)
    setup = compose(arguments.overrides, arguments.config_dir)
    if isinstance(sizes := setup.tree(resolve=True)["vocabulary"]["sizes"], list) and sizes:
        setup.config.vocabulary.sizes = [sizes[len(sizes) // 2]]  # a model has one: the middle one
    experiment = build_experiment(setup.settings)
    to_json(experiment.method)  # refuses now what could not be saved later
    write_model(model := train_method(experiment, arguments.fold), arguments.output)
    about = model.trained_on
    marks = "".join(f" ({mark})" for mark in ("synthetic", "partial") if about[mark])
    print(
        f"Trained on {about['clips']} clips of {about['dataset']}{marks}, {len(model.classes)} "
        f"classes, vocabulary size {'+'.join(map(str, about['words']))}."
    )
    if about["decoded_in_part"]:
        print(f"Decoded only in part: {', '.join(about['decoded_in_part'])}")
    print(f"Written to {arguments.output}")
