"""Labelling many videos with a trained method, on the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from stbench.errors import StbenchError
from stbench.execution.keys import make_key, outside_code
from stbench.execution.workers import Parallelism, Task, Workers, one_thread
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.prediction import Encoded, Prediction, classify, encode_video
from stbench.video.reader import Source

_FEW, _SMALL = 8, 2_000_000  # videos, and their bytes, that take less time than starting workers


def label_videos(
    model: TrainedMethod, sources: Sequence[Source], parallelism: Parallelism, abstain: bool
) -> Iterator[Prediction | StbenchError]:
    """Each video's, in order, as it is ready. A failure is given, not raised, so the rest run."""
    light = replace(model, fitted={})  # the workers do not classify
    tasks = [
        Task(f"{source!s:.200}", partial(_attempt, light, source, abstain)) for source in sources
    ]
    if parallelism.n_jobs is None and len(sources) < _FEW and sum(map(_bytes, sources)) < _SMALL:
        parallelism = replace(parallelism, n_jobs=1)
    code = make_key(outside_code(model.method))
    with Workers(replace(parallelism.for_tasks(len(tasks)), progress=False), code) as workers:
        for result in workers.in_order("predict", tasks):
            if not isinstance(result, StbenchError):
                with one_thread():
                    (result,) = classify(model, [result])
            yield result


def _bytes(source: Source) -> int:
    if not isinstance(source, Path):
        return source.nbytes // 10  # as if compressed
    return source.stat().st_size if source.is_file() else _SMALL


def _attempt(model: TrainedMethod, source: Source, abstain: bool) -> Encoded | StbenchError:
    try:
        return encode_video(model, source, abstain)
    except StbenchError as error:
        return error
