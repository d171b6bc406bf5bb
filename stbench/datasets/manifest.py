"""A table of clips or events, as people, spreadsheets and annotation tools save it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from stbench.core.checks import check_choice
from stbench.core.text import (
    TITLE_LINES,
    WORKBOOKS,
    Table,
    doubtful_marks,
    read_text,
    text_table,
    workbook_tables,
)
from stbench.core.wording import counted, some, suggestion
from stbench.datasets.columns import FRAMES, ROLES, Columns, read_time, side_of
from stbench.errors import StbenchError
from stbench.video.listing import VIDEO_SUFFIXES
from stbench.video.reader import Seconds, Span

MAX_ROWS = 1_000_000
MAX_BYTES = 500_000_000
_UNITS = {None: None, "seconds": 1.0, "frames": FRAMES}
_LISTED = re.compile(
    rf"\"?(.+?(?:{'|'.join(map(re.escape, VIDEO_SUFFIXES))}))\"?[\s,;]+\"?([^,;\t]+?)\"?", re.I
)
_LISTED_FOLDER = re.compile(r"(.+?)(?:\s+\d+)?[\s,;]+([^\s,;]+)")  # with its number of frames


@dataclass(frozen=True)
class Row:
    line: str  # such as "line 3"
    path: str
    label: str
    group: str | None = None
    side: str | None = None  # train, val or test
    fold: str | None = None
    span: Span | None = None
    observation: tuple[str, float] | None = None  # BORIS's name and length of files played in turn


@dataclass
class Manifest:
    path: Path
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_unit_unsure: bool = False  # whole numbers under a plain start and end may count frames

    def error(self, line: str, cause: object) -> StbenchError:
        return StbenchError(f"{self.path}, {line}: {cause}")


def read_manifest(
    path: Path, columns: Mapping[str, str | None], unit: str | None = None, sheet: str | None = None
) -> Manifest:
    """Cells stay text, so `01` and `NA` are labels like any other."""
    check_choice("dataset.unit", unit, _UNITS)
    for role in columns.keys() - ROLES:
        raise StbenchError(f"dataset.columns has no key {role}.{suggestion(role, ROLES)}")
    if os.path.isfile(path) and path.stat().st_size > MAX_BYTES:
        raise StbenchError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it")
    manifest, named = Manifest(path), {role: str(name) for role, name in columns.items() if name}
    tables = [t for t in _tables(path, named) if sheet is None or t.sheet == str(sheet)]
    if not tables:
        wanted = " and ".join(named.get(role, role) for role in ("path", "label"))
        raise StbenchError(
            f"{path} needs {f'a sheet called {sheet} with ' if sheet else ''}a header row with the "
            f"columns {wanted}. Name other columns with dataset.columns.path and "
            "dataset.columns.label"
        )
    for table in tables:
        _Sheet(manifest, table, named, _UNITS[unit], len(tables) > 1).read()
    if len(tables) > 1:
        manifest.notes.append(
            f"Read the sheets {some([t.sheet for t in tables])}; dataset.sheet picks one."
        )
    if not manifest.rows:
        raise StbenchError(f"{path} lists no clips")
    if len({(row.side is None, row.group is None, row.fold is None) for row in manifest.rows}) > 1:
        raise StbenchError(
            f"the sheets of {path} have different columns; pick one with dataset.sheet"
        )
    manifest.notes = list(dict.fromkeys(manifest.notes))
    return manifest


def _tables(path: Path, named: dict[str, str]) -> Iterator[Table]:
    def is_header(cells: list[str]) -> bool:
        return {"path", "label"} <= Columns.find(cells, named).places.keys()

    if path.suffix.lower() in WORKBOOKS:
        yield from workbook_tables(path, is_header)
        return
    text = read_text(path)
    if text.count("\n") > MAX_ROWS + TITLE_LINES + 1:
        raise StbenchError(f"{path} is over the limit of {MAX_ROWS:,} rows; split it")
    if table := text_table(path, text, is_header) or (not named and _plain_list(path, text)):
        yield table


def _plain_list(path: Path, text: str) -> Table | None:
    """Lines of a path and a label, with no header."""
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if (
            not line
            or line.startswith("#")
            or (not rows and line.lower().split() == ["path", "label"])
        ):
            continue
        match = _LISTED.fullmatch(line) or _LISTED_FOLDER.fullmatch(line)
        if not rows and not (
            match and (match.re is _LISTED or os.path.isdir(path.parent / match[1]))
        ):
            return None
        rows.append((number, list(match.groups()) if match else [line]))
    return Table(["path", "label"], iter(rows))


class _Sheet:
    """Adds one table's rows to a manifest."""

    def __init__(
        self,
        manifest: Manifest,
        table: Table,
        named: dict[str, str],
        unit: float | None,
        several: bool,
    ) -> None:
        self._manifest, self._table, self._unit = manifest, table, unit
        self._where = f"sheet {table.sheet}, line" if several else "line"
        self._side = side_of(table.sheet) if several else None
        self._columns = columns = Columns.find(table.header, named)
        self._body = [(line, cells) for line, cells in table.records if self._is_data(cells)]
        if name := columns.twice():
            raise StbenchError(f"{manifest.path} has two columns named {name}; rename one")
        for role in named.keys() - columns.places.keys():
            hint = suggestion(named[role], table.header)
            raise StbenchError(f"{manifest.path} has no column {named[role]}.{hint}")
        # An empty column, as in a template, counts as absent.
        self._places = {
            r: i for r, i in columns.places.items() if r in ("path", "label") or any(self._cells(i))
        }
        statuses = {cell.upper() for cell in self._cells(self._places.get("status", -1))}
        self._is_paired = "time" in self._places and "START" in statuses
        self._has_one_clock = "observation" in self._places or (
            self._is_paired and "total" in self._places
        )
        if (
            (self._is_paired or self._has_one_clock)
            and "group" in self._places
            and "group" not in named
        ):
            self._keep_subjects_that_own_their_videos()
        self._ends = ("time", "time") if self._is_paired else self._find_ends()
        times = (cell for role in self._ends or () for cell in self._cells(self._places[role]))
        self._doubtful = doubtful_marks(" ".join(times), table.delimiter)
        self._note_unused_columns()

    def _is_data(self, cells: list[str]) -> bool:
        """Spreadsheets also hold rows of stray formulas, and headings such as `others:`."""
        known = [cells[i] for i in self._columns.places.values() if i < len(cells) and cells[i]]
        return len(known) > 1 or any(not re.fullmatch(r"#.*|.*:", cell) for cell in known)

    def _cells(self, place: int) -> list[str]:
        return [cells[place] if 0 <= place < len(cells) else "" for _, cells in self._body]

    def _keep_subjects_that_own_their_videos(self) -> None:
        """BORIS's subjects often share a video, which must not be split between folds."""
        paths, subjects = (self._cells(self._places[role]) for role in ("path", "group"))
        owned = len(set(zip(paths, subjects, strict=True))) == len(set(paths))
        if not (owned and all(subjects) and len(set(subjects)) > 1):
            self._places["subject"] = self._places.pop("group")

    def _find_ends(self) -> tuple[str, str] | None:
        end = next((role for role in ("end", "duration") if role in self._places), None)
        if "start" in self._places and end:
            return "start", end
        if "start" in self._places or "end" in self._places:
            lacking = "end" if "start" in self._places else "start"
            raise StbenchError(
                f"{self._manifest.path} has times but no column for the {lacking}; name it with "
                f"dataset.columns.{lacking}"
            )
        return None

    def _note_unused_columns(self) -> None:
        roles = ["path", "label", "group", "split" if "split" in self._places else "fold"]
        roles += [*(self._ends or ()), *["status"] * self._is_paired]
        used = {self._places.get(role) for role in roles}
        names = [
            n
            for i, n in enumerate(self._table.header)
            if n and i not in used and any(self._cells(i))
        ]
        if names:
            self._manifest.notes.append(f"Columns that were not used: {some(names, 20)}.")

    def read(self) -> None:
        begun: dict[tuple[str, ...], tuple[str, dict[str, str]]] = {}
        instants = 0
        for number, cells in self._body:
            line = f"{self._where} {number}"
            values = self._values(line, cells)
            if self._is_paired:
                clock = "observation" if self._has_one_clock else "path"
                event = tuple(values.get(role, "") for role in (clock, "label", "subject", "group"))
                status = values["status"].upper()
                if (status == "START" and event in begun) or (
                    status == "STOP" and event not in begun
                ):
                    raise self._manifest.error(
                        line, f"this {status} of {values['label']} has no partner"
                    )
                if status == "START":
                    begun[event] = line, values
                    continue
                line, first = begun.pop(event) if status == "STOP" else (line, values)
                values, times = first, (first["time"], values["time"])
            else:
                times = (values["start"], values[self._ends[1]]) if self._ends else ("", "")
            span = self._span(line, *times)
            if span and span[0] == span[1]:
                instants += 1
            else:
                self._manifest.rows.append(self._row(line, values, span))
        for line, values in begun.values():
            raise self._manifest.error(line, f"this START of {values['label']} has no partner")
        if instants:
            self._manifest.notes.append(
                f"Left out {counted(instants, 'point event')}, with no length."
            )

    def _values(self, line: str, cells: list[str]) -> dict[str, str]:
        if any(cells[len(self._table.header) :]):
            raise self._manifest.error(
                line, "more cells than the header has; quote cells that hold commas"
            )
        values = {role: cells[i] if i < len(cells) else "" for role, i in self._places.items()}
        for role in filter(values.__contains__, ("path", "label", "group", "split", "fold")):
            if not values[role]:
                raise self._manifest.error(line, f"the {role} is empty; fill it in")
            if "\n" in values[role] or "\0" in values[role]:
                raise self._manifest.error(line, f"the {role} is garbled; check the quotes")
        return values

    def _span(self, line: str, *cells: str) -> Span | None:
        """None for a row with no times, which is a whole video."""
        if not (self._ends and any(cells)):
            return None
        units = [
            self._columns.unit(role) if self._unit is None else self._unit for role in self._ends
        ]
        units = [
            other if own is None else own for own, other in zip(units, units[::-1], strict=True)
        ]
        if units.count(FRAMES) == 1:
            raise self._manifest.error(line, "one time counts frames, and the other seconds")
        try:
            start, end = (
                read_time(c, u, self._doubtful) for c, u in zip(cells, units, strict=True)
            )
        except ValueError as error:
            raise self._manifest.error(line, error) from error
        end += start * (self._ends[1] == "duration")
        if end < start:
            raise self._manifest.error(
                line, f"it ends at {cells[1]}, before its start at {cells[0]}"
            )
        self._manifest.is_unit_unsure |= units[0] is None and all(map(str.isdecimal, cells))
        return (int(start), int(end)) if units[0] == FRAMES else Seconds(start, end)

    def _row(self, line: str, values: dict[str, str], span: Span | None) -> Row:
        side = side_of(values["split"]) if "split" in values else self._side
        if "split" in values and side is None:
            cause = f"the split must be train, val or test, not {values['split']!r}"
            raise self._manifest.error(line, cause)
        label, group, fold = (
            _tidy(values.get(role, "")) or None for role in ("label", "group", "fold")
        )
        row = Row(
            line,
            _unguarded(values["path"]).replace("\\", "/"),
            label or "",
            group,
            side,
            fold,
            span,
        )
        if self._has_one_clock:
            total = values.get("total", "").replace(",", ".")
            length = float(total) if re.fullmatch(r"[\d.]+", total) else 0
            row = replace(row, observation=(values.get("observation", ""), length))
        return row


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running the text as a formula."""
    return cell[1:] if re.match(r"'[=+\-@]", cell) else cell


def _tidy(name: str) -> str:
    """pandas writes the label 1 as 1.0 once its column has had a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(_unguarded(name).split()))
