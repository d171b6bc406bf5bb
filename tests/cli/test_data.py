import shutil

import pytest
import trees

from stbench.cli.main import main


def test_download_then_check(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("STBENCH_DATA", str(tmp_path / "my données (1), b"))
    archive = shutil.make_archive(tmp_path / "all", "zip", trees.weizmann(tmp_path / "tree"))
    assert main(["data", "download", "weizmann", "--archive", archive]) == 0
    assert main(["data", "check", "weizmann", "n_jobs=1"]) == 0
    assert "93 clips, 1,116 frames" in capsys.readouterr().out
    (tmp_path / "my données (1), b/weizmann/bend/eli_bend.avi").unlink()
    assert main(["data", "check", "weizmann"]) == 1
    assert "missing: 1\n  eli_bend.avi" in capsys.readouterr().out


def test_a_root_is_typed_as_usual(tmp_path, capsys):
    root = trees.class_folders(tmp_path / "Zoë's clips (new), 2")
    assert main(["data", "check", "folder", f"dataset.root={root}"]) == 0
    assert "Zoë's clips (new), 2: 10 clips" in capsys.readouterr().out


@pytest.mark.parametrize(
    "name", ["kth", "ucf_sports9", "ucf_sports10", "hollywood", "weizmann", "ucf101", "hmdb51"]
)
def test_each_config_looks_under_the_data_folder(tmp_path, monkeypatch, capsys, name):
    monkeypatch.setenv("STBENCH_DATA", str(tmp_path))
    assert main(["data", "check", name]) == 1
    folder = "ucf_sports" if name.startswith("ucf_sports") else name
    assert f"not found in {tmp_path / folder}:" in capsys.readouterr().err


def test_only_known_datasets_download(capsys):
    assert main(["data", "download", "ucf101"]) == 1
    assert "kth, ucf_sports, weizmann, hollywood" in capsys.readouterr().err
