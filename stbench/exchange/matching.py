"""Finding each clip's features among another program's files."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from stbench.datasets.clips import Clip
from stbench.errors import StbenchError
from stbench.exchange.names import claimed_digest
from stbench.exchange.reading import Section, find_sections, plain_name


def _tails(path: str) -> list[str]:
    """The ways to name a path, longest first: a/b.avi, a/b, b.avi, b."""
    parts = PureWindowsPath(path).parts  # takes both kinds of slash
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [name for tail in tails for name in (tail, tail.removesuffix(Path(tail).suffix))]


def match_sections(
    source: Path, clips: Sequence[Clip], digests: Mapping[Path, str]
) -> list[Section]:
    """By content where `stbench extract` wrote the file; else by the end of the clip's path."""
    by_key: dict[str, list[Section]] = defaultdict(list)
    stems = {name for clip in clips for name in (clip.path.name, clip.path.stem)}
    for section in find_sections(source, stems | {f"{name}_flipped" for name in stems}):
        name = "/".join(PureWindowsPath(section.name).parts)
        if name == plain_name(section.path) and source.is_dir():  # the folders may tell names apart
            name = (section.path.parent.relative_to(source) / name).as_posix()
        digest = claimed_digest(section.path)
        for key in {digest} if digest else set(_tails(name)):
            by_key[key].append(section)
    paths = {clip.path: _tails(str(clip.path.absolute())) for clip in clips}
    owners = Counter(tail for tails in paths.values() for tail in set(tails))
    matches = []
    for clip in clips:
        names = [name for name in paths[clip.path] if owners[name] == 1]
        keys = [f"{n}_flipped" for n in names] if clip.flipped else [digests[clip.path], *names]
        found = next((by_key[key] for key in keys if key in by_key), [])
        if len({section.digest for section in found}) != 1:
            what = f"the flipped copy of {clip.name}" if clip.flipped else clip.name
            places = " and ".join(str(section.path) for section in found[:2])
            raise StbenchError(
                f"{what} has features twice, in {places}; remove one"
                if found
                else f"{source} has no features for {what}; expected a file or a `# name` line "
                f"called {keys[-1]}"
            )
        matches.append(found[0])
    return matches
