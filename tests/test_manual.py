"""The manual's examples, run as they are written, on tiny clips."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from movers import ACTIONS, mover, shell, write_recordings

from stbench.video import write_video

ROOT = Path(__file__).parents[1]
NAMED = r"`(mine/\S+)`:\n\n```\w+\n(.*?)```"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", re.sub(NAMED, "", page, flags=re.S), re.S)


def run_python(page, folder):
    (folder / "script.py").write_text("\n".join(blocks(page, "python")))
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_commands(lines, folder, *more):
    printed = {}
    for line in lines:
        command, _, target = line.partition(" > ")
        words = shlex.split(command)[1:]
        done = shell(*words, *more * (words[0] in ("run", "train")), cwd=folder)
        assert done.returncode == 0, done.stderr
        printed[words[0]] = done.stdout
        if target:
            (folder / target).write_text(done.stdout)
    return printed


@pytest.fixture
def folder(movers, tmp_path):
    shutil.copytree(movers.parent, tmp_path / "clips")
    write_video(tmp_path / "clip.avi", mover("down", 0))
    return tmp_path


def test_the_page_on_python(folder):
    printed = run_python((ROOT / "docs/python.md").read_text(), folder)
    assert float(printed.split()[0]) > 0.9
    assert f"['across' 'across'] {ACTIONS}" in printed


def test_the_page_on_extending(folder):
    page = (ROOT / "docs/extending.md").read_text()
    for name, text in re.findall(NAMED, page, re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    lines = "".join(blocks(page, "sh")).splitlines()
    small = ["scales=single", "vocabulary.sizes=[12]", "vocabulary.restarts=1", "n_jobs=2"]
    printed = run_commands(lines[:3], folder, "dataset=lab", *small)
    printed |= run_commands(lines[3:], folder, *small)
    assert "flicker" in printed["tables"] and "clip.avi,down," in printed["predict"]
    assert (folder / "flicker.png").stat().st_size > 1000
    assert run_python(page, folder).endswith("['down']\n")

    records = []
    for name in ("before", "after"):
        run_commands(
            [f"stbench run -cd mine dataset=lab detector=flicker -o {name}"], folder, *small
        )
        records.append(json.loads((folder / name / "results.json").read_text()))
        source = folder / "mine/flicker.py"
        source.write_text(source.read_text().replace("return ", "return 1000 * "))
    assert records[0]["points_per_frame"] < records[1]["points_per_frame"]
    assert len({record["outside_code"]["flicker.saliency"] for record in records}) == 2


def test_from_a_spreadsheet_to_subtitles(tmp_path):
    write_recordings(tmp_path)
    write_video(
        tmp_path / "new.mp4", [*mover("pulse", 7, (50, 40, 48)), *mover("down", 7, (50, 40, 48))]
    )
    lines = "".join(blocks((ROOT / "docs/timelines.md").read_text(), "sh")[1:]).splitlines()
    run_commands(lines, tmp_path, "n_jobs=1")
    bouts = list(csv.DictReader((tmp_path / "new.csv").open()))
    assert [bout["label"] for bout in bouts] == ["pulse", "down"]
    assert re.fullmatch(
        r"1\n00:00:00,000 --> (00:00:0[12],\d{3})\npulse\n\n2\n\1 --> 00:00:04,000\ndown\n\n",
        (tmp_path / "new.srt").read_text(),
    )
    assert sum(float(r["seconds"]) for r in csv.DictReader((tmp_path / "totals.csv").open())) == 4
    assert (tmp_path / "new.png").stat().st_size > 1000
    with (tmp_path / "events.csv").open("a") as events:
        events.writelines(f"{b['path']},{b['label']},{b['start']},{b['end']},new\n" for b in bouts)
    assert "on 4 recordings" in run_commands(lines[1:2], tmp_path, "n_jobs=1")["train"]


def test_links_lead_to_pages_and_headings():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]
            assert not anchor or anchor in slugs, f"{page.name} links to {file}#{anchor}"
