"""Telling from clips' names which of them show one person, scene or recording."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from stbench.video.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES

# A number after one of these words names a source. The earlier word wins.
_SOURCES = """
    person subject subj sub participant performer actor signer speaker user patient child player
    animal mouse rat fly fish dog p s group g
""".split()
# A number after one of these counts views or pieces of a source.
_PIECES = """
    cam camera view angle part pt piece seg segment chunk c rep repetition
""".split()
# These words name a device or a condition, not a source.
_PLAIN = """
    img image vid video mov movie mvi dsc dscf dscn gopr gh gx pxl dji win clip clips part take
    rec recording copy trim trimmed crop cropped flip flipped mirror mirrored aug final new old
    raw left right front back side top fast slow normal indoor outdoor day night rgb color
    colour depth ir train test val
""".split()
_MOST_IN_ONE = 0.8  # of the clips; a larger source leaves too little to train on


class Sources(NamedTuple):
    """`names` has each clip's source; or, if not `is_told`, what orders it among its neighbours."""

    names: list[str]
    is_told: bool


def _tokens(text: str) -> list[str]:
    """Words and numbers."""
    return re.findall(
        r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).casefold()
    )


def _without_label(tokens: list[str], label: str) -> list[str]:
    words = _tokens(label)
    if all(map(str.isdecimal, words)):
        return tokens
    return re.sub(rf"(?<!\S){' ?'.join(words)}(?!\S)", " ", " ".join(tokens)).split()


def _names(paths: Sequence[str], labels: Sequence[Collection[str]]) -> list[list[str]]:
    """The tokens of each path, less its label and the folders that tell nothing more."""
    parts = [PurePosixPath(path).parts for path in paths]
    folders = defaultdict(set)
    for own, classes in zip(parts, labels, strict=True):
        for depth in range(len(own) - 1):
            folders[frozenset(classes), depth].add(own[depth])
    plain = {depth for _, depth in folders} - {
        d for (_, d), names in folders.items() if len(names) > 1
    }
    names = []
    for own, classes in zip(parts, labels, strict=True):
        file = PurePosixPath(own[-1])
        stem = file.stem if file.suffix.lower() in (*VIDEO_SUFFIXES, *IMAGE_SUFFIXES) else file.name
        tokens = _tokens(" ".join([*(n for d, n in enumerate(own[:-1]) if d not in plain), stem]))
        for label in classes:
            tokens = _without_label(tokens, label)
        names.append(tokens)
    return names


def _numbered(tokens: list[str], place: int) -> str:
    """The token, with the word before it if it is a number: 7 and 007 are one."""
    token = tokens[place] if place < len(tokens) else ""
    if not token.isdecimal():
        return token
    word = tokens[place - 1] if place and not tokens[place - 1].isdecimal() else ""
    return f"{word}{token.lstrip('0') or 0}"


def _candidates(names: list[list[str]]) -> Iterator[tuple[list[str], bool]]:
    """Ways to give each clip a source, likeliest first; and whether its number may just count."""
    for word in _SOURCES:
        found = [
            next(
                (
                    _numbered(own, i)
                    for i in range(1, len(own))
                    if own[i - 1] == word and own[i].isdecimal()
                ),
                "",
            )
            for own in names
        ]
        if sum(map(bool, found)) >= 0.8 * len(names):
            yield (
                [source or " ".join(own[:1]) for source, own in zip(found, names, strict=True)],
                False,
            )
    columns = [
        [_numbered(own, place) for own in names] for place in range(min(max(map(len, names)), 12))
    ]

    def share(column: list[str], test: str) -> float:
        return sum(bool(re.fullmatch(test, cell)) for cell in column) / len(column)

    telling_nothing = "|".join(["", *_PLAIN, *(rf"{word}\d+" for word in _PIECES)])
    columns = [column for column in columns if share(column, telling_nothing) < 0.5]
    yield from ((column, False) for column in columns if share(column, r"\D{2,}") > 0.5)
    yield from ((column, share(column, r".*\d") > 0.5) for column in columns)


def infer_sources(paths: Sequence[str], labels: Sequence[Collection[str]]) -> Sources:
    """`paths` are distinct, and `labels` has the classes that each shows."""
    names = _names(paths, labels)
    classes, own_names = set[str]().union(*labels), [" ".join(tokens) for tokens in names]
    order: list[str] | None = None
    for sources, may_count in _candidates(names):
        sizes, pairs = (
            Counter(sources),
            Counter((s, c) for s, own in zip(sources, labels, strict=True) for c in own),
        )
        spread = Counter(label for _, label in pairs)
        testable = sum(count > 1 for count in spread.values())
        if max(sizes.values()) > _MOST_IN_ONE * len(paths) or testable < max(2, len(classes) / 2):
            continue
        shared = sum(size for size in sizes.values() if size > 1) >= len(paths) / 2
        repeats = sum(count for count in pairs.values() if count > 1) >= len(paths) / 2
        if (repeats if may_count else shared) and (order is None or _in_runs(order, sources)):
            return Sources(sources, True)
        if order is None:  # a serial number; a later part of the names may still divide it
            order = sources
    return Sources(order or own_names, False)


def _in_runs(order: list[str], sources: list[str]) -> bool:
    """Whether each source is one unbroken run of the serial numbers."""
    pairs = sorted(set(zip(order, sources, strict=True)), key=lambda pair: (len(pair[0]), pair[0]))
    changes = sum(a[1] != b[1] for a, b in pairwise(pairs))
    return len(pairs) == len(set(order)) and changes < len(set(sources))
