from itertools import product

import pytest
from configured import method_of
from omegaconf import OmegaConf

from stbench.config.choices import CONF, options


@pytest.mark.parametrize("experiment", options("experiment"))
def test_every_swept_choice_builds_a_method_of_its_own(experiment):
    swept = dict(OmegaConf.load(CONF / "experiment" / f"{experiment}.yaml").hydra.sweeper.params)
    assert set(swept.pop("dataset", "synthetic").split(",")) <= set(options("dataset"))
    swept = {key: values for key, values in swept.items() if not key.startswith("dataset.")}
    choices = [[f"{key}={value}" for value in values.split(",")] for key, values in swept.items()]
    jobs = list(product(*choices))
    methods = {method_of(f"experiment={experiment}", *job) for job in jobs}
    assert len(methods) == len(jobs)
