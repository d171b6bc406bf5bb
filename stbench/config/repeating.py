"""The setup of a finished run, from its folder."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stbench.config.choices import CONF, groups, key_of, override_of, quoted
from stbench.config.composing import Setup, load
from stbench.config.jobs import CONFIG_COPIES
from stbench.config.provenance import OF_THE_COMPUTER, settings
from stbench.core.wording import some
from stbench.errors import StbenchError
from stbench.evaluation.record import Record
from stbench.evaluation.run import Run
from stbench.evaluation.settings import leaves
from stbench.pipeline.stored_parts import scikit_learn_class

_PATHS = ("dataset.root", "dataset.manifest", "features")


def repeated_setup(run: Run, overrides: Sequence[str], folders: Sequence[str | Path]) -> Setup:
    """The run's own command, with any default that has changed since put back."""
    record, copies = run.record, run.folder / CONFIG_COPIES
    typed = [word for word in shlex.split(record["command"])[2:] if word != "-m"]
    words = typed[: typed.index("-cd")] if "-cd" in typed else typed
    words = [word for word in words if not key_of(word).startswith(OF_THE_COMPUTER)]
    places = [copies, *folders] if copies.is_dir() else list(folders)
    recorded = settings(record["config"]) | _paths(record)
    for _ in recorded:  # one at a time, since other settings may refer to it
        now = dict(leaves(load(words, places).settings))
        changed = (
            k for k, value in recorded.items() if now.get(k, value) != value and "_target_" not in k
        )
        if (key := next(changed, None)) is None:
            break
        words = [*(w for w in words if key_of(w) != key), override_of(key, recorded[key])]
    given = list(map(key_of, overrides))
    anew = tuple(f"{key}." for key in given if key in groups())
    words = [
        word for word in words if key_of(word) not in given and not key_of(word).startswith(anew)
    ]
    setup = load([*words, *map(quoted, overrides)], places)
    if not folders and (outside := _outside_targets(setup.settings)):
        raise StbenchError(
            f"that run used code that is not stbench's: {some(outside)}. A result runs no code by "
            "itself, so if you trust that code, name its folder with -cd"
        )
    return setup


def _paths(record: Record) -> dict[str, str]:
    values = dict(leaves(record["config"]))
    return {k: os.path.join(record["working_folder"], values[k]) for k in _PATHS if values.get(k)}


def _outside_targets(tree: dict[str, Any]) -> list[str]:
    packaged = {word for path in CONF.rglob("*.yaml") for word in path.read_text("utf-8").split()}
    # With `memory`, a pipeline would unpickle files from a folder of the result's choice.
    named = {str(value) for key, value in _items(tree) if key in ("_target_", "memory") and value}
    own = {name for name in named & packaged if name.startswith("stbench.")}
    return sorted(name for name in named - own if not scikit_learn_class(name))


def _items(node: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(node, list | dict):
        for item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from (item, *_items(item[1]))


def differences(earlier: Record, later: Record) -> list[str]:
    """What sets a repeat apart from the run that it repeats, a sentence each."""
    found = []
    if earlier["dataset"]["fingerprint"] != later["dataset"]["fingerprint"]:
        found.append("The data differ: the clips, their labels or their folds have changed.")
    before, after = ({**own["versions"], **own["outside_code"]} for own in (earlier, later))
    if names := [name for name in before if before[name] != after.get(name)]:
        shown = ["stbench's source" if name == "code" else name for name in names]
        found.append(f"The code differs: {some(shown, 10)}.")
    old, new = (settings(own["config"]) for own in (earlier, later))
    if keys := [key for key in new | old if old.get(key) != new.get(key) and key != "features"]:
        found.append(f"Settings differ: {some(keys)}.")
    answers = [[size["predicted"] for size in own["sizes"]] for own in (earlier, later)]
    same = answers[0] == answers[1] and all(
        earlier.get(key) == later.get(key) for key in ("tested", "timelines")
    )
    return [
        *(found or ["The data, the code and the settings are the same."]),
        f"The predictions {'are the same' if same else 'differ'}.",
    ]
