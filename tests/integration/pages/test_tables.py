"""What a reader can do with a table, in Chromium."""

import csv
import io
import re
import subprocess
from urllib.parse import quote

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import about_money
from ansible_collections.hpc.insight.plugins.plugin_utils._report.page import Answer, Chart, Heading, render_page
from ansible_collections.hpc.insight.plugins.plugin_utils._report.table import Badge, Figure, Link, Row, Table, figure

from tests.support.browser import DESKTOP, PHONE, chromium, faults_of
from tests.support.shared import need_program

MARKUP = "</script><img src=x onerror=alert(1)><!--"
ODD_NAMES = ["a b+c&d=e#f", "100%", "%41", "Zoë 张", 'say "hi", twice', "DOMAIN\\ann", "=1+1", "@sum", "-2", MARKUP]
COSTS = {f"user{number}": number * 100.25 for number in range(600, 0, -1)}
COSTS |= {"unpriced": None, "free": 0.0, "tiny": 1.25e-9, "not-a-number": float("nan")} | dict.fromkeys(ODD_NAMES, 5.0)
UNKNOWN = {"unpriced", "not-a-number"}


def blocks():
    users = []
    for name, cost in COSTS.items():
        users.append(Row([name, f"team of {name}", figure(cost, about_money)], [("Office", f"room {name}.")]))
    findings = [
        Row(["gpu[01-03]", Badge("warning", "warning"), Link("user7", "user")], keywords=["gpu01", "gpu02", "gpu03"]),
        Row(["cn17", Badge("critical", "critical"), Link(ODD_NAMES[0], "user")], [(MARKUP, MARKUP)]),
        Row(["cn9", Badge("fine", "ok"), Link(MARKUP, "user")]),
    ]
    return [
        Answer("It is a test.", [("1", "tile")], ""),
        Heading("Tables"),
        Table(["Hosts", "Severity", MARKUP], findings, text_columns=3, caption="Findings", main_columns=(1,)),
        Table(["User", "Team", "Cost"], users, text_columns=2, caption="By user", link="user"),
    ]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "page.html"
    path.write_text(render_page("Tables", "", blocks()))
    return path


@pytest.fixture(scope="module")
def tab(browser, path):
    page = browser.new_page()
    page.set_default_timeout(10_000)
    return page, faults_of(page, path)


@pytest.fixture
def page(tab, path):
    page, faults = tab
    page.set_viewport_size(DESKTOP)
    page.goto(path.as_uri())
    yield page
    assert not faults


@pytest.fixture
def users(page):
    return page.locator(".table").last


def names(table):
    return table.locator("tbody tr:not(.details) td:first-child").all_text_contents()


def status(table):
    return table.get_by_role("status").text_content()


def press(table, name):
    table.get_by_role("button", name=name).first.click()


def saved(table):
    with table.page.expect_download() as download:
        press(table, "as CSV")
    text = download.value.path().read_bytes().decode("utf-8-sig")
    return download.value.suggested_filename, list(csv.reader(io.StringIO(text, newline="")))


def is_on_screen(element):
    return element.evaluate("e => e.getBoundingClientRect().top > -1 && e.getBoundingClientRect().top < innerHeight")


def test_paging_reaches_every_row_and_stops_at_the_ends(users):
    assert status(users) == "1 to 15 of 614 rows"
    users.get_by_role("button", name="Previous").click(force=True)
    assert names(users) == list(COSTS)[:15]
    seen = users.evaluate("""table => Array.from({length: 41}, () => {
        const names = [...table.querySelectorAll("td:first-child")].map((cell) => cell.textContent);
        [...table.querySelectorAll("button")].find((button) => button.textContent === "Next").click();
        return names;
    }).flat()""")
    assert seen == list(COSTS) and status(users) == "601 to 614 of 614 rows"
    press(users, "Previous")
    assert status(users) == "586 to 600 of 614 rows"


def test_a_search_looks_in_every_row_and_its_details(users):
    box = users.get_by_role("searchbox")
    box.fill(" USER1 ")
    assert names(users)[:2] == ["user1", "user199"] and status(users) == "1 to 15 of 111 matching rows"
    box.fill("room user33.")
    assert names(users) == ["user33"] and "room user33." in users.locator(".details").inner_text()
    box.fill(".*")
    assert names(users) == [] and status(users) == "0 matching rows"
    box.fill("")
    assert names(users) == list(COSTS)[:15]


def test_the_finder_says_which_tables_have_a_name_and_leads_there(page, users):
    finder = page.locator("#finder")
    box = finder.get_by_role("searchbox", name="Find a user")
    box.fill("user7")
    assert finder.locator("a").all_text_contents() == ["By user: 11 rows", "Findings: 1 row"]
    box.fill("gpu02")
    assert names(page.locator(".table").first) == ["gpu[01-03]"]
    assert len(names(users)) == 15  # A table without a match stays whole.
    box.fill("nobody")
    assert status(finder).strip() == "Nothing was found."
    page.set_viewport_size({"width": 1200, "height": 200})
    box.fill("user432")
    box.press("Enter")
    assert names(users) == ["user432"] and is_on_screen(users)


def test_figures_sort_by_value_with_unknown_last_both_ways(users):
    for order, first in (("descending", ["user600", "user599"]), ("ascending", ["free", "tiny"])):
        press(users, "Cost")
        assert users.locator("th").last.get_attribute("aria-sort") == order and names(users)[:2] == first
        _, rows = saved(users)
        assert {row[0] for row in rows[-2:]} == UNKNOWN
        costs = [float(row[2]) for row in rows[1:-2]]
        assert costs == sorted(costs, reverse=order == "descending")


def test_names_sort_naturally_and_severities_by_rank(page):
    findings = page.locator(".table").first
    press(findings, "Hosts")
    assert names(findings) == ["cn9", "cn17", "gpu[01-03]"]
    press(findings, "Severity")
    assert names(findings) == ["cn17", "gpu[01-03]", "cn9"]


def test_sorting_the_matches_puts_the_exact_name_in_its_place(users):
    users.get_by_role("searchbox").fill("user1")
    press(users, "Cost")
    assert names(users)[:2] == ["user199", "user198"]


def test_a_row_opens_by_mouse_and_by_keyboard(page, users):
    users.get_by_text("team of user600").click()
    assert "room user600." in users.locator(".details").inner_text()
    page.keyboard.press("Enter")
    assert users.locator(".details").count() == 0
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert "room user599." in users.locator(".details").inner_text()
    assert page.locator(":focus").get_attribute("aria-expanded") == "true"


def test_a_phone_shows_the_other_columns_in_the_open_row(page, users):
    page.set_viewport_size(PHONE)
    assert users.locator("tbody tr").first.inner_text().split() == ["user600", "$60,200"]
    press(users, "user600")
    assert "team of user600" in users.locator(".details").inner_text()


def test_a_link_opens_the_row_of_any_name(page, users, path):
    page.goto("about:blank")  # So the first link loads the page, and the others only change its address.
    for name in [*ODD_NAMES, "user3"]:
        page.goto(f"{path.as_uri()}#user={quote(name, safe='')}")
        users.locator("tr.open").get_by_role("button", name=name).wait_for()
        assert users.locator("tr.open td").first.text_content() == name and is_on_screen(users.locator("tr.open"))
        own_link = users.get_by_role("link", name="Link to this user").get_attribute("href")
        assert page.evaluate("decodeURIComponent", own_link) == f"#user={name}"


def test_a_link_in_a_cell_works_every_time_and_through_a_search(page, users):
    for _ in range(2):
        users.get_by_role("searchbox").fill("nobody")
        page.get_by_role("link", name=ODD_NAMES[0]).click()
        assert users.locator("tr.open td").first.text_content() == ODD_NAMES[0]


def test_a_link_to_nobody_says_so_until_another_is_followed(page, users, path):
    page.goto(f"{path.as_uri()}#user=100%zz")
    page.get_by_text("This page has no user named 100%zz.").wait_for()
    page.get_by_role("link", name="user7").click()
    users.locator("tr.open").wait_for()
    assert status(page.locator("#finder")) == ""


def test_the_csv_has_all_rows_with_raw_figures_and_no_formulas(users):
    file_name, (header, *rows) = saved(users)
    assert file_name == "by-user.csv" and header == ["User", "Team", "Cost"]
    assert [row[0] for row in rows] == [f"'{name}" if name[0] in "=@-" else name for name in COSTS]
    costs = {row[0]: row[2] for row in rows}
    assert [costs[name] for name in ("user599", "free", "unpriced", "not-a-number")] == ["60049.75", "0", "", ""]
    assert float(costs["tiny"]) == 1.25e-9


def test_after_a_search_the_button_says_that_it_saves_only_the_matches(users):
    users.get_by_role("searchbox").fill("user59")
    assert users.locator(".tools button").last.text_content() == "Save the matches as CSV"
    assert len(saved(users)[1]) == 1 + 11


def test_a_print_has_500_rows_and_says_so_and_leaves_the_screen_as_it_was(page, users):
    press(users, "Next")
    page.evaluate("""addEventListener("beforeprint", () => window.printed = document.body.innerText)""")
    assert page.pdf().startswith(b"%PDF")
    printed = page.evaluate("printed")
    assert "user101" in printed and "user100" not in printed and "1 to 500 of 614 rows" in printed
    assert status(users) == "16 to 30 of 614 rows"


def test_every_printed_sheet_has_the_headings_of_its_table(page):
    text = subprocess.run(
        [need_program("pdftotext"), "-layout", "-", "-"], input=page.pdf(), capture_output=True
    ).stdout
    sheets = [sheet for sheet in text.decode().split("\f") if "team of" in sheet]
    assert len(sheets) > 5 and all(re.search(r"User +Team +Cost", sheet) for sheet in sheets)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_link_to_a_row_lands_with_the_headings_above_it(page, users, size):
    page.set_viewport_size(size | {"height": 300})
    page.evaluate("location.hash = '#user=user590'")
    row = users.locator("tr.open")
    row.wait_for()
    headings = users.locator("thead").first.bounding_box()
    assert abs(headings["y"]) < 2 and abs(row.bounding_box()["y"] - headings["height"]) < 3


def test_users_text_stays_text(page, users):
    findings = page.locator(".table").first
    press(findings, "cn17")
    assert findings.inner_text().count(MARKUP) == 4
    page.locator("#finder input").fill(MARKUP)
    assert names(users) == [MARKUP] and page.locator("img").count() == 0


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts blocked", "made without scripts"])
def test_with_no_scripts_a_table_shows_its_first_rows_and_says_so(browser, tmp_path, scripts):
    chart = [] if scripts else [Chart("A chart", [{"x": [1, 2], "y": [1, 2]}])]
    short = Table(["Name", "Count"], [["only", Figure("1", 1)]])
    markup = render_page("Tables", "", [short, *chart, *blocks()], scripts=scripts)
    assert ("<script" in markup) == scripts
    (tmp_path / "page.html").write_text(markup)
    page = browser.new_page(java_script_enabled=False, viewport=PHONE)
    page.goto((tmp_path / "page.html").as_uri())
    assert names(page.locator(".table").last) == list(COSTS)[:15]
    assert page.get_by_text("team of user600").is_visible() and page.locator("img, button").count() == 0
    assert page.locator(".tools").all_text_contents() == ["The first 15 of 614 rows"]
