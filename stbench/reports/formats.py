"""Tables in the format that was asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from stbench.errors import StbenchError
from stbench.evaluation.run import Run
from stbench.evaluation.settings import in_words, parsed
from stbench.reports.latex import as_fragment, as_latex
from stbench.reports.table import Table, as_csv, as_markdown

FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {
    "markdown": as_markdown,
    "csv": as_csv,
    "latex": as_latex,
}


def chosen_table(tables: Sequence[Table], choice: str) -> Table:
    """The table with this number, from 1, or whose title starts with or else has these words."""
    titles, words = [table.title.casefold() for table in tables], choice.casefold()
    if choice in (numbers := [str(number + 1) for number in range(len(tables))]):
        return tables[numbers.index(choice)]
    for fits in (str.__eq__, str.startswith, str.__contains__):
        found = [table for table, title in zip(tables, titles, strict=True) if fits(title, words)]
        if len(found) == 1:
            return found[0]
    listing = "".join(f"\n  {number}: {table.title}" for number, table in enumerate(tables, 1))
    cause = "several tables match" if found else "no table matches"
    raise StbenchError(f"{cause} {choice!r}. Give the number or the title of one:{listing}")


def one_table(
    table: Table,
    runs: Sequence[Run],
    form: str,
    caption: str = "",
    label: str = "",
    names: Mapping[str, str] | None = None,
) -> str:
    """In LaTeX it is a fragment, with the runs' settings in words."""
    if form == "latex":
        items = (item.partition("=") for run in runs for item in run.settings())
        words = {"".join(item): in_words(item[0], parsed(item[2])) for item in items}
        table = table.renamed(words)
        table = replace(
            table, title=table.title.removeprefix("Table 1. ").removeprefix("Table 2. ")
        )
    table = table.renamed(names or {})
    table = replace(table, title=caption or table.title)
    return as_fragment(table, label) if form == "latex" else FORMATS[form]([table])
