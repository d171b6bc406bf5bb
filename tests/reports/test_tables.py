import shutil
import subprocess

import pytest
from records import HOSTILE, make_record, store

from stbench.errors import StbenchError
from stbench.evaluation.run import Run, find_runs, numbered
from stbench.reports.formats import FORMATS
from stbench.reports.overview import all_tables

POOR = [i for i in range(36) if i % 4]
SGSH = {"method": "sgsh", "detector": "dog", "descriptor": "cube_sift", "vocabulary": "quick"}
SGSH |= {"guidance": "saliency", "flow": "brox"}
SH = SGSH | {"method": "sh", "guidance": "none"}


def tables_of(*records):
    return all_tables(numbered(list(map(Run, records))))


def rows(tables, title):
    (table,) = [table for table in tables if table.title.startswith(title)]
    return {row[0]: dict(zip(table.header[1:], row[1:], strict=True)) for row in table.rows}


def detectors(options=None, **wrong):
    return [
        make_record(clips, parts={"detector": name, "experiment": "table1"}, **(options or {}))
        for name, clips in wrong.items()
    ]


def test_published_figures_stand_beside_a_run_like_the_papers():
    tables = tables_of(make_record(range(9), dataset="kth", parts={"experiment": "table1"}))
    first, second = rows(tables, "Table 1"), rows(tables, "Table 2")
    assert first["KTH"]["asym"].startswith("75.0 (")
    assert first["KTH"]["harris"] == first["Hollywood"]["asym"] == "not run"
    assert list(first["KTH: published"].values()) == ["63.5", "67.5", "68.2", "89.5", "93.7"]
    assert second["stbench, asym: measured"]["KTH"] == first["KTH"]["asym"]
    assert second["Laptev et al. 2008: published"]["Hollywood"] == "38.4"
    assert "Wang et al. 2009 (91.8" in FORMATS["markdown"](tables)


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"partial": True}, "KTH (PARTIAL data)"),
        ({"synthetic": True}, "KTH (SYNTHETIC data)"),
        ({"parts": {"vocabulary": "quick"}}, "KTH, vocabulary=quick"),
        ({"departures": ["detector.budget=5"]}, "KTH, detector.budget=5"),
    ],
)
def test_other_data_or_settings_are_marked_and_meet_no_published_figure(change, label):
    tables = tables_of(make_record(dataset="kth", **change))
    assert list(rows(tables, "Table 1")) == [label]
    assert "not run" not in FORMATS["markdown"](tables)
    assert rows(tables, "Table 1")[label]["asym"].startswith("100.0 (")
    assert "93.7" not in FORMATS["markdown"](tables)


def test_hollywood_has_average_precision_and_accuracy():
    record = make_record(range(9), dataset="hollywood", multilabel=True)
    table = rows(tables_of(record), "Table 1")
    assert table["Hollywood"]["asym"].startswith(f"{100 * record['mean_average_precision']:.1f}")
    assert list(table)[1] == "Hollywood: 11-point mean average precision"
    assert "unconfirmed" in FORMATS["markdown"](tables_of(record))
    assert table["Hollywood: accuracy"]["asym"].startswith("75.0")


def test_two_runs_for_one_cell_are_both_shown():
    tables = tables_of(*detectors(asym=[], klt=[]), *detectors(asym=range(9), klt=[]))
    row = rows(tables, "Table 1")["weizmann"]
    assert row["asym"].startswith("run 1: 100.0") and "run 3: 75.0" in row["asym"]
    assert row["klt"].endswith("(runs 2, 4 agree)")
    assert not any(table.title.startswith("Paired") for table in tables)


def test_other_seeds_and_other_clips_get_rows_of_their_own():
    changed = make_record()
    changed["dataset"]["fingerprint"] = "f" * 16
    assert list(rows(tables_of(make_record(), make_record(seed=1), changed), "Points per")) == [
        "weizmann (seed 0, clips 01234567)",
        "weizmann (seed 0, clips ffffffff)",
        "weizmann (seed 1, clips 01234567)",
    ]


@pytest.mark.parametrize(
    ("wrong", "first", "second"),
    [
        ({"cuboids": [], "asym": [1]}, "Supported", "Can't tell: 3 of 4"),
        ({"cuboids": POOR, "asym": []}, "Can't tell: 3 of 6", "Supported"),
        ({"cuboids": POOR, "asym": [], "dense": []}, "Can't tell", "Can't tell: 4 of 5"),
        ({"cuboids": [], "asym": POOR}, "Can't tell", "Contradicted: cuboids beats asym"),
        ({"asym": []}, "Can't tell: cuboids not run", "Can't tell: cuboids not run"),
    ],
)
def test_verdicts(wrong, first, second):
    tables = tables_of(*detectors(harris=POOR, hessian=POOR, klt=POOR, **wrong))
    motion, asym = rows(tables, "The 2012 paper's")["weizmann"].values()
    assert motion.startswith(first) and asym.startswith(second)


def test_the_claims_are_judged_over_datasets_and_seeds():
    few = [0, 5, 10, 15, 16, 21]
    records = [
        record
        for name in "abc"
        for seed in (0, 1)
        for record in detectors(
            {"dataset": name, "prefix": name, "seed": seed},
            **dict.fromkeys(["harris", "hessian", "klt", "asym"], few) | {"cuboids": []},
        )
    ]
    tables = tables_of(*records, *detectors(asym=[], klt=POOR))  # too few detectors to count
    assert "Contradicted" not in str(rows(tables, "The 2012 paper's"))
    assert rows(tables, "Pooled verdicts") == {
        "a + b + c, 2 seeds": {
            "Motion beats structure": "Can't tell: 3 of 6 differences are significant.",
            "asym beats all": "Contradicted: cuboids beats asym.",
        }
    }
    assert rows(tables, "Pooled pairs")["cuboids minus asym"]["Difference"] == "16.7"


def test_each_kind_of_guidance_has_a_pooled_gain():
    kinds = [(SH, [0, 5, 10, 15]), (SGSH, [0, 5, 10, 15]), (SGSH | {"guidance": "motion"}, [])]
    records = [make_record(w, parts=p, dataset=n, prefix=n) for n in "abc" for p, w in kinds]
    found = rows(tables_of(*records), "Pooled gain of SGSH")
    assert {name: (row["SH"], row["SGSH"], row["Guidance"]) for name, row in found.items()} == {
        "a + b + c, 1 seed, flow=brox": ("88.9", "88.9", "can't tell"),
        "a + b + c, 1 seed, guidance=motion, flow=brox": ("88.9", "100.0", "helps"),
    }


@pytest.mark.parametrize(("reached", "cell"), [(9.6, "9.6"), (9.4, "9.4 (short of 10)")])
def test_a_detector_that_falls_short_of_the_density_is_pointed_out(reached, cell):
    options = {"departures": ["density=10"], "config": {"density": 10}}
    tables = tables_of(make_record(points_per_frame=reached, **options))
    assert rows(tables, "Points per")["weizmann, density=10"]["asym"] == cell
    assert ("Short of density=10" in str(tables[0].notes)) == ("short" in cell)


def test_more_pairs_need_more_evidence():
    def outcome(**others):
        tables = tables_of(
            *detectors(asym=[], klt=[4 * person + person % 4 for person in range(9)], **others)
        )
        return rows(tables, "Paired")["asym minus klt"]["Outcome"]

    assert outcome() == "asym is better"
    assert outcome(harris=[0], hessian=[0], cuboids=[0]) == "can't tell"


def test_sgsh_against_sh():
    guided = make_record(parts=SGSH, frames_kept=900, compute_seconds={"detect": 4, "encode": 9})
    guided["class_counts"]["run"] |= {"frames_kept": 90, "points": 900}
    tables = tables_of(guided, make_record(POOR, parts=SH))
    (gain,), (cost,) = rows(tables, "SGSH against").values(), rows(tables, "The cost").values()
    assert (gain["Difference"], gain["Guidance"]) == ("75.0", "helps")
    assert (cost["Frames kept, %"], cost["Speed-up"]) == ("50.0", "2.50")
    by_class = rows(tables, "Points and frames")["run"]
    assert by_class == {"SH": "8.0", "SGSH": "2.0", "All": "50.0", "Kept": "10.0"}
    assert "Published" not in FORMATS["csv"](tables)


@pytest.mark.parametrize("change", [{}, {"flow": "dis"}, {"detector": "asym"}])
def test_only_the_papers_sgsh_is_paired_with_its_sh_and_its_published_gain(change):
    tables = tables_of(make_record(dataset="kth", parts=SGSH | change))
    assert ("Published gain on KTH: 6 points" in FORMATS["csv"](tables)) == (not change)
    tables = tables_of(make_record(parts=SGSH | change), make_record(parts=SH))
    assert len(rows(tables, "SGSH against")) == (2 if change else 1)


def test_each_run_has_a_place_and_empty_sections_stay_out():
    kinds = {
        "SGSH against": SH,
        "Guidance in front": {"guidance": "saliency"},
        "Detectors by descriptor": {"descriptor": "hof", "flow": "dis"},
        "Other methods": {"method": "best"},
        "Table 1": {"detector": "mine"},
    }
    for title, parts in kinds.items():
        tables = tables_of(make_record(range(9), parts=parts))
        assert "75.0 (" in str(rows(tables, title))
        assert [k for k in kinds if any(table.title.startswith(k) for table in tables)] == [title]


def test_descriptors_with_and_without_flow_share_a_grid():
    records = make_record(), make_record(parts={"descriptor": "hof", "flow": "dis"})
    assert list(rows(tables_of(*records), "Detectors by desc")["asym"]) == [
        "hof, flow=dis",
        "sift3d",
    ]


def test_runs_are_found_once_and_bad_folders_are_refused(tmp_path):
    store(tmp_path / "a", detectors(asym=[], klt=[]))
    assert [run.method for run in find_runs([tmp_path, tmp_path / "a"])] == ["asym", "klt"]
    with pytest.raises(StbenchError, match="does not exist"):
        find_runs([tmp_path, tmp_path / "b"])
    (tmp_path / "results.json").write_text("{")
    with pytest.raises(StbenchError, match="not a readable"):
        find_runs([tmp_path])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_names(tmp_path):
    latin = "".join(map(chr, range(0x180)))
    names = [*HOSTILE, "(a", "[1pt]", "*", latin, "\udcff"]
    records = [
        make_record(dataset="folder", title=name, parts={"detector": "a&b"}) for name in names
    ]
    records += [make_record(classes=HOSTILE, parts=SGSH), make_record(dataset="kth")]
    (tmp_path / "tables.tex").write_text(FORMATS["latex"](tables_of(*records)), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout[-1000:]
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "tables.pdf", "-"], cwd=tmp_path).decode()
        assert r"\input{nothing} 50% &" in text and "café Łódź" in text


def test_runs_of_different_code_are_pointed_out():
    old, new = (make_record(versions={"code": code}) for code in "ab")
    assert tables_of(old, new, old)[-1].notes[-1].endswith("versions of the code: 1, 3; 2.")
    assert "versions" not in tables_of(old, old)[-1].notes[-1]
