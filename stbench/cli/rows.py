"""What `predict` and `timeline` share: a model, its videos, and CSV printed row by row."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from stbench.api.models import load_model
from stbench.errors import StbenchError
from stbench.reports.text import csv_text
from stbench.video.listing import videos_in


class Printer:
    def __init__(self, arguments: Namespace) -> None:
        self.model = load_model(arguments.model, arguments.function, arguments.config_dir)
        self.videos, self._failures = videos_in(arguments.videos), 0
        if self.model.trained.trained_on["synthetic"]:
            print("stbench: note: the model was trained on synthetic clips", file=sys.stderr)

    def row(self, *cells: object) -> None:
        with tqdm.external_write_mode():
            print(csv_text([cells]), end="", flush=True)

    def failed(self, error: StbenchError) -> None:
        self._failures += 1
        print(f"stbench: {error}", file=sys.stderr)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A video that fails stops no other."""
        with warnings.catch_warnings(record=True) as notes:
            try:
                yield
            except StbenchError as error:
                self.failed(error)
        for note in notes:
            print(f"stbench: note: {note.message}", file=sys.stderr)

    def finish(self) -> None:
        if self._failures:
            raise StbenchError(f"{self._failures} of the {len(self.videos)} videos failed")


def decimals(value: float | None, places: int = 3) -> str:
    return "" if value is None else f"{value:.{places}f}"
