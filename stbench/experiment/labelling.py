"""Labelling many videos with a trained method, on the workers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from stbench.execution.workers import Parallelism, Task, Workers
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.prediction import Labelled, label
from stbench.video import check_readable


def label_videos(
    model: TrainedMethod,
    paths: Sequence[Path],
    length: int | None,
    step: int | None,
    parallelism: Parallelism,
) -> list[Labelled]:
    for path in paths:
        check_readable(path)
    tasks = [Task(str(path), partial(label, model, path, length, step)) for path in paths]
    with Workers(parallelism.for_tasks(len(tasks))) as workers:
        return workers.run("predict", tasks)
