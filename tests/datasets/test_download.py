import io
import shutil
import tarfile
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
import trees

from stbench.datasets.download import download
from stbench.datasets.hollywood import hollywood
from stbench.datasets.kth import kth
from stbench.datasets.weizmann import weizmann
from stbench.errors import StbenchError
from stbench.video.listing import contents


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The address at which `tmp_path / "site"` is served on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def publish(tree, site):
    for folder in contents(tree)[0]:
        shutil.make_archive(site / folder.name, "zip", folder)
    for file in contents(tree)[1]:
        shutil.copy(file, site)


def test_kth_arrives_with_its_index(tmp_path, mirror):
    publish(trees.kth(tmp_path / "tree"), tmp_path / "site")
    assert download("kth", tmp_path / "kth", mirror)
    assert len(kth(tmp_path / "kth", "sequence", False).clips) == 2391
    assert not list((tmp_path / "kth").rglob("*.zip"))
    assert not download("kth", tmp_path / "kth", mirror)


def test_ucf_sports_arrives(tmp_path, mirror):
    publish(trees.ucf_sports(tmp_path / "tree"), tmp_path / "site")
    download("ucf_sports", tmp_path / "ucf", mirror)
    assert len(list((tmp_path / "ucf/ucf action").glob("*/*"))) == 150


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "cannot download .*walk.zip"),
        (trees.cut_short, "walk.zip is damaged"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "lack daria_walk.avi"),
    ],
)
def test_a_failure_installs_nothing_and_a_second_try_works(tmp_path, mirror, spoil, message):
    tree, site, root = trees.weizmann(tmp_path / "tree"), tmp_path / "site", tmp_path / "root"
    publish(tree, site)
    spoil(site / "walk.zip")
    with pytest.raises(StbenchError, match=message):
        download("weizmann", root, mirror)
    assert contents(root) == ([], [])
    publish(tree, site)
    download("weizmann", root, mirror)
    assert len(weizmann(root, False).clips) == 93


def test_hollywood_comes_from_an_archive_on_disk(tmp_path):
    with pytest.raises(StbenchError, match="--archive"):
        download("hollywood", tmp_path / "root")
    shutil.make_archive(tmp_path / "h", "gztar", trees.hollywood(tmp_path / "tree"))
    download("hollywood", tmp_path / "root", archives=[tmp_path / "h.tar.gz"])
    assert len(hollywood(tmp_path / "root", False).clips) == 430
    assert (tmp_path / "h.tar.gz").exists()


@pytest.mark.parametrize("name", ["../../../out", "{}/out", "link/out"])
def test_nothing_is_written_outside_the_root(tmp_path, name):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo(name.format(tmp_path)), io.BytesIO())
    with pytest.raises(StbenchError, match=r"outside|lack"):
        download("hollywood", tmp_path / "root", archives=[tmp_path / "a.tar"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar", "root"]


def test_clips_already_there_are_left_alone(tmp_path, mirror):
    trees.tiny_clip(tmp_path / "root/mine.avi")
    with pytest.raises(StbenchError, match="already holds clips"):
        download("kth", tmp_path / "root", mirror)
    assert [path.name for path in (tmp_path / "root").iterdir()] == ["mine.avi"]
