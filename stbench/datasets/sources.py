"""Telling from clips' names which of them show one person, scene or recording."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from stbench.video.listing import IMAGE_SUFFIXES, VIDEO_SUFFIXES

# A number after one of these words names a source. The earlier word wins.
_SOURCES = """
    person subject subj sub participant performer actor signer speaker user patient child player
    animal mouse rat fly fish dog group
""".split()
_INITIALS = ("p", "s", "g")  # of those words; but also of part, second and session
# A number after one of these counts views or pieces of a source.
_PIECES = """
    cam camera view angle part pt piece seg segment chunk c rep repetition
""".split()
_TAKES = r"(clip|trial|take|try|run)\d+"  # a source, unless something else in the name is one
# These words name a device or a condition, not a source.
_PLAIN = """
    img image vid video mov movie mvi dsc dscf dscn gopr gh gx pxl dji win clip clips part take
    rec recording copy trim trimmed crop cropped flip flipped mirror mirrored aug final new old
    raw left right front back side top fast slow normal indoor outdoor day night rgb color
    colour depth ir train test val
""".split()
_DATE_AND_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)"
    r"(?:\D{1,4}(\d\d?)[-_.:](\d\d)[-_.:](\d\d)(?!\d))?"
)
_MOST_IN_ONE = 0.8  # of the clips; a larger source leaves too little to train on

_Kind = frozenset[str]


class Sources(NamedTuple):
    """`names` has each clip's source; or, if not `is_told`, what orders it among its neighbours."""

    names: list[str]
    is_told: bool


def _tokens(text: str) -> list[str]:
    """Words and numbers. A date is one number, and so is a time after it."""
    text = _DATE_AND_TIME.sub(lambda match: match.expand(r"\1\2\3 \4\5\6"), text)
    text = re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z][a-z])", " ", text)
    return re.findall(r"\d+|[^\W\d_]+", text.casefold())


def _without_label(tokens: list[str], label: str) -> list[str]:
    words, text = _tokens(label), " ".join(tokens)
    if all(map(str.isdecimal, words)):
        return tokens
    name = " ?".join(words)
    rest, count = re.subn(rf"(?<!\S){name}(?!\S)", " ", text)
    if not count and len("".join(words)) > 2:  # it may be joined to a name, as in annajump
        rest = re.sub(rf"(?<!\S){name}|{name}(?!\S)", " ", text)
    return rest.split()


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


def _marked(names: list[list[str]], word: str) -> list[str] | None:
    """Each clip's `word` with its number, if most have one."""
    found = [
        next(
            (
                word + (b.lstrip("0") or "0")
                for a, b in pairwise(own)
                if a == word and b.isdecimal()
            ),
            "",
        )
        for own in names
    ]
    if sum(map(bool, found)) < 0.8 * len(names):
        return None
    return [source or " ".join(own[:1]) for source, own in zip(found, names, strict=True)]


def _share(column: list[str], pattern: str) -> float:
    matches = re.compile(pattern).fullmatch
    return sum(bool(matches(cell)) for cell in column) / len(column)


def _candidates(names: list[list[str]], kinds: list[_Kind]) -> Iterator[tuple[list[str], bool]]:
    """Ways to give each clip a source, likeliest first; and whether its number may just count."""
    yield from ((column, False) for word in _SOURCES if (column := _marked(names, word)))
    places = range(min(max(map(len, names)), 12))
    telling_nothing = "|".join(["", *_PLAIN, *(rf"{word}\d+" for word in _PIECES)])
    columns = [[_numbered(own, place) for own in names] for place in places]
    columns = [c for c in columns if _share(c, telling_nothing) < 0.5 and len(set(c)) > 1]
    for initial in _INITIALS:
        if marked := _marked(names, initial):
            for column in takewhile(lambda c: _share(c, r"[psg]\d+") < 0.5, columns):
                count = len(set(column))
                is_of_one_class = len(set(zip(column, kinds, strict=True))) == count
                # In anna_p2, there are more people than parts, or each shows one class.
                if count <= len(names) / 2 and (is_of_one_class or count > len(set(marked))):
                    yield column, False
            yield marked, False
    yield from ((column, False) for column in columns if _share(column, r"\D{2,}") > 0.5)
    if any(_share(column, rf"(?!{_TAKES})\D+\d+") > 0.5 for column in columns):
        columns.sort(key=lambda column: _share(column, _TAKES) > 0.5)
    yield from ((column, _share(column, r".*\d") > 0.5) for column in columns)


def infer_sources(paths: Sequence[str], labels: Sequence[Collection[str]]) -> Sources:
    """`paths` are distinct, and `labels` has the classes that each shows."""
    names, half = _names(paths, labels), len(paths) / 2
    # A long video shows many classes; only those in its name tell it from its namesakes.
    kinds = [
        frozenset(label for label in own if len(own) == 1 or label in path)
        for path, own in zip(paths, labels, strict=True)
    ]
    for word in _SOURCES:  # these are sources even if that leaves nothing to test on
        if (marked := _marked(names, word)) and 1 < len(set(marked)) <= half:
            if not any(
                _can_be_left_out(own, labels)
                for other in _SOURCES
                if (own := _marked(names, other))
            ):
                return Sources(marked, True)
            break
    order: list[str] | None = None
    for sources, may_count in _candidates(names, kinds):
        if not _can_be_left_out(sources, labels):
            continue
        sizes = Counter(zip(sources, kinds, strict=True) if may_count and not order else sources)
        is_shared = sum(size for size in sizes.values() if size > 1) >= half
        if is_shared and (order is None or _in_runs(order, sources)):
            return Sources(sources, True)
        if order is None:  # a serial number; a later part of the names may still divide it
            order = sources
    return Sources(order or [" ".join(tokens) for tokens in names], False)


def _can_be_left_out(sources: list[str], labels: Sequence[Collection[str]]) -> bool:
    """Whether most classes, and enough clips, remain to learn from when any one is tested."""
    pairs = {(source, label) for source, own in zip(sources, labels, strict=True) for label in own}
    spread = Counter(label for _, label in pairs)
    testable = sum(count > 1 for count in spread.values())
    largest = max(Counter(sources).values())
    return testable >= max(2, len(spread) / 2) and largest <= _MOST_IN_ONE * len(sources)


def _in_runs(order: list[str], sources: list[str]) -> bool:
    """Whether each source is one unbroken run of the serial numbers."""
    pairs = sorted(set(zip(order, sources, strict=True)), key=lambda pair: (len(pair[0]), pair[0]))
    changes = sum(a[1] != b[1] for a, b in pairwise(pairs))
    return len(pairs) == len(set(order)) and changes < len(set(sources))
