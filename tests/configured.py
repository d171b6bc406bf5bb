"""Parts as the command line builds them."""

from stbench.config.building import build, build_experiment, build_method
from stbench.config.composing import compose
from stbench.pipeline.features import Extraction


def default_part(group, name):
    return build(compose([f"{group}={name}"]).settings[group])


def method_of(*overrides):
    return build_method(compose(overrides).settings)


def experiment_of(*overrides):
    return build_experiment(compose(overrides).settings)


def extraction_of(grey, colour=None, guidance=None):
    return Extraction(lambda in_colour: colour if in_colour else grey, guidance)
