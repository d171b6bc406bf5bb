"""Finished runs as pandas tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stbench.errors import StbenchError
from stbench.evaluation.comparison import compare_runs
from stbench.evaluation.run import Run, find_runs
from stbench.reports.tidy import Rows, comparison_rows, run_rows

if TYPE_CHECKING:
    from pandas import DataFrame


def load_results(*folders: str | Path) -> "DataFrame":
    """The runs in the folders or below them, as `stbench tables --format tidy` gives them."""
    return _frame(run_rows(_runs(folders)))


def compare(
    *folders: str | Path, baseline: str | Sequence[str] = (), figure: str = ""
) -> "DataFrame":
    """A row for each setting, with seeds pooled, as `stbench compare --format csv` gives it."""
    words = [str(baseline)] if isinstance(baseline, str | Path) else baseline
    return _frame(comparison_rows(compare_runs(_runs(folders), words, figure)))


def _runs(folders: Sequence[str | Path]) -> list[Run]:
    if not folders or not all(isinstance(folder, str | Path) for folder in folders):
        raise StbenchError("name each folder of runs as an argument of its own")
    return find_runs(list(map(Path, folders)))


def _frame(rows: Rows) -> "DataFrame":
    from pandas import DataFrame  # slow to import

    return DataFrame(rows)
