"""Runs sorted into pools, which differ only in their seed, and named by what sets them apart."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any

import numpy as np
from natsort import natsorted

from stbench.errors import StbenchError
from stbench.evaluation.run import Run, agree, grouped, marked
from stbench.evaluation.settings import in_words, number, written
from stbench.evaluation.statistics import Estimate, over_seeds

_OF_THE_DATA = ("dataset.", "protocol")
_OPTIONAL_PARTS = ("guidance", "protocol")  # lacking another part follows from some other choice
_FIRST = ("method", "detector", "descriptor")


@dataclass(frozen=True, eq=False)
class Pool:
    runs: list[Run]
    dataset: str = ""
    # Its parts and departures, but for those that only go with its dataset.
    settings: dict[str, str] = field(default_factory=dict)
    varied: dict[str, Any] = field(default_factory=dict)  # its value of each setting that differs
    implied: Collection[str] = ()  # those of them that its name need not give

    @cached_property
    def _by_seed(self) -> list[list[Run]]:
        return list(grouped(self.runs, lambda run: run.seed).values())

    @property
    def seeds(self) -> list[Run]:
        """One run for each seed."""
        return [same[0] for same in self._by_seed]

    @property
    def disputed(self) -> list[Run]:
        """Runs with the same seed and different results."""
        return next((same for same in self._by_seed if not agree(same)), [])

    @property
    def leaking(self) -> bool:
        return "leaking" in self.runs[0].marks

    def name(self, without: Collection[str] = ()) -> str:
        shown = [key for key in self.varied if key not in self.implied and key not in without]
        words = [in_words(key, self.varied[key]) for key in shown] or [self.runs[0].method]
        return ", ".join(words + ["LEAKING"] * self.leaking)

    def mean(self, of: Callable[[Run], float]) -> float:
        return fmean(map(of, self.seeds))

    @cached_property
    def clips(self) -> dict[str, str]:
        """The clips that any seed tested, with their groups, in the order of their names."""
        return dict(sorted(pair for run in self.seeds for pair in _clips(run).items()))

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return {}

    def estimate(self, figure: str = "") -> Estimate:
        """The mean of a figure, by default the headline, over the seeds."""
        if figure and figure not in (known := self.runs[0].figures):
            raise StbenchError(
                f"the runs on {self.dataset} have no figure {figure}; they have {', '.join(known)}"
            )
        if figure not in self._estimates:
            numbers = {clip: place for place, clip in enumerate(self.clips)}
            self._estimates[figure] = over_seeds(
                [run.estimate(figure) if figure else run.headline for run in self.seeds],
                [np.array([numbers[clip] for clip in _clips(run)]) for run in self.seeds],
                np.unique(list(self.clips.values()), return_inverse=True)[1],
            )
        return self._estimates[figure]

    def sd(self, figure: str = "") -> float | None:
        """The standard deviation over the seeds."""
        values = [seed.value for seed in self.estimate(figure).seeds]
        return stdev(values) if values[1:] else None


def _clips(run: Run) -> dict[str, str]:
    """Each seed draws other synthetic clips, under the same names."""
    draw = f"{run.values.get('dataset.seed', run.seed)}/" if "synthetic" in run.marks else ""
    return {draw + clip: draw + group for clip, group in run.clips.items()}


def _settings(run: Run) -> dict[str, str]:
    return run.parts | run.departures | ({"leaking": "true"} if "leaking" in run.marks else {})


def _differ(values: Iterable[Any]) -> bool:
    return len(set(map(written, values))) > 1


def differing_keys(settings: Sequence[dict[str, Any]]) -> set[str]:
    keys = {key for own in settings for key in own}
    return {key for key in keys if _differ(own.get(key) for own in settings)}


def _splits(runs: Iterable[Run], key: Callable[[Run], Any], value: Callable[[Run], Any]) -> bool:
    """Whether some runs have the same key and different values."""
    return any(_differ(map(value, same)) for same in grouped(runs, lambda r: str(key(r))).values())


def _datasets(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """By title; and by fingerprint too, where no seed or setting explains why that differs."""

    def title(run: Run, distinction: str = "") -> str:
        return marked(run.title, [mark for mark in run.marks if mark != "leaking"], distinction)

    def making(run: Run) -> list[tuple[str, str]]:
        return [p for p in _settings(run).items() if p[0].startswith((*_OF_THE_DATA, "leaking"))]

    def fingerprint(run: Run) -> str:
        return run.record["dataset"]["fingerprint"][:8]

    ambiguous = {
        name
        for name, own in grouped(runs, title).items()
        if _splits(own, lambda run: (run.seed, making(run)), fingerprint)
        or _splits(own, making, lambda run: (run.classes, run.record["dataset"]["n_clips"]))
    }
    return grouped(runs, lambda r: title(r, f"clips {fingerprint(r)}" * (title(r) in ambiguous)))


def find_pools(runs: Sequence[Run]) -> list[Pool]:
    """The pools of each dataset in turn."""
    datasets = _datasets(runs)
    of_the_data = {
        key
        for key in {key for run in runs for key in _settings(run) if key.startswith(_OF_THE_DATA)}
        if not any(_differ(run.values.get(key) for run in own) for own in datasets.values())
    }

    def code(run: Run) -> str:
        return "+".join(own[:6] for _, own in sorted(run.record["outside_code"].items()))

    is_edited = _splits(runs, lambda run: sorted(_settings(run).items()), code)

    def settings(run: Run) -> tuple[tuple[str, str], ...]:
        own = _settings(run) | ({"outside_code": code(run)} if is_edited and code(run) else {})
        return tuple(sorted(pair for pair in own.items() if pair[0] not in of_the_data))

    return _named(
        [
            Pool(same, dataset, dict(pairs))
            for dataset, own in datasets.items()
            for pairs, same in grouped(own, settings).items()
        ]
    )


def _named(pools: list[Pool]) -> list[Pool]:
    """The pools, each with its values of the settings that differ among them."""
    parts = {part for pool in pools for part in pool.runs[0].parts}
    keys = natsorted({key for pool in pools for key in pool.settings} - {"leaking"})
    keys.sort(key=lambda key: (_FIRST.index(key) if key in _FIRST else 3, key not in parts))

    def values(pool: Pool) -> dict[str, Any]:
        run = pool.runs[0]
        known = dict.fromkeys(_OPTIONAL_PARTS) | pool.settings | run.values
        lacking = parts - {*run.parts, *_OPTIONAL_PARTS}
        return {key: known.get(key) for key in keys if key not in lacking}

    def differs(key: str, among: list[Pool]) -> bool:
        return _differ(own[key] for pool in among if key in (own := table[pool]))

    def is_implied(key: str, pool: Pool) -> bool:
        run = pool.runs[0]
        if key not in parts:  # a default is given only as a step of a numeric sweep
            return key not in pool.settings and number(table[pool][key]) is None
        fellows = by_method[run.part("method")]
        was_typed = f" {key}=" in run.record["command"].replace("'", "")
        return key != "method" and not was_typed and not differs(key, fellows)

    table = {pool: values(pool) for pool in pools}
    by_method = grouped(pools, lambda pool: pool.runs[0].part("method"))
    differing = [key for key in keys if differs(key, pools)]
    named = []
    for pool in pools:
        varied = {key: value for key, value in table[pool].items() if key in differing}
        implied = [key for key in varied if is_implied(key, pool)]
        named.append(replace(pool, varied=varied, implied=implied))
    return named
