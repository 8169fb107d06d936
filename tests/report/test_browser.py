"""The reports, as a browser shows them."""

import re
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES

import cistore

HOSTILE = "</script><img src='http://localhost:9/x' onerror=alert(1)> &amp;"
PHONE, DESK = {"width": 390, "height": 844}, {"width": 1280, "height": 720}
BOXES = """nodes => nodes.map(node => {
    const box = node.getBoundingClientRect(), size = parseFloat(getComputedStyle(node).fontSize);
    return {...box.toJSON(), type: size * box.width / node.offsetWidth};
})"""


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
    """Opens a file. The page may ask for nothing else, report no error, and not scroll sideways."""
    page, events = browser.new_page(), []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))

    def visit(file, window=PHONE, address=""):
        page.set_viewport_size(window)
        page.goto(Path(file).resolve().as_uri() + address)
        return page

    yield visit
    assert {event.partition("#")[0] for event in events} == {page.url.partition("#")[0]}
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    page.close()


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """The page of 30 ratings. Each follows up to three earlier ones, the first of them closely."""
    rng, columns = np.random.default_rng(0), []
    for count in range(30):
        causes = rng.permutation(count)[:3]
        total = sum(slope * columns[v] for slope, v in zip((1.5, 0.4, 0.3), causes, strict=False))
        total = total + rng.normal(size=2_000)
        columns.append(total / total.std())
    frame = pd.DataFrame(np.digitize(np.transpose(columns), [-1, -0.3, 0.3, 1]))
    page = tmp_path_factory.mktemp("survey") / "survey.html"
    with cistore.open() as store:
        store.analyze(frame.add_prefix("question_").assign(wave=1), "survey", report=page)
    return page


def node(page, name):
    return page.locator(".node").get_by_text(name, exact=True)


def chosen(page, name):
    page.locator(".panel:visible h2").get_by_text(name, exact=True).wait_for()
    return page.locator(".panel:visible")


def require_all_in_view(page, count):
    """On a phone, the graph is the screen after the findings."""
    window = page.viewport_size
    if window == PHONE:
        page.evaluate("document.querySelector('figure').scrollIntoView()")
    boxes, view = page.locator(".node").evaluate_all(BOXES), page.locator(".view").bounding_box()
    assert len(boxes) == count
    for box in boxes:
        assert view["x"] <= box["left"] < box["right"] <= view["x"] + view["width"]
        assert 0 <= box["top"] < box["bottom"] <= min(window["height"], view["y"] + view["height"])
        assert box["type"] >= 11
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0


def sheets(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))


@pytest.mark.parametrize("window", [PHONE, DESK])
def test_thirty_variables_are_all_in_view_and_legible(survey, visit, window):
    require_all_in_view(visit(survey, window), 30)


@pytest.mark.parametrize("window", [PHONE, DESK])
@pytest.mark.parametrize("parent", [lambda v: v - 1, lambda v: 0], ids=["chain", "star"])
def test_so_are_those_of_the_deepest_and_the_widest_graph(store, write, visit, window, parent):
    arcs = "; ".join(f"variable_{parent(v)} -> variable_{v}" for v in range(1, 30))
    store.analyze(write("g.dagitty", f"dag {{ {arcs} }}"), report="r.html")
    require_all_in_view(visit("r.html", window), 30)


def test_a_surveys_page_is_small_and_prints_on_few_sheets(survey, visit):
    assert survey.stat().st_size < 1_000_000
    assert 1 < sheets(visit(survey, DESK)) <= 10


def test_the_graph_starts_with_strong_arcs_and_draws_strength(survey, visit):
    page = visit(survey, DESK)
    widths = "edges => edges.map(edge => Number(edge.getAttribute('stroke-width')))"
    at_first = page.locator(".edge").evaluate_all(widths)
    page.get_by_role("slider").press("End")
    at_last = page.locator(".edge:not(.missing)").evaluate_all(widths)
    assert len(at_first) < len(at_last)
    assert np.mean(at_first) > np.mean(at_last)
    assert max(at_last) > 2 * min(at_last)


def test_the_graph_zooms_and_fits_again(survey, visit):
    page = visit(survey, DESK)
    before = node(page, "question_0").bounding_box()
    page.get_by_role("button", name="Zoom in").click()
    assert node(page, "question_0").bounding_box()["width"] > 1.3 * before["width"]
    page.get_by_role("button", name="Fit").click()
    assert node(page, "question_0").bounding_box() == before


def test_the_wheel_and_the_keys_zoom_and_dragging_moves_the_graph(survey, visit):
    page = visit(survey, DESK)
    shown = node(page, "question_0")
    shown.hover()
    fitted = shown.bounding_box()["width"]
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function(
        "([node, width]) => node.getBoundingClientRect().width > width",
        arg=[shown.element_handle(), 1.1 * fitted],
    )
    shown.focus()
    by_wheel = shown.bounding_box()["width"]
    page.keyboard.type("++-")
    assert shown.bounding_box()["width"] == pytest.approx(1.4 * by_wheel, rel=0.05)
    shown.hover()
    before = shown.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 30, before["y"], steps=5)
    page.mouse.up()
    assert shown.bounding_box()["x"] == pytest.approx(before["x"] + 30, abs=8)
    assert "variable=" not in page.url


def test_a_chosen_variables_arcs_stand_out_with_their_tests_and_its_bars(store, visit):
    analysis = store.analyze(EXAMPLES / "commute.csv", report="r.html")
    (test,) = (own for own in analysis.links if str(own.statement) == "late _||_ mode | traffic")
    page = visit("r.html", DESK)
    node(page, "late").click()
    panel = chosen(page, "late")
    assert page.locator(".edge:not(.far)").count() == 2
    assert f"{test.effect:.2f}" in page.locator(".label").all_inner_texts()
    assert "Given traffic: p" in panel.inner_text()
    assert "late _||_ traffic | mode=bike" in panel.inner_text()
    rows = pd.read_csv(EXAMPLES / "commute.csv").query("mode == 'bike'")
    leaf = panel.locator(".tree li", has_text="mode=bike")
    assert f"{len(rows):,} cases" in leaf.inner_text()
    late, whole = (leaf.locator(part).bounding_box()["width"] for part in ("[title^=yes]", ".bar"))
    assert late / whole == pytest.approx((rows["late"] == "yes").mean(), abs=0.005)


def test_a_variable_is_chosen_by_link_search_or_keyboard_and_back_returns(store, visit):
    store.analyze(EXAMPLES / "commute.bif", report="r.html")
    page = visit("r.html", DESK, "#variable=late")
    chosen(page, "late")
    page.get_by_label("Find a variable").fill("weat")
    page.keyboard.press("Enter")
    chosen(page, "weather")
    node(page, "day").press("Enter")
    chosen(page, "day")
    assert page.url.endswith("#variable=day")
    page.go_back()
    chosen(page, "weather")
    page.keyboard.press("Escape")
    page.get_by_text("What was found").wait_for()


def test_a_graph_too_large_to_draw_shows_a_variables_neighbours(store, write, visit):
    arcs = "; ".join(f"v{v} -> v{v + 1}" for v in range(200))
    store.analyze(write("g.dagitty", f"dag {{ {arcs} }}"), report="r.html")
    page = visit("r.html", PHONE, "#variable=v70")
    assert page.locator(".node").all_inner_texts() == ["v69", "v70", "v71"]


def test_the_opening_has_the_warnings_and_links_to_their_details(store, visit):
    frame = pd.read_csv(EXAMPLES / "commute.csv").assign(year=2020)
    told = {"forbid": ["late -> mode", "mode -> late"], "require": ["day -> distance"]}
    store.analyze(frame, "d", report="r.html", **told)
    page = visit("r.html", DESK)
    cautions = page.locator(".cautions")
    for warning in ("Do not rely on", "left out: year", "1 arc is not shown", "need not be causes"):
        assert warning in cautions.inner_text()
    for link in cautions.get_by_role("link").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert "day -> distance" in page.locator("#arcs-in-doubt").inner_text()
    assert "day -> distance" not in page.locator("#direct-dependence").inner_text()


def test_arcs_that_vanish_are_marked_and_the_filter_searches_whole_csis(store, write, visit):
    states = [f"fault{k}" for k in range(12)]
    lines = [f"variable f {{ type discrete [ 12 ] {{ {', '.join(states)} }}; }}"]
    lines.append(f"probability ( f ) {{ table {'0.125, 0.125, 0.0, ' * 3}0.125, 0.0625, 0.0625; }}")
    for v in ["s", *(f"x{k}" for k in range(30))]:
        lines.append(f"variable {v} {{ type discrete [ 2 ] {{ a, b }}; }}")
        if v == "s":
            lines.append("probability ( s ) { table 0.5, 0.5; }")
            continue
        shares = [
            (f, s, 10 + k + 20 * (k < 4 and s == "b")) for k, f in enumerate(states) for s in "ab"
        ]
        rows = " ".join(f"({f}, {s}) 0.{p}, 0.{100 - p};" for f, s, p in shares)
        lines.append(f"probability ( {v} | f, s ) {{ {rows} }}")
    store.analyze(write("n.bif", "\n".join(lines)), report="r.html")
    page = visit("r.html", DESK)
    assert page.locator(".edge.vanishing").count() == 30
    section = page.locator("#independence-in-a-context")
    section.get_by_role("searchbox").fill("x17 fault11")
    assert section.locator("tbody tr:visible").count() == 1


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
    node(page, HOSTILE).click()
    assert HOSTILE in chosen(page, HOSTILE).locator(".key").inner_text()
    assert page.locator("img").count() == 0


def test_right_to_left_names_stand_in_the_order_of_their_statement(store, visit):
    names = ["גיל", "מין", "دخل"]
    store.add("m", "{} _||_ {} | {}".format(*names))
    store.export("m", "r.html")
    cell = visit("r.html", DESK).locator("#statements td", has_text="_||_")
    places = [cell.get_by_text(name, exact=True).bounding_box()["x"] for name in names]
    assert places == sorted(set(places))


def test_dark_mode_has_light_text_on_a_dark_page(survey, visit):
    page = visit(survey)
    page.emulate_media(color_scheme="dark")
    colours = page.evaluate("(s => [s.backgroundColor, s.color])(getComputedStyle(document.body))")
    paper, ink = (np.mean([*map(int, re.findall(r"\d+", colour))]) for colour in colours)
    assert paper < 50 < 200 < ink


def test_an_audit_names_its_data_and_the_other_claims_that_are_rejected(store, visit):
    store.load(EXAMPLES / "exercise.dagitty", "dag")
    store.add("dag", "age -> copy")
    frame = pd.read_csv(EXAMPLES / "exercise.csv")
    store.load(frame.assign(copy=frame["area"]), "cohort")
    store.audit("dag", data="cohort", report="r.html")
    page = visit("r.html")
    assert "adjusting for age gives" in page.locator("p").first.inner_text()
    assert f"The data is cohort, of {len(frame):,} rows." in page.locator(".lead").inner_text()
    assert "other claim" in page.locator(".cautions").inner_text()
    assert "area _||_ copy" in page.locator("[id^=other-claims]").inner_text()
    assert "area _||_ exercise" in page.locator(".plot .refuted").inner_text()


def test_a_conflict_has_whole_statements_and_the_steps_of_its_proof(store, visit):
    x, y = (
        f'"{"How often " * 8}do you {verb}, on a usual day{", or so" * 6}?"'
        for verb in ("run", "sit")
    )
    stable = [f"stable: a _||_ b | {x}", f"stable: a _||_ b | {y}", f"stable: {x} _||_ {y}"]
    store.add("m", stable, "not: a _||_ b")
    store.conflicts("m", report="r.html")
    page = visit("r.html")
    assert set(stable) <= set(page.locator("td").all_inner_texts())
    assert "strong contraction, from 1, 2, 3" in page.locator(".proof").inner_text()


@pytest.mark.parametrize(("name", "variables"), [("ResumeNames", 27), ("gss_spending", 31)])
def test_published_surveys_fit_the_window_and_the_paper(store, shared, visit, name, variables):
    store.analyze(shared / f"datasets/{name}.csv", report="r.html")
    assert Path("r.html").stat().st_size < 1_000_000
    require_all_in_view(visit("r.html", PHONE), variables)
    require_all_in_view(page := visit("r.html", DESK), variables)
    assert sheets(page) <= 10
