import shutil

from trees import class_folders, cut_short, tiny_clip

from stbench.datasets.folder import folder
from stbench.execution.workers import Parallelism
from stbench.inspection.audit import audit


def test_each_kind_of_fault_is_listed(tmp_path):
    rows = ["path,label,split", "gone.avi,a,test"]
    for n in range(8):
        tiny_clip(tmp_path / f"{n}.avi", seed=n, count=2 if n == 2 else 60)
        rows.append(f"{n}.avi,{'ab'[n % 2]},{'test' if n > 5 else 'train'}")
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    (tmp_path / "0.avi").write_text("not a video")
    cut_short(tmp_path / "1.avi")
    shutil.copy(tmp_path / "3.avi", tmp_path / "4.avi")  # both train, so nothing leaks
    shutil.copy(tmp_path / "5.avi", tmp_path / "7.avi")
    found = audit(folder("", tmp_path / "clips.csv", 5, 0, True), Parallelism(2))
    assert found.missing == ["gone.avi (line 2)"]
    assert [line.split(":")[0] for line in found.damaged] == ["0.avi", "1.avi"]
    assert found.short == ["2.avi: 2 of 15 frames"]
    assert found.duplicates == ["5.avi = 7.avi"]


def test_sound_clips_are_counted(tmp_path):
    found = audit(folder(class_folders(tmp_path), None, 5, 0, False), Parallelism(1))
    assert (found.clips, found.frames, found.damaged, found.duplicates) == (10, 120, [], [])
