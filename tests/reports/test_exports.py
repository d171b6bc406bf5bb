import io
import re
import shutil
import subprocess
import warnings
from pathlib import Path

import pandas as pd
import pytest
from movers import stbench_main
from records import HOSTILE, make_record, store

from stbench.api.results import compare, load_results

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex"
)
WRONG = {("klt", 2): 33, ("klt", 8): 9, ("asym", 2): 6, ("asym", 8): 0}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    records = [
        make_record(
            range(errors + seed),
            seed=seed,
            parts={"detector": name},
            departures=[f"density={density}"],
            config={"density": density, "vocabulary": {"sizes": [1000]}},
            points_per_frame=min(density, 5.0) if name == "klt" else float(density),
            leaking=name == "asym",
        )
        for (name, density), errors in WRONG.items()
        for seed in (0, 1)
    ]
    return store(tmp_path_factory.mktemp("sweep"), records)


@pytest.fixture
def printed(capsys):
    def output(*words):
        assert stbench_main(*words) == 0
        return capsys.readouterr().out

    return output


def assert_same(frame, text):
    """Columns that are empty throughout have no type to compare."""
    read = pd.read_csv(io.StringIO(text), dtype={"fingerprint": str})
    assert list(read) == list(frame)
    pd.testing.assert_frame_equal(*(own.dropna(axis=1, how="all") for own in (read, frame)))


def test_tidy_has_a_row_a_run(sweep, printed):
    frame = load_results(sweep)
    assert_same(frame, printed("tables", sweep, "--format", "tidy"))
    first = frame[frame.seed == 0].set_index(["detector", "density"])
    assert first.accuracy.to_dict() == pytest.approx({k: 1 - n / 36 for k, n in WRONG.items()})
    assert ((frame.accuracy_low < frame.accuracy) & (frame.accuracy <= frame.accuracy_high)).all()
    assert list(first.short_of_density) == [False, True, False, False]
    assert list(first.data) == ["real", "real", "leaking", "leaking"]
    assert set(frame["vocabulary.sizes"]) == {"[1000]"}


def test_the_comparison_is_one_plain_table(sweep, printed):
    frame = compare(sweep, baseline="detector=klt")
    assert_same(frame, printed("compare", sweep, "--format", "csv", "--baseline", "detector=klt"))
    expected = load_results(sweep).groupby(["detector", "density"], sort=False).accuracy
    assert list(frame["mean"]) == pytest.approx(list(expected.mean()))
    assert list(frame.sd) == pytest.approx(list(expected.std()))
    assert list(frame.difference[2:]) == pytest.approx([27 / 36, 9 / 36])
    markdown = printed("compare", sweep)
    assert "5.0 (short of 8)" in markdown and "asym, density 8, LEAKING" in markdown


def test_a_result_of_format_1_is_exported_and_compared():
    stored = Path(__file__).parents[1] / "stored" / "format1-run"
    assert list(compare(stored)["mean"]) == list(load_results(stored).mean_class_accuracy)


def test_names_stay_text_in_a_spreadsheet(tmp_path, printed):
    store(tmp_path, [make_record(title="=A1", parts={"detector": d}) for d in ("=B1", "@C")])
    for words in (["compare", "--format", "csv"], ["tables", "--format", "tidy"]):
        frame = pd.read_csv(io.StringIO(printed(*words, tmp_path)))
        assert list(frame.detector) == ["'=B1", "'@C"] and set(frame.dataset) == {"'=A1"}


def compiled(folder, fragment, packages="booktabs"):
    """Each word of the page, with its box."""
    (folder / "table.tex").write_text(fragment, "utf-8")
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}"
        r"\begin{document}\input{table}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stdout[-1000:]
    assert "graphicx" not in packages or b"Overfull" not in result.stdout
    boxes = subprocess.check_output(["pdftotext", "-bbox", "paper.pdf", "-"], cwd=folder).decode()
    return {word: float(right) for right, word in re.findall(r'xMax="(.*?)".*>(.*)</word>', boxes)}


@needs_latex
def test_a_fragment_compiles_with_aligned_decimals_and_the_best_in_bold(sweep, tmp_path, printed):
    options = "--label", "tab:x", "--caption", "50% & more", "--rename", "klt=KLT"
    fragment = printed("compare", sweep, "--format", "latex", *options)
    assert re.findall(r"\\textbf\{(.*?)\}", fragment) == ["98.6"]
    assert r"\caption{50\% \& more}" in fragment and r"\label{tab:x}" in fragment
    assert "KLT, density 2 &" in fragment
    ends = compiled(tmp_path, fragment, "booktabs,graphicx")
    assert [ends["6.9"], ends["73.6"]] == pytest.approx([ends["98.6"]] * 2, abs=0.4)


@needs_latex
@pytest.mark.parametrize("words", [["compare"], ["tables", "--table", "table 1"]])
def test_a_fragment_compiles_with_any_names(tmp_path, printed, words):
    names = [*HOSTILE, "(a", "[1pt]", "*", 'ąþ«"']
    store(tmp_path, [make_record(title=names[2], parts={"detector": name}) for name in names])
    fragment = printed(*words, tmp_path, "--format", "latex")
    assert r"\textbackslash{}input\{nothing\}" in fragment and "(U+8D70)" in fragment
    assert compiled(tmp_path, fragment, "booktabs,graphicx") and compiled(tmp_path, fragment)


def test_a_chosen_table_has_its_settings_in_words(sweep, printed):
    fragment = printed("tables", sweep, "--table", "points per", "--format", "latex")
    assert "weizmann (seed 0), density 8 &" in fragment and "documentclass" not in fragment


def test_a_curve_fits_a_column_and_shows_marks(sweep, tmp_path, printed):
    printed("compare", sweep, "--plot", tmp_path / "a.svg", "--rename", "klt=_mine $1$")
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert float(re.search(r'width="([\d.]+)pt"', picture)[1]) < 3.4 * 72
    assert all(text in picture for text in ("asym, LEAKING", "_mine $1$", "hollow"))


def test_a_report_has_the_curves(sweep, tmp_path, printed):
    printed("report", sweep, "-o", tmp_path / "a.html", "--page-only")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(f'alt="Against {x}' in page for x in ("density", "points per frame", "seconds"))


def test_plots_lose_no_name_silently(tmp_path, capsys):
    names = ["ходьба", "\u1d81", "\U00010b00\ue9ff"]  # in the usual font, in another, and in none
    store(tmp_path, [make_record(parts={"detector": name}) for name in names])
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        assert (
            stbench_main("compare", tmp_path, "--plot", tmp_path / "a.svg", "--x", "seconds") == 0
        )
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert all(text in picture for text in (*names[:2], "(U+E9FF)"))
    assert capsys.readouterr().err.count("no installed font") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "--figure", "f1"], "they have accuracy"),
        (["compare", "--x", "seconds"], "needs --plot"),
        (["compare", "--plot", "a.txt"], "must end in"),
        (["compare", "--format", "latex", "--label", "a}b"], "a LaTeX label"),
        (["compare", "--rename", "klt"], "OLD=NEW"),
        (["tables", "--table", "nothing"], "1: Table 1"),
        (["tables", "--caption", "x"], "choose a table"),
    ],
)
def test_bad_input_gets_a_message(sweep, capsys, words, message):
    assert stbench_main(*words, sweep) == 1
    out, err = capsys.readouterr()
    assert message in err and not out
