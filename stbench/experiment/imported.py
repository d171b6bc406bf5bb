"""The stage that takes another program's features in place of a detector and descriptor."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np

from stbench.datasets.clips import Clip
from stbench.errors import StbenchError
from stbench.exchange.names import claimed_digest
from stbench.exchange.reading import Section, find_sections
from stbench.experiment.cache import Cache, Entry
from stbench.experiment.extraction import Extracted, FeatureWriter
from stbench.experiment.features import relative_positions
from stbench.experiment.keys import code_version, content_digest, make_key
from stbench.experiment.workers import Task, Workers
from stbench.video import open_video


def import_features(
    clips: Sequence[Clip], identities: Sequence[str], source: Path, cache: Cache, workers: Workers
) -> list[Extracted]:
    code = code_version("exchange", "video", "experiment/imported", "experiment/extraction")
    entries, tasks = [], {}
    for clip, identity, section in zip(clips, identities, _matched(clips, source), strict=True):
        entry = cache.entry("features", make_key(code, identity, section.digest, section.columns))
        entries.append(entry)
        if not cache.has(entry):
            tasks[entry] = Task(str(section.path), partial(_import, clip, section, entry))
    workers.run("import", list(tasks.values()))
    sizes = {entry.header()["size"]: clip.name for entry, clip in zip(entries, clips, strict=True)}
    if len(sizes.keys() - {None}) > 1:
        found = " and ".join(f"{size} for {name}" for size, name in sizes.items() if size)
        raise StbenchError(f"the descriptors in {source} differ in length: {found}")
    return [Extracted.read([entry]) for entry in entries]


def _tails(path: str) -> list[str]:
    """The ways to name a path, longest first: a/b.avi, a/b, b.avi, b."""
    parts = PureWindowsPath(path).parts  # takes both kinds of slash
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [name for tail in tails for name in (tail, tail.removesuffix(Path(tail).suffix))]


def _matched(clips: Sequence[Clip], source: Path) -> list[Section]:
    """By content where `stbench extract` wrote the file; else by the end of the clip's path."""
    by_key: dict[str, list[Section]] = defaultdict(list)
    for section in find_sections(source):
        name = "/".join(PureWindowsPath(section.name).parts)
        if name == section.path.stem and source.is_dir():  # the folders may tell names apart
            name = (section.path.parent.relative_to(source) / name).as_posix()
        digest = claimed_digest(section.path)
        for key in {digest} if digest else set(_tails(name)):
            by_key[key].append(section)
    paths = {clip.path: _tails(str(clip.path.absolute())) for clip in clips}
    owners = Counter(tail for tails in paths.values() for tail in set(tails))
    digests = {path: content_digest(path) for path in paths}  # frame ranges share a file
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


def _import(clip: Clip, section: Section, out: Entry) -> None:
    points, vectors = section.read()
    video = open_video(clip.path, frames=clip.frames)
    if clip.frames:
        inside = (points["t"] >= clip.frames[0]) & (points["t"] < clip.frames[1])
        points, vectors = points[inside], vectors[inside]
        points["t"] -= clip.frames[0]
    positions = relative_positions(points, video.shape).clip(0, np.nextafter(np.float32(1), 0))
    with out.writing() as archive:
        writer = FeatureWriter(archive)
        if len(vectors):
            writer.add((positions, vectors))
        writer.finish(video, None, {})
