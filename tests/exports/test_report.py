import shutil

import pytest
from playwright.sync_api import sync_playwright

from medner.cli.main import main
from medner.exports.report import page as report_page
from medner.exports.report.page import write_report
from tests.exports.outputs import AWKWARD, Rows, add_books

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def report(folder, tmp_path, *options):
    assert main(["report", str(folder), "--out", str(tmp_path / "r.html"), *options]) == 0
    assert not (tmp_path / "r.html").stat().st_mode & 0o077
    return (tmp_path / "r.html").read_text("utf-8")


def test_it_says_when_it_holds_patient_text(output, tmp_path):
    assert "holds patient text" in report(output, tmp_path)
    books = Rows()
    add_books(books)
    assert "holds patient text" not in report(books.write(tmp_path / "books"), tmp_path)


def test_counts_only_holds_nothing_from_a_note(output, tmp_path):
    html = report(output, tmp_path, "--counts-only")
    assert all(word in html for word in ("糖尿病", "甲书", "unsupported_format"))
    assert not [w for w in ("秘密", "肺癌", "张三", "李四", "/in/", "<script") if w in html]


def test_an_empty_output_and_a_wrong_folder(tmp_path):
    assert "<b>0</b> entities" in report(Rows().write(tmp_path / "run"), tmp_path)
    assert main(["report", str(tmp_path), "--out", str(tmp_path / "no.html")]) == 2
    assert not (tmp_path / "no.html").exists()


def test_the_sample_shrinks_to_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "_MOST_BYTES", 100_000)
    rows = Rows()
    for number in range(300):
        rows.document(f"d{number}", "头痛" * 100)
    html = report(rows.write(tmp_path / "run"), tmp_path)
    assert len(html.encode()) <= 100_000
    assert html.count("<article") == 50


def test_a_long_book_is_sampled_from_end_to_end(tmp_path):
    rows = Rows()
    text = "".join(f"篇{number}。" + "文" * 1000 for number in range(400))
    rows.document("b", text, profile="tcm", title="长书")
    for number in range(400):
        rows.chapter(f"篇{number}。")
    html = report(rows.write(tmp_path / "run"), tmp_path)
    assert html.count("。</a>") == 400
    assert 100_000 < html.count("文") <= 150_000
    assert ">篇397。</h4>" in html


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def address(output, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(output, out=path)
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    page, events = browser.new_page(), []
    for event in ("request", "console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))
    page.goto(address)
    yield page
    page.close()
    assert events == [address]


def listed(page):
    return page.locator("#documents button:visible b").all_inner_texts()


def test_counts(page):
    def cells(selector):
        return page.locator(selector).inner_text().split()

    assert cells(".totals .card:has-text('documents')")[:3] == ["6", "documents", "+3"]
    assert cells("#counts tr:has-text('disease')") == ["disease", "4", "75%", "0.90"]
    assert cells("#terms tr >> nth=1") == ["头痛", "symptom", "2"]
    assert cells("#books tr:has-text('甲书')") == ["甲书", "甲", "汉", "6", "2", "2", "2", "1"]
    assert cells("#rejects tr") == ["unsupported_format", "1"]


def test_search_and_filters(page):
    page.fill("#search", "恶寒")
    assert listed(page) == ["甲书"]
    page.fill("#search", "icd10:e14")
    assert listed(page) == ["11", "12"]
    page.fill("#search", "秘密")
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == ["秘密"]
    page.fill("#search", "")
    page.select_option("#status", "absent")
    page.click(".chip[value=symptom]")
    assert page.locator("article:visible mark:not(.off)").all_inner_texts() == ["胸痛"]
    page.select_option("#status", "family")
    assert page.is_visible("#nothing")


def test_denied_and_overlapping_entities_and_their_concepts(page):
    page.click("#documents button:has-text('11')")
    denied = page.locator("article:visible mark[data-assertion=absent]")
    assert denied.evaluate("mark => getComputedStyle(mark).textDecorationLine") == "line-through"
    denied.locator("mark").hover()
    assert page.inner_text("#tip") == "胸痛: symptom · absent\n胸痛 (OMOP:77670)\n\n胸: body_part"


def test_markup_in_a_note_stays_text(page):
    page.click("#documents button:has-text('13')")
    assert page.inner_text("article:visible mark >> nth=0") == AWKWARD.replace("\r", "")


def test_a_books_chapters_prescriptions_and_picture(page):
    assert page.locator(".chapters:visible a").all_inner_texts() == ["卷上", "卷下"]
    page.click("button:visible:text-is('Prescriptions')")
    words = page.inner_text(".prescriptions:visible").split()
    assert words == ["桂枝汤", "桂枝", "三两", "去皮", "芍药", "三两", "Treats", "头痛"]
    page.click("button:visible:text-is('Formulas and herbs')")
    page.hover(".network:visible text:text-is('芍药')")
    assert page.locator(".lit text").all_text_contents() == ["桂枝汤", "芍药"]
