"""What a manifest's columns are called, and how their cells are written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stbench.core.text import decimal

# For each role its usual names, best first, without spaces, units or a last "s".
_NAMES = {
    "path": """path filepath videopath clippath mediafilepath file filename videofile videofilename
        mediafile mediafilename video videoname clip clipname recording movie youtubeid videoid
        clipid sequence name""",
    "label": """label clas classname labelname behaviour behavior action activity gesture actionname
        actionclas activityclas actionlabel category event annotation classid labelid actionid
        activityclassid target""",
    "group": """group groupid subject subjectid participant participantid person personid actor
        actorid performer signer user userid patient patientid animal animalid individual session
        sessionid""",
    "split": "split subset set partition datasplit",
    "fold": "fold kfold cvfold foldid",
    "start": "start starting begin beginning onset first from",
    "end": "end ending stop offset last finish to",
    "duration": "duration",
    "time": "time",
    "status": "statu behaviortype behaviourtype",
    "observation": "observationid",
    "total": "totallength totalduration",
}
ROLES = ("path", "label", "group", "split", "fold", "start", "end")
_TIMED = ("start", "end", "duration")
_UNITS = {
    **dict.fromkeys(("time", "timestamp", "s", "sec", "secs", "second", "seconds", "t"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("frame", "frames", "fr", "idx", "index"), 0.0),
}
_FILLERS = {"in", "of", "no", "nr", "num", "number", "hh", "mm", "ss"}
_SIDES = {
    "train": "train|training|trn",
    "val": "val|valid|validation|dev",
    "test": "test|testing|eval",
}
FRAMES = 0.0


def _words(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=time|frame|sec)", " ", name))


@dataclass(frozen=True)
class Columns:
    """The place of each role in a header."""

    header: list[str]
    places: dict[str, int]

    @classmethod
    def find(cls, header: list[str], named: Mapping[str, str]) -> "Columns":
        """`named` has the user's own names for some roles."""
        words = list(map(_words, header))
        whole = ["".join(own).removesuffix("s") for own in words]
        bare = ["".join(w for w in own if w not in _UNITS and w not in _FILLERS) for own in words]
        places: dict[str, int] = {}
        for role in (*named, *(role for role in _NAMES if role not in named)):
            names = bare if role in _TIMED and role not in named else whole
            wanted = _NAMES[role].split()
            if role in named:
                wanted = ["".join(_words(str(named[role]))).removesuffix("s")]
            found = (i for name in wanted for i, own in enumerate(names) if own == name)
            if (place := next((i for i in found if i not in places.values()), None)) is not None:
                places[role] = place
        return cls(header, places)

    def twice(self) -> str | None:
        """A column in use whose name stands twice."""
        names = [name.lower() for name in self.header]
        return next((names[i] for i in self.places.values() if names.count(names[i]) > 1), None)

    def unit(self, role: str) -> float | None:
        """The seconds that 1 stands for in the column; `FRAMES`; or None if it does not say."""
        units = [_UNITS[word] for word in _words(self.header[self.places[role]]) if word in _UNITS]
        return next((unit for unit in units if unit != 1), units[0] if units else None)


def side_of(name: str) -> str | None:
    """train, val or test, for the usual spellings of those."""
    for side, names in _SIDES.items():
        if re.fullmatch(rf"({names})[\W_]*(set|data|videos?|clips|split)?", name.lower()):
            return side
    return None


def read_time(cell: str, unit: float | None, doubtful: str) -> float:
    """Seconds, from a number or from [h:]mm:ss.s; or the number of a frame."""
    if unit == FRAMES:
        if re.fullmatch(r"[1-9]\d{0,2}[.,]000", cell):
            raise ValueError(f"{cell} could be a decimal or have thousands; write only digits")
        if not (match := re.fullmatch(r"(\d+|\d{1,3}([,. \xa0']\d{3})+)([.,]0+)??", cell)):
            raise ValueError(f"{cell!r} is not the number of a frame")
        return int(re.sub(r"\D", "", match[1]))
    if match := re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)", cell):
        return int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
    number = decimal(re.sub(r"\s*(s|sec)$", "", cell) if unit in (None, 1) else cell, doubtful)
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)?", number, re.IGNORECASE):
        raise ValueError(f"{cell!r} is not a time; write seconds, as in 75.5, or 1:15.5")
    return float(number) * (unit or 1)
