"""Users' text, written so that it stays text in a spreadsheet, in Markdown and in LaTeX."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import SimpleNamespace

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# An underscore inside a word marks nothing up, nor does a bracket that no link's address follows.
_MARKDOWN = re.compile(r"[\\`*<>|&~$]|\](?=[(:])|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{character: "\\" + character for character in "#$%&{}"},
    # Braces stop ligatures, and stop a row's first character being read as an option of \\.
    **{character: "{" + character + "}" for character in "[]*<>"},
    **{character: character + "{}" for character in "-,"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
}
_LATIN_THAT_PDFLATEX_LACKS = "ĦħĸĿŀŉŦŧſ"


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe in front."""
    inert = lru_cache(maxsize=1 << 16, typed=True)(_inert)
    lines: list[str] = []
    # The writer quotes a carriage return in a cell only if its own lines end in one.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(inert, row) for row in rows)
    return "".join(line[:-2] + "\n" for line in lines)


def printable(text: str) -> str:
    """The text on one line, with control characters and undecodable bytes spelt out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def latex_text(text: str) -> str:
    """Characters beyond the Latin alphabets, which pdflatex refuses, become code points."""
    written = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"(?<=\w)\\textquotesingle\{\}(?=\w)", "'", written).replace(",{} ", ", ")


def _latex_character(character: str) -> str:
    is_latin = ord(character) < 0x180 and character not in _LATIN_THAT_PDFLATEX_LACKS
    if is_latin or character in "–—‘’“”…€":
        return _LATEX.get(character, character)
    return f"(U+{ord(character):04X})"


def renamed(names: Mapping[str, str], text: str) -> str:
    """With a new name for the whole text, or for its pieces between commas, colons and the like."""
    pieces = re.split(r"(, |: | \(| on | minus |\.$)", text)
    return names.get(text) or "".join(names.get(piece, piece) for piece in pieces)


def slug(text: str) -> str:
    """The text's words in any script, as a file's name."""
    words = "_".join(re.findall(r"[^\W_]+(?:\.\d+)?", text.lower()))
    return words.encode()[:150].decode(errors="ignore")


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
