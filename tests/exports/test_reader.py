"""The report's reader, as a sample and as an edition, in a real browser."""

from datetime import date

import pytest
from playwright.sync_api import expect

from medner.corrections.files import read_corrections
from medner.exports.report.page import write_report
from tests.exports.browsing import chromium, opened
from tests.exports.outputs import AWKWARD, PRESENT, sample_rows


def add_facts(rows):
    rows.document("n5", "2019年患肺炎，予头孢。", patient_id="p1", record_id="15")
    rows.entity(
        "肺炎",
        "disease",
        event_date=date(2019, 1, 1),
        event_date_precision="year",
        **PRESENT,
    )
    rows.fact("medications", rows.entity("头孢", "drug", **PRESENT), name="头孢", status="stopped")

    text = "<篇名>𤸷病\n\n属性：\\x桂枝汤\\x 治頭痛。\n桂枝（三两） 芍药（二两）"
    rows.document("b3", text, profile="tcm", title="丙書", meta=[("dynasty", "清")])
    rows.tables["sections"].append(
        {"doc_id": "b3", "start_char": 0, "path": ["𤸷病"], "kind": "chapter"}
    )
    ids = {"prescription_id": "b3:1"}
    cells = {"name": "桂枝汤", "concept_id": "F:1", "indications": ["头痛"]}
    rows.fact("prescriptions", rows.entity("桂枝汤", "formula"), **ids | cells)
    for herb, dose, concept in (("桂枝", "三两", "H:1"), ("芍药", "二两", "H:2")):
        entity = rows.entity(herb, "herb", "。")
        rows.fact("ingredients", entity, herb=herb, dose=dose, concept_id=concept, **ids)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("report"), sample_rows()
    add_facts(rows)
    for out in ("sample.html", "edition"):
        write_report(rows.write(folder / "run"), out=folder / out)
    return {"sample": folder / "sample.html", "edition": folder / "edition" / "index.html"}


@pytest.fixture(params=["sample", "edition"])
def page(request, browser, forms):
    with opened(browser, forms[request.param]) as shown:
        yield shown


def follow(page, text):
    page.locator(f"main a:text-is('{text}'):visible").first.click()


def test_counts_add_up_and_each_listed_term_opens_on_its_words(page):
    page.click("a[href='#counts']")
    total = page.inner_text(".totals .card:has-text('entities') b")
    assert page.locator("#assertions table").first.inner_text().split()[-1] == total
    for term in ("血糖", "胸痛", "肺癌"):
        page.click("a[href='#counts']")
        follow(page, term)
        expect(page.locator("article:has(.cited)")).to_be_visible()
        assert "".join(page.locator(".cited").all_inner_texts()) == term


def test_a_book_has_chapters_cards_and_a_picture_but_no_markup(page):
    follow(page, "丙書")
    expect(page.locator("article .medner-text")).to_have_text(
        "𤸷病 桂枝汤 治頭痛。 桂枝（三两） 芍药（二两）"
    )
    assert page.inner_text(".cards").split() == [
        "桂枝汤",
        "桂枝",
        "三两",
        "芍药",
        "二两",
        "For头痛",
    ]
    page.click(".cards a")
    expect(page.locator(".cited")).to_have_text("桂枝汤")
    follow(page, "Formulas and herbs")
    page.hover(".network text:text-is('芍药')")
    assert page.locator(".lit text").all_text_contents() == ["桂枝汤", "芍药"]


def test_a_patients_facts_lead_to_their_words_and_filters_survive_a_reload(page):
    follow(page, "p1")
    expect(page.locator("#timeline tr").last).to_have_text("2019肺炎")
    assert page.inner_text("#medications").split()[-2:] == ["头孢", "stopped"]
    follow(page, "头孢")
    expect(page.locator(".cited")).to_have_text("头孢")
    follow(page, "2026-01-02 11")
    page.click(".chip[value=symptom]")
    page.select_option("#status", "absent")
    page.reload()
    expect(page.locator("mark:not(.off)")).to_have_text(["胸痛"])


def test_search_in_either_script_and_not_inside_ids(page):
    for query, found in (
        ("丙书", "#found-books"),
        ("桂枝湯", "#found-cards"),
        ("𤸷", "#found-chapters"),
    ):
        page.fill("#search", query)
        expect(page.locator(found)).to_contain_text("丙書")
    page.fill("#search", "OP")  # as in OMOP:77670
    expect(page.locator("#view")).to_have_text("Nothing is found.")


def test_markup_in_a_note_stays_text(page):
    page.click("#found-patients a:has-text('script')")
    follow(page, "13")
    assert page.inner_text("article mark >> nth=0").replace("\r", "") == AWKWARD.replace("\r", "")


def test_an_edition_finds_the_patients_who_have_a_concept_but_not_who_deny_it(browser, forms):
    with opened(browser, forms["edition"]) as page:
        page.fill("#search", "胸痛")
        expect(page.locator(".patients")).to_have_text("p2")
        follow(page, "p2")
        expect(page.locator(".cited")).to_have_text(["胸", "痛"])


def test_a_concepts_page_goes_by_dynasty(browser, forms):
    with opened(browser, forms["edition"]) as page:
        follow(page, "桂枝")
        expect(page.locator("#view h2")).to_have_count(4)
        page.click("section:has(h2:text-is('清')) a >> nth=0")
        expect(page.locator(".cited")).to_have_text("桂枝汤")


@pytest.mark.parametrize("form", ["sample", "edition"])
def test_by_keyboard_on_a_telephone_in_chinese(browser, forms, form, tmp_path):
    with opened(browser, forms[form], width=390, locale="zh-CN") as page:
        follow(page, "p1")
        follow(page, "2026-01-02 11")
        expect(page.locator("article mark")).to_have_count(5)
        while page.evaluate("document.activeElement.textContent") != "胸痛":
            page.keyboard.press("Tab")
        assert page.inner_text("#tip") == "胸痛: 症状 · 否定\n胸痛 (OMOP:77670)"
        tip = page.locator("#tip").bounding_box()
        assert 0 <= tip["x"] <= 390 - tip["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.keyboard.press("Enter")
        page.check("dialog input[type=checkbox]")
        page.press("dialog button[value=drop]", "Enter")
        page.reload()
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "corrections.csv")
    (line,) = read_corrections(tmp_path / "corrections.csv")
    assert line[:5] == ("胸痛", "drop", "", "symptom", "否认胸痛。父")
