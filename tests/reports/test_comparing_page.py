"""The commands of docs/comparing.md, on fewer and smaller clips."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from movers import on, shell

PAGE = (Path(__file__).parents[2] / "docs" / "comparing.md").read_text("utf-8")


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex"
)
def test_a_plugged_in_descriptor_reaches_a_compiled_table_and_curve(movers, tmp_path):
    for name, text in re.findall(r"in `([\w/.]+)`[^\n]*:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (commands,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    for line in commands.splitlines():
        command, _, target = line.partition(" > ")
        words = shlex.split(command)[1:]
        result = shell(*words, *on(movers) * (words[0] == "run"), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        if target:
            (tmp_path / target).write_text(result.stdout, "utf-8")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(latex, cwd=tmp_path, capture_output=True, check=True)
    text = subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path
    ).decode()
    assert re.search(r"HOG +3 +\d+\.\d .* baseline", text)
    assert re.search(r"change +3 +\d+\.\d .* to .* (better|worse|can.t tell)", text)
    assert re.search(r"1 +4 +16\s+density", text)
