"""Running experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stbench.config.choices import key_of
from stbench.config.composing import Setup
from stbench.config.effects import check_effects
from stbench.config.jobs import run_job
from stbench.config.python_parts import python_overrides, setup_of
from stbench.errors import StbenchError
from stbench.evaluation.record import Record
from stbench.evaluation.run import Run, find_runs
from stbench.reports.page import html_table
from stbench.reports.run_files import run_table
from stbench.reports.run_tables import summary_table

if TYPE_CHECKING:
    from pandas import DataFrame

Folders = Sequence[str | Path]


@dataclass(frozen=True, repr=False)
class Result:
    """A finished run. Each key of its results.json is an attribute, such as `accuracy`."""

    run: Run
    differences: tuple[str, ...] = ()  # from the run that it repeats

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "run" or name not in self.record:
            raise AttributeError(f"a result has no {name}")
        return dict(self.record)[name]

    @property
    def record(self) -> Record:
        return self.run.record

    @property
    def folder(self) -> Path:
        return self.run.folder

    @property
    def predictions(self) -> "DataFrame":
        from pandas import read_csv

        names = dict.fromkeys(("clip", "path", "group", "label", "predicted"), str)
        return read_csv(self.folder / "predictions.csv", dtype=names, keep_default_na=False)

    def __repr__(self) -> str:
        return run_table(self.run) + "".join(f"\n{line}" for line in self.differences)

    def _repr_html_(self) -> str:
        return html_table([summary_table(self.run)])


def run(
    *overrides: str, config_dirs: Folders = (), output: str | Path | None = None, **settings: Any
) -> Result:
    """As `stbench run`. A keyword is a setting too, and a part may be a function or an object.

    >>> run("dataset=weizmann", detector="asym", vocabulary__sizes=[200]).accuracy
    """
    if "experiment" in (*map(key_of, overrides), *settings):
        raise StbenchError("an experiment has several runs; use stbench.sweep")
    if "hydra.sweep.dir" in map(key_of, overrides):
        raise StbenchError("hydra.sweep.dir needs a sweep. Did you mean hydra.run.dir, or -o?")
    check_effects([setup := setup_of(overrides, config_dirs, settings)])
    return Result(_run(setup, output))


def _run(setup: Setup, output: str | Path | None) -> Run:
    return run_job(setup, Path(output or setup.config.hydra.run.dir))


def repeat(
    folder: str | Path, *overrides: str, config_dirs: Folders = (), output: str | Path | None = None
) -> Result:
    """As `stbench run --from`."""
    from stbench.config.repeating import differences, repeated_setup

    earlier, *others = find_runs([Path(folder)])
    if others:
        raise StbenchError(
            f"{folder} holds {len(others) + 1} runs; name one, such as {earlier.folder}"
        )
    check_effects([setup := repeated_setup(earlier, overrides, config_dirs)], overrides)
    later = _run(setup, output)
    return Result(later, tuple(differences(earlier.record, later.record)))


def each_job(
    *overrides: str, config_dirs: Folders = (), output: str | Path | None = None, **settings: Any
) -> Iterator[Result]:
    """A sweep's results as they come. A job that fails stops no other, and is raised at the end."""
    from stbench.config.sweeps import run_sweep

    words, targets = python_overrides(settings | ({"hydra.sweep.dir": output} if output else {}))
    failures = []
    for result in run_sweep([*words, *overrides], config_dirs, targets):
        if isinstance(result, StbenchError):
            failures.append(str(result))
        else:
            yield Result(result)
    if failures:
        summary = f"{len(failures)} of the sweep's jobs failed, and the others were run"
        raise StbenchError("\n  ".join([summary, *failures]))


def sweep(
    *overrides: str, config_dirs: Folders = (), output: str | Path | None = None, **settings: Any
) -> list[Result]:
    """As `stbench run -m`: every combination of the values listed with commas."""
    return list(each_job(*overrides, config_dirs=config_dirs, output=output, **settings))
