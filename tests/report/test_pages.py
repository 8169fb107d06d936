"""The reports, as a browser shows them, and results as a notebook does."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import EXAMPLES

from cistore import InputError

HOSTILE = '</script><img src="http://localhost:9/x" onerror=alert(1)> &amp;'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a file. The page may ask for nothing else, and may report no error."""
    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))

    def visit(file):
        page.goto(Path(file).resolve().as_uri())
        return page

    yield visit
    assert events == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()


def test_a_node_is_chosen_by_mouse_or_keyboard_and_shows_its_tree_and_csis(store, visit):
    store.analyze(EXAMPLES / "commute.csv", report="r.html")
    page = visit("r.html")
    page.locator("figure a", has_text="late").click()
    assert "late _||_ traffic | mode=bike" in page.locator(".panel:visible").inner_text()
    assert page.locator(".panel:visible .leaf").count() == 3
    page.locator("figure a", has_text="day").focus()
    page.keyboard.press("Enter")
    assert page.locator(".panel:visible h3").inner_text() == "day"


def test_tables_sort_and_filter(store, visit):
    store.add("m", [f"v{i} _||_ w{i} @ {i}" for i in range(1, 21)])
    store.export("m", "r.html")
    page = visit("r.html")
    for _ in range(2):
        page.get_by_role("button", name="weight").click()
    assert page.locator("td.number").all_inner_texts() == [str(n) for n in range(20, 0, -1)]
    page.get_by_role("searchbox").fill("w17")
    assert page.locator("tbody tr:visible").count() == 1


def test_users_text_stays_text(store, visit):
    frame = pd.read_csv(EXAMPLES / "commute.csv").rename(columns={"mode": HOSTILE})
    store.analyze(frame.replace("bike", HOSTILE), HOSTILE, report="r.html")
    page = visit("r.html")
    assert page.title() == HOSTILE
    assert HOSTILE in page.locator("figure text").all_text_contents()
    assert page.locator("img").count() == 0


def test_an_audit_opens_with_its_finding_and_plots_its_tests(store, visit):
    store.load(EXAMPLES / "exercise.dagitty", "dag")
    store.load(EXAMPLES / "exercise.csv")
    store.audit("dag", data="exercise", report="r.html")
    page = visit("r.html")
    assert "adjusting for age gives" in page.locator("p").first.inner_text()
    assert "area _||_ exercise" in page.locator(".plot .refuted").inner_text()


def test_a_conflict_shows_its_proof(store, visit):
    store.add("m", "a _||_ b", "a _||_ c | b", "not: a _||_ c")
    store.conflicts("m", report="r.html")
    assert "contraction, from 1, 2" in visit("r.html").locator(".proof").inner_text()


@pytest.mark.parametrize(
    "example", ["commute.bif", "commute.csv", "figure1.csv", "sensors.ci", "trial.dagitty"]
)
def test_every_kind_has_a_page_which_changes_nothing(store, example):
    before = store.load(EXAMPLES / example, "s").summary
    store.export("s", "r.html")
    assert f"{before.variables} variables" in Path("r.html").read_text("utf-8")
    assert store.list() == [before]


def test_a_page_tells_what_was_left_out_and_holds_no_rows(store):
    frame = pd.read_csv(EXAMPLES / "exercise.csv")
    store.load(frame.assign(name=[f"person{i}" for i in frame.index]), "d")
    store.learn("d")
    store.export("d", "r.html")
    text = Path("r.html").read_text("utf-8")
    assert ("left out" in text, "person" in text) == (True, False)


def test_a_report_that_would_overwrite_a_file_is_refused_before_the_work(store, write):
    write("r.html", "mine")
    with pytest.raises(InputError, match="exists already"):
        store.analyze(EXAMPLES / "commute.csv", report="r.html")
    assert store.list() == []


def test_results_have_a_short_repr_html_and_flat_records(store):
    store.add("m", '"<b>" _||_ c', "not: c _||_ d")
    for result in (
        store.analyze(EXAMPLES / "commute.csv"),
        store.audit("commute", exposure="mode", outcome="late"),
        store.closure("m"),
        store.compare("m", "commute"),
        store.conflicts("m", "commute"),
        store.csi("commute"),
        store.implies("m", "c _||_ d", explain=True),
        store.implies("m", ['"<b>" _||_ c'] * 50),
        store.infer("commute", each=True),
        store.learn("commute"),
        store.prune("m"),
        store.show("m"),
        store.test("commute", against="commute"),
    ):
        assert len(repr(result)) < 200
        assert "<b>" not in result._repr_html_()
        kinds = {type(value) for record in result.to_records() for value in record.values()}
        assert kinds <= {str, int, float, bool, type(None)}
    records = store.infer("commute", "late").to_records()
    assert pd.DataFrame(records)["probability"].sum() == pytest.approx(1)
