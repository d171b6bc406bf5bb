from itertools import product

import pytest
from configured import method_of
from omegaconf import OmegaConf

from stbench.config.choices import CONF, options


@pytest.mark.parametrize("experiment", options("experiment"))
def test_every_swept_choice_builds_a_method_of_its_own(experiment):
    swept = dict(OmegaConf.load(CONF / "experiment" / f"{experiment}.yaml").hydra.sweeper.params)
    assert set(swept.pop("dataset", "synthetic").split(",")) <= set(options("dataset"))
    swept = {k: v for k, v in swept.items() if not k.startswith(("dataset.", "protocol"))}
    choices = [[f"{key}={value}" for value in values.split(",")] for key, values in swept.items()]
    jobs = [job for job in product(*choices) if not {"method=pretrained", "method=fused"} & {*job}]
    methods = {method_of(f"experiment={experiment}", *job) for job in jobs}
    assert len(methods) == len(jobs)


def test_wang_2009_has_twelve_scales_for_harris_and_one_for_cuboids():
    names = ("harris", "cuboids", "hessian")
    found = (method_of("experiment=wang2009", f"detector={n}").channels[0].detector for n in names)
    assert [len(detector.sigmas) * len(detector.taus) for detector in found] == [12, 1, 9]
