import csv

import numpy as np
from records import HOSTILE, make_record
from sklearn.metrics import confusion_matrix

from stbench.evaluation.run import Run
from stbench.reports.run_files import run_table, write_run_files


def predictions(record, folder):
    write_run_files(Run(record, folder))
    with open(folder / "predictions.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_predictions_have_a_row_for_each_clip_and_size(tmp_path):
    record = make_record({5: [0], 6: []}, sizes=(5, 6), classes=("01", "NA", "=1"), groups=2)
    rows = predictions(record, tmp_path)
    assert [row["size"] for row in rows] == ["5"] * 6 + ["6"] * 6
    assert [row["label"] for row in rows] == ["01", "NA", "'=1"] * 4
    assert [row for row in rows if row["label"] != row["predicted"]] == [
        {"clip": "01/0.avi", "group": "person0", "fold": "0", "size": "5", "label": "01"}
        | {"predicted": "NA", "score": "-1", "data": "real"}
    ]
    assert (tmp_path / "table.md").read_text() == run_table(Run(record))


def test_every_file_says_synthetic_partial_and_leaking(tmp_path):
    marks = dict.fromkeys(["partial", "synthetic", "leaking"], True)
    write_run_files(Run(make_record(classes=HOSTILE, **marks), tmp_path))
    for name in ("predictions.csv", "table.md", "report.html"):
        text = (tmp_path / name).read_text("utf-8").lower()
        assert all(mark in text for mark in marks)
    assert '<p class="warning">leaking' in text


def test_the_table_has_the_mean_the_spread_and_the_flagged_clips():
    record = make_record({500: range(9), 600: []}, sizes=(500, 600))
    record["flagged"]["decoded_in_part"] = list("abcdefg")
    record["dataset"]["notes"] = ["One clip is absent."]
    table = run_table(Run(record))
    assert "| 87.5 (" in table and "sd 17.7" in table
    assert "7 clips decoded only in part: a, b, c, d, e and 2 more" in table
    assert "One clip is absent." in table


def test_the_confusion_matrix_is_that_of_scikit_learn():
    record = make_record({5: [0, 4, 7], 6: [2]}, sizes=(5, 6))
    predicted = np.ravel([size["predicted"] for size in record["sizes"]])
    expected = confusion_matrix(np.arange(72) % 4, predicted, normalize="true")
    np.testing.assert_allclose(Run(record).confusion, expected)


def test_a_class_with_no_test_clip_is_not_scored(tmp_path):
    record = make_record([0])
    record["dataset"]["classes"].append("unseen")
    write_run_files(Run(record, tmp_path))
    assert "| 97.2 (" in run_table(Run(record))
    assert "not tested" in (tmp_path / "report.html").read_text("utf-8")
