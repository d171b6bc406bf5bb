import shutil
from argparse import Namespace

import cv2
import pytest
from records import HOSTILE, make_record, store

from stbench.cli import report
from stbench.errors import StbenchError
from stbench.reports.page import html_table
from stbench.reports.table import Table


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    shared = {"classes": HOSTILE, "sizes": (500, 600), "title": "<b>$\\x$</b>", "partial": True}
    records = [make_record([0], **shared), make_record(parts={"detector": "klt"}, **shared)]
    runs, output = store(folder / "runs", records), folder / "page.html"
    report.main(Namespace(folders=[runs], output=output, page_only=False, no_frames=False))
    return output


def test_plots_come_as_pdf_and_png(written):
    folder = written.with_name("page_plots")
    names = [f"{kind}_b_x_b_partial_data" for kind in ("vocabulary", "seconds", "points")]
    for name in [*names, *(f"confusion_b_x_b_partial_data_{own}" for own in ("asym", "klt"))]:
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert cv2.imread(str(folder / f"{name}.png")).std() > 10


def test_the_page_never_replaces_a_result(written):
    result = written.parent / "runs" / "00" / "results.json"
    with pytest.raises(StbenchError, match=r"must end in \.html"):
        report.main(Namespace(folders=[result.parent], output=result, page_only=True))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser(written):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests, messages = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))  # blocked loads land here
        page.goto(written.as_uri())

        assert [url for url in requests if not url.startswith("data:")] == [written.as_uri()]
        assert messages == []
        assert page.locator("script").count() == 0
        assert "PARTIAL" in page.locator(".warning").inner_text()
        cells = page.locator("#table-1 tbody tr").last.locator("td").all_inner_texts()
        assert cells[0] == "<b>$\\x$</b> (PARTIAL data)" and len(cells) == 3
        assert cells[-1].startswith("98.1 (")
        widths = page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth)")
        assert len(widths) == 3 and min(widths) > 300

        first, second = page.locator("details").all()
        row = first.locator(".confusion tbody tr").first.locator("th, td").all_inner_texts()
        assert row[:4] == [HOSTILE[0], "89", "11", ""]
        assert f"{HOSTILE[0]}/0.avi" in first.inner_text()
        assert not second.locator("pre").is_visible()
        second.locator("summary").click()
        assert second.locator("pre").inner_text() == "stbench run dataset=weizmann"


def test_a_notebooks_table_keeps_names_as_text():
    html = html_table([Table("T", ["<b>"], [[HOSTILE[0]]], ["a & b"])])
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in html
    assert "&lt;b&gt;" in html and "a &amp; b" in html and "<html" not in html
