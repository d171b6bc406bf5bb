import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stbench.datasets.clips import Clip
from stbench.errors import StbenchError
from stbench.exchange.matching import match_sections
from stbench.exchange.reading import find_sections
from stbench.exchange.writing import Described, write_stip

HEADER = "# point-type y-norm x-norm t-norm y x t sigma2 tau2 dscr-hog(1) dscr-hof(1)"
VECTORS = np.random.default_rng(0).random((6, 426))


def matched(folder, *names):
    """The points and vectors that a run would take for clips of these names."""
    clips = [Clip(name, folder / "clips" / name, ("a",), name) for name in names]
    sections = match_sections(folder, clips, {clip.path: clip.name for clip in clips})
    return [(points.tolist(), vectors) for points, vectors in (s.read() for s in sections)]


@pytest.mark.parametrize("name", ["up0.txt", "up0.gz", "up0.avi.features.gz"])
def test_dense_trajectories(tmp_path, name):
    rows = [[15 + n, 30, 20, 4, 3, 38, 1, 0.47, 0.42, 0.5, *VECTORS[n]] for n in range(6)]
    text = "".join("".join(f"{value:f}\t" for value in row) + "\n" for row in rows).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    ((points, vectors),) = matched(tmp_path, "up0.avi")
    assert points == [(t, 20, 30) for t in range(15, 21)]
    assert_allclose(vectors, VECTORS, atol=1e-6)


@pytest.mark.parametrize("files", [("all.txt", "all.txt"), ("up0.txt", "up1.txt")])
def test_stip_1_and_remarks(tmp_path, files):
    for n, file in enumerate(files):
        with (tmp_path / file).open("a") as out:
            out.write(
                f'# STIP-format-1.0\n# source: "up{n}.avi" frame-width:64 frame-height:48\n'
                "# point-type x y t sigma2 tau2 detector-confidence dscr-hog(1) dscr-hof(1)\n"
                f"5\t30\t20\t5\t4\t2\t1e-08\t{n}\t2\t\n# remark\n# checked on 2 May\n"
                "5\t31\t21\t6\t4\t2\t1e-08\t3\t4\t\n"
            )
    for n, (points, vectors) in enumerate(matched(tmp_path, "up0.avi", "up1.avi")):
        assert (points, vectors.tolist()) == ([(5, 20, 30), (6, 21, 31)], [[n, 2], [3, 4]])


@pytest.mark.parametrize("place", ["86 93 8", "85 92 7"], ids=["STIP 2.0", "stbench 0.1.0"])
def test_the_shares_tell_whether_places_count_from_one(tmp_path, place):
    row = f"4 0.708333 0.575 0.0619469 {place} 4 2 0.5 0.5"
    (tmp_path / "walk.txt").write_text(f"{HEADER}\n# walk\n{row}\n")
    assert matched(tmp_path, "walk.avi")[0][0] == [(7, 85, 92)]


def test_stip_text_is_written_as_laptevs_sample_is(tmp_path):
    fields = [(name, "f4") for name in ("t", "y", "x", "sigma", "tau")]
    points, vectors = np.array([(7, 85, 92, 2, 2)], fields), [np.ones((1, 2), "f4")]
    write_stip(tmp_path / "a.txt", (113, 120, 160), [Described("", "hog", 2, points, vectors)])
    assert_allclose(
        np.loadtxt(tmp_path / "a.txt")[1:7], [0.708333, 0.575, 0.0619469, 86, 93, 8], 1e-6
    )


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ('1,2,3,"1,200",0.5', "1,200 could be"),
        ('1,2,3,"1,200",5', "1,200 could be"),
        ("1;2;3;1,200;0.5", "1,200 could be"),
        ("1;2;3;1.200;0,5", "1.200 could be"),
        ("1;2;3;1,200;0,5", [1.2, 0.5]),
        ("1;2;3;1.200,5;−0,5", [1200.5, -0.5]),
        ("1;2;3;1\xa0200;0,5", [1200, 0.5]),
        ('1,2,3,"1,200.5",1.200', [1200.5, 1.2]),
        ("1,2,3,1e20,2e19", "no value over"),
        ("1,2,3,1e-25,2e-26", "all under"),
        ("1,2,3,nan,1", "NaN"),
    ],
)
def test_numbers_are_right_or_refused_by_cause(tmp_path, row, expected):
    header = (";" if ";" in row else ",").join(["t", "y", "x", "d0", "d1"])
    (tmp_path / "a.csv").write_text(f"{header}\n{row}\n", "utf-8")
    if isinstance(expected, str):
        with pytest.raises(StbenchError, match=f"a.csv.*{expected}"):
            matched(tmp_path, "a.avi")
    else:
        assert_allclose(matched(tmp_path, "a.avi")[0][1], [expected])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_is_refused(tmp_path, save):
    save(path := tmp_path / "a.npz", points=np.ones((6, 3)), descriptors=VECTORS)
    assert_allclose(matched(tmp_path, "a.avi")[0][1], VECTORS, 1e-6)
    data = path.read_bytes()
    for damaged in (data[:9000], data[:9000] + bytes(50) + data[9050:], b"words"):
        path.write_bytes(damaged)
        with pytest.raises(StbenchError, match=r"cannot read .*a\.npz"):
            matched(tmp_path, "a.avi")


def test_a_cut_gz_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"# t y x dscr\n1 2 3 4\n")[:-9])
    with pytest.raises(StbenchError, match=r"cannot read .*a\.gz"):
        matched(tmp_path, "a.avi")


@pytest.mark.parametrize(
    "arrays",
    [
        {"points": np.ones((5, 3)), "descriptors": VECTORS},
        {"points": np.ones((6, 2)), "descriptors": VECTORS},
        {"points": np.ones((6, 3)), "descriptors": VECTORS.astype(str)},
        {"points": np.ones((6, 3))},
    ],
)
def test_arrays_must_fit_each_other(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(StbenchError, match=r"a\.npz.*descriptors"):
        matched(tmp_path, "a.avi")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
def test_the_older_stip_layout_and_empty_videos_are_read(tmp_path, ending):
    lines = ["\ufeff# point-type x y t sigma2 tau2 detector-confidence dscr-hog(1) dscr-hof(1)"]
    lines += ["# first", "5 10 20 3 4 2 0.1\t0.5 0.25", "# empty", "# last", "5 1 2 7 4 2 0.1 1 2"]
    (tmp_path / "a.txt").write_bytes(ending.join(lines).encode())
    found = {s.name: [a.tolist() for a in s.read()] for s in find_sections(tmp_path, {"first"})}
    assert found == {
        "first": [[(3, 20, 10)], [[0.5, 0.25]]],
        "empty": [[], []],
        "last": [[(7, 2, 1)], [[1, 2]]],
    }


@pytest.mark.parametrize("row", ["4 0 0 0 1 2 3 4 2 0.5", "4 0 0 0 1 2 3 4 2 0.5 oops", "cut here"])
def test_a_bad_row_is_named_by_its_line(tmp_path, row):
    (tmp_path / "a.txt").write_text(f"{HEADER}\n# a\n4 0 0 0 1 2 3 4 2 0.5 0.5\n{row}\n")
    with pytest.raises(StbenchError, match="line 4"):
        find_sections(tmp_path)[0].read()


def test_a_csv_that_a_spreadsheet_saved_again_is_read(tmp_path):
    (tmp_path / "a.CSV").write_text("# mine\nNote;D1;x;y;t;d0\nok;0,25;3;2,5;1;0,5\n;;;;;\n")
    points, vectors = find_sections(tmp_path)[0].read()
    assert (points.tolist(), vectors.tolist()) == ([(1, 2.5, 3)], [[0.5, 0.25]])


def test_an_empty_file_is_not_taken_for_a_clip_with_no_points(tmp_path):
    (tmp_path / "a.txt").touch()
    with pytest.raises(StbenchError, match="empty"):
        find_sections(tmp_path)
