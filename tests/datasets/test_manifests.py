import openpyxl
import pytest
from trees import touch

from stbench.datasets.folder import folder
from stbench.datasets.manifest import read_manifest
from stbench.datasets.protocols import checked
from stbench.errors import StbenchError

CLEAN = "path,label,group\nx/é 1.avi,01,a\nx/2.avi,NA,a\nx/3.avi,01,b\nx/4.avi,NA,b\n"
SPLIT = "path,label,split\nx/é 1.avi,a,train\nx/2.avi,b,Train\nx/3.avi,a,TEST\nx/4.avi,c,test\n"


@pytest.fixture
def load(tmp_path):
    touch(tmp_path, [f"x/{name}.avi" for name in ("é 1", "2", "3", "4")])

    def load(text, allow_partial=False, **options):
        (tmp_path / "clips.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return checked(folder("absent", tmp_path / "clips.csv", 5, 0, allow_partial, **options))

    return load


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace("path,label,group", "Path,LABEL,Groups").replace("NA,b", "na,B"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n "),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My clips; March,,\n\n" + CLEAN,
    "extra columns": "".join(f'n,{line},"a, b",\n' for line in CLEAN.splitlines()),
    "empty split column": CLEAN.replace("group", "group,split"),
    "Excel's CSV": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "other names": CLEAN.replace("path,label,group", "File name,Behaviour,Participant ID"),
    "subject": CLEAN.replace("group", "subject"),
    "bare names": CLEAN.replace("x/", "").replace(".avi", ""),
    "another computer's paths": CLEAN.replace("x/", "C:\\Users\\Zoë\\x\\"),
    "headings": CLEAN.replace("x/3", "others:,,\n# checked\nx/3"),
    "backslashes": CLEAN.replace("/", "\\"),
}


@pytest.mark.parametrize("form", FORMS)
def test_manifests_as_spreadsheets_save_them(load, tmp_path, form):
    dataset = load(FORMS[form])
    assert [(clip.path, *clip.labels, clip.group) for clip in dataset.clips] == [
        (tmp_path / "x/é 1.avi", "01", "a"),
        (tmp_path / "x/2.avi", "NA", "a"),
        (tmp_path / "x/3.avi", "01", "b"),
        (tmp_path / "x/4.avi", "NA", "b"),
    ]
    assert [fold.test for fold in dataset.folds] == [(0, 1), (2, 3)]
    assert dataset.title == f"{tmp_path.name}/clips.csv"


def test_merged_spellings_are_noted(load):
    dataset = load(CLEAN.replace("NA,b", "Ｎa,b"))
    assert "Labels read in their usual spelling: Ｎa as NA." in dataset.notes


def test_a_test_class_that_training_lacks_is_noted(load):
    dataset = load(SPLIT)
    assert [(fold.train, fold.test) for fold in dataset.folds] == [((0, 1), (2, 3))]
    assert dataset.notes[-1].endswith("missed: c.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("label", "kind"), "columns path and label"),
        (CLEAN.replace("group", "label"), "two columns named label"),
        (CLEAN.replace("NA,a", ",a"), "line 3: the label is empty"),
        (CLEAN.replace("NA,a", "N,A,a"), "line 3: more cells"),
        (CLEAN.replace(",b", ",a"), "fewer than two classes"),
        (CLEAN.replace("x/4", "x/../x/2"), "same file twice"),
        (CLEAN.replace("x/4", "x/5"), r"x/5.avi \(line 5\).*allow_partial"),
        (SPLIT.replace("TEST", "maybe"), "line 4: the split must be train, val or test"),
        (SPLIT.replace("x/3", "x/2"), "same file twice"),
        (SPLIT.replace("x/3", "./x/2"), "same file twice"),
        (SPLIT.lower().replace("train", "val", 1).replace("train", "test"), "fewer than two"),
        ("path,label,group,split\nx/2.avi,a,g,train\nx/3.avi,b,g,test", "g is in both"),
        ("path,label\n", "no clips"),
    ],
)
def test_bad_manifests_name_the_cause(load, text, message):
    with pytest.raises(StbenchError, match=message):
        load(text)


def test_a_partial_manifest_is_marked(load):
    dataset = load(CLEAN + "gone.avi,NA,b", allow_partial=True)
    assert (dataset.partial, dataset.missing, len(dataset.clips)) == (
        True,
        ("gone.avi (line 6)",),
        4,
    )


def test_too_many_rows_are_refused(tmp_path):
    (tmp_path / "big.csv").write_text("path,label\n" + "a,b\n" * 1_001_000)
    with pytest.raises(StbenchError, match="1,000,000 rows"):
        read_manifest(tmp_path / "big.csv", {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["à", "ç", "É", "€", "90°", "½", "2×", "don’t", "größe"])
def test_one_accent_is_enough_to_tell_the_encoding(tmp_path, label, encoding):
    (tmp_path / "a.csv").write_text(f"path,label\n1.avi,{label}\n2.avi,b\n", encoding)
    assert [row.label for row in read_manifest(tmp_path / "a.csv", {}).rows] == [label, "b"]


def test_a_workbook_reads_as_the_text_does(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("clips")
    for line in ["My clips", "", *CLEAN.splitlines()]:
        sheet.append(line.split(","))
    sheet.append([None, None, None, 0])
    book.save(tmp_path / "clips.xlsx")
    assert folder("absent", tmp_path / "clips.xlsx", 5, 0, False).clips == load(CLEAN).clips


def test_the_rule_and_the_unused_columns_are_named(load):
    text = CLEAN.replace("\n", ",1\n").replace("group,1", "subject,camera")
    assert load(text).notes == (
        "Columns that were not used: camera.",
        "The manifest gives 2 groups: for example, a has x/é 1.avi, x/2.avi.",
    )


def test_any_column_can_be_named(load):
    text = CLEAN.replace("path,label,group", "Datei,Art,Kind")
    columns = {"path": "Datei", "label": "art", "group": "Kind"}
    assert load(text, columns=columns).clips == load(CLEAN).clips
    with pytest.raises(StbenchError, match=r"no column Kinder\. Did you mean Kind"):
        load(text, columns=columns | {"group": "Kinder"})


@pytest.mark.parametrize(
    ("sides", "test"), [("train train val val", (2, 3)), ("train val test training", (2,))]
)
def test_val_is_tested_only_where_there_is_no_test(load, sides, test):
    rows = zip(CLEAN.splitlines(), ["split", *sides.split()], strict=True)
    (fold,) = load("\n".join(f"{row.rpartition(',')[0]},{side}" for row, side in rows)).folds
    assert (fold.test, {*fold.train, *test}) == (test, {0, 1, 2, 3})


def test_a_split_with_one_side_is_cross_validated(load):
    dataset = load(CLEAN.replace("\n", ",val\n").replace("group,val", "group,split"))
    assert dataset.folds == load(CLEAN).folds
    assert "Every clip is in val, so the split was not used." in dataset.notes


def test_given_folds_are_kept(load):
    dataset = load(CLEAN.replace("group", "fold"))
    assert [(fold.train, fold.test) for fold in dataset.folds] == [
        ((2, 3), (0, 1)),
        ((0, 1), (2, 3)),
    ]


@pytest.mark.parametrize("between", [" ", "\t", ","])
def test_a_list_with_no_header(load, between):
    names = ["x/é 1.avi", "x/2.avi", "x/3.avi", "x/4.avi"]
    dataset = load("".join(f"{name}{between}{n % 2}\n" for n, name in enumerate(names)))
    assert [(c.name, *c.labels) for c in dataset.clips] == list(zip(names, "0101", strict=True))


def test_labels_that_pandas_wrote_as_floats_are_whole(load):
    assert load(CLEAN.replace("01,a", "1.0,a").replace("01,b", "1,b")).classes == ("1", "NA")
