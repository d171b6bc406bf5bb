import io
import shutil
import ssl
import subprocess
import tarfile
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
import trees

from stbench.datasets.download import download
from stbench.datasets.fetching import fetch
from stbench.datasets.hollywood import hollywood
from stbench.datasets.kth import kth
from stbench.datasets.weizmann import weizmann
from stbench.errors import StbenchError
from stbench.video.listing import contents


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(handler, tls=None):
    """The address of a server on loopback."""
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.fixture
def mirror(tmp_path):
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as address:
        yield address


def publish(tree, site):
    for folder in contents(tree)[0]:
        shutil.make_archive(site / folder.name, "zip", folder)
    for file in contents(tree)[1]:
        shutil.copy(file, site)


def test_kth_arrives_at_the_first_try_after_a_mirror_that_gave_web_pages(tmp_path, mirror):
    (tmp_path / "site").mkdir()
    for name in ("00sequences.txt", *(f"{action}.zip" for action in trees.KTH_ACTIONS)):
        (tmp_path / "site" / name).write_text("<!doctype html><p>Please sign in")
    with pytest.raises(StbenchError, match="web page"):
        download("kth", tmp_path / "kth", mirror)
    assert not [p for p in tmp_path.glob("kth/**/*") if p.is_file() and b"sign" in p.read_bytes()]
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
        (trees.cut_short, "walk.zip gave is damaged"),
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


@pytest.mark.parametrize("resumes", [True, False])
def test_a_dropped_download_goes_on(tmp_path, resumes):
    content, asked = b"".join(b"%d\n" % n for n in range(20_000)), []

    class Dropping(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(int(self.headers.get("Range", "bytes=0-")[6:-1]))
            rest = content[asked[-1] :] if resumes else content
            self.send_response(206 if resumes and asked[-1] else 200)
            self.send_header("Content-Length", str(len(rest)))
            self.end_headers()
            self.wfile.write(rest[:40_000] if resumes or len(asked) == 1 else rest)

    with serving(Dropping) as address:
        assert fetch(f"{address}a.txt", tmp_path / "a.txt").read_bytes() == content
    assert asked == sorted(set(asked)) and len(asked) > 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_certificate_that_cannot_be_verified_points_to_the_browser(tmp_path):
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    subprocess.run(words.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    refused = pytest.raises(StbenchError, match=r"certificate.*browser.*--archive")
    with serving(BaseHTTPRequestHandler, tls) as address, refused:
        download("ucf_sports", tmp_path / "root", address)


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
