"""Whether people find their answer and their node on the census's page, in its workbook and in the terminal."""

import json
import re

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views import wording
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views.terminal import terminal_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._common.hostnames import expand, fold, in_natural_order
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.node_prices import node_pricing
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import InstanceType, PriceList
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.providers.aws import AWS
from hypothesis import given
from hypothesis import strategies as st

from tests.support.browser import chromium
from tests.support.sysroots import GIB

ONLY_TYPE = InstanceType("p5.large", "p5", "x86_64", 8, 16, 512 * GIB, 3, 8, 10.0, gpu_model="H100")
PRICING = node_pricing(PriceList(AWS, "test-1", "2026-01", "test", [ONLY_TYPE]))
LONG_NAME = "compute-" + "verylong" * 9 + ".{}.example.org"
ERRORS = {"gpu0021": 21, "gpu0037": 37, "gpu0039": 39}
ANSWER = "6 of 43 nodes need attention: 3 with a critical finding and 3 with a warning."
START = "Start with gpu[0021,0037,0039]."


@pytest.fixture(scope="module")
def report(node, tmp_path_factory):
    """Forty GPU nodes, of which four have memory errors, one node that hides its hardware, and two that are down."""
    fleet = {f"gpu{number:04d}": node() for number in range(1, 41)}
    for host, count in ERRORS.items():
        fleet[host]["memory"]["edac"] = {"uncorrected": count, "corrected": 0}
    for host in ("gpu0002", "gpu0021"):
        fleet[host]["memory"]["edac"] = {"uncorrected": ERRORS.get(host, 0), "corrected": 5}
    fleet["shy"] = node() | {"cpu": None, "memory": None, "gpus": None, "unreadable": {"cpu": "denied"}}
    fleet |= {LONG_NAME.format("east"): None, LONG_NAME.format("west"): None}

    folder = tmp_path_factory.mktemp("views")
    (folder / "nodes").mkdir()
    for host, facts in fleet.items():
        result = {"ansible_facts": {"hpc_node": facts}} if facts else {"unreachable": True, "msg": "refused"}
        (folder / "nodes" / f"{host}.json").write_text(json.dumps(make_record(host, result, 1_790_000_000, {})))
    census_report([str(folder)], PRICING, OutputFolder(folder))
    return folder


@pytest.fixture(scope="module")
def summary(report):
    return json.loads((report / "census.json").read_text())


def table(page, caption):
    return page.locator(".table", has=page.locator("caption", has_text=re.compile(f"^{caption}")))


def check_the_answer_comes_first(page):
    assert page.locator("main > :first-child .lead").inner_text() == f"{ANSWER} {START}"
    assert page.locator(".answer b").all_inner_texts() == ["41", "160", "10.0 TiB", "320", "$292,000"]
    left_out = page.inner_text(".left-out")
    for gap in ("2 nodes that gave no facts", "the memory of 1 node", "1 node could not be priced"):
        assert gap in left_out


def check_severity_and_price_are_on_screen(page):
    badges = table(page, "Faults").locator(".badge")
    assert badges.all_inner_texts() == ["Critical", "Warning", "Warning"]
    shapes = badges.evaluate_all("all => all.map(badge => getComputedStyle(badge, '::before').content)")
    assert shapes[0] != shapes[1]
    prices = table(page, "Nearest instances").locator("td:last-child")
    assert prices.all_inner_texts() == ["$292,000", "not priced"]
    overflows = page.locator(".scroll").evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")
    assert not any(overflows)


def check_long_names_show_whole(page):
    for site in ("east", "west"):
        assert table(page, "Nodes").get_by_role("button", name=LONG_NAME.format(site)).is_visible()


def check_a_search_finds_a_folded_host(page):
    page.locator("#finder input").press_sequentially("gpu0037")
    faults = table(page, "Faults")
    assert "gpu[0021, 0037, 0039]" in faults.inner_text() and "Unreachable" not in faults.inner_text()
    assert faults.locator("dt:text-is('Host list') + dd").inner_text() == "gpu[0021,0037,0039]"
    for host, count in ERRORS.items():
        assert faults.locator(f"dt:text-is('{host}') + dd").inner_text() == f"{count} errors"
    assert "gpu[0001-0040]" in table(page, "One node of each kind").inner_text()
    details = table(page, "Nodes").locator(".details")
    assert details.locator("dt:text-is('Critical') + dd").inner_text().endswith("memory errors — 37 errors")
    assert details.locator("dt:text-is('Memory') + dd").last.inner_text() == "256.0 GiB"
    assert details.locator("dt:text-is('Nearest EC2 type') + dd").inner_text() == "p5.large"


def check_an_address_opens_a_node_whose_unknowns_are_not_zero(page):
    page.goto(page.url + "#node=shy")
    row = table(page, "Nodes").locator("tr.open", has_text="shy")
    row.wait_for()
    assert row.locator("td").all_text_contents()[4:7] == ["-", "-", "-"]
    assert 0 <= round(row.bounding_box()["y"]) < page.viewport_size["height"]
    details = table(page, "Nodes").locator(".details").inner_text()
    assert "cpu: denied" in details and "not priced" in details


def test_the_page_on_a_desk_and_on_a_phone(report):
    """One test shares one browser, which is slow to start."""
    errors = []
    with chromium() as browser:
        for width in (1200, 390):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("pageerror", lambda error: errors.append(error))
            page.goto((report / "report.html").as_uri())
            check_the_answer_comes_first(page)
            check_severity_and_price_are_on_screen(page)
            check_long_names_show_whole(page)
            check_a_search_finds_a_folded_host(page)
            check_an_address_opens_a_node_whose_unknowns_are_not_zero(page)
    assert not errors


def test_a_finding_of_hundreds_of_hosts_shows_the_one_searched_for(node, census, open_page, tmp_path):
    fleet = {f"gpu{number:04d}": node() for number in range(1, 211)}
    for count, facts in enumerate(fleet.values(), start=1):
        facts["memory"]["edac"] = {"uncorrected": 0, "corrected": count}
    census_report([census(fleet)], PRICING, OutputFolder(tmp_path))
    page = open_page(tmp_path / "report.html")
    details = table(page, "Faults").locator(".details dl:last-of-type dd")
    page.fill("#finder input", "gpu0037")
    assert details.all_inner_texts() == ["37 errors", "Clear the search to see them."]
    page.fill("#finder input", "")
    table(page, "Faults").locator("button.opens").click()
    assert details.all_inner_texts()[-2:] == ["209 errors", "210 errors"]


def test_the_files_keep_every_hosts_own_detail(report, summary):
    expected = {host: f"{count} errors" for host, count in ERRORS.items()}
    assert (summary["findings"][0]["detail"], summary["findings"][0]["details"]) == ("21 errors", expected)
    workbook = openpyxl.load_workbook(report / "census.xlsx")
    assert {row[0]: row[5] for row in workbook["Findings"].values if row[1] == "critical"} == expected
    last_columns = {row[0]: row[-2:] for row in workbook["Nodes"].values}
    assert (last_columns["gpu0021"][0], last_columns["shy"]) == ("critical", (None, "cpu: denied"))


def test_a_host_that_has_a_finding_twice_keeps_both_details(node, census):
    facts = node()
    dead = facts["mounts"][1] | {"responding": False, "error": "no answer"}
    facts["mounts"] += [dead | {"source": "a:/"}, dead | {"source": "b:/"}]
    (finding,) = census_report([census({"n1": facts})], PRICING)["findings"]
    assert finding["details"] == {"n1": "a:/: no answer; b:/: no answer"}


def test_the_workbook_opens_on_a_titled_summary(report):
    sheet = openpyxl.load_workbook(report / "census.xlsx", data_only=True).active
    assert (sheet.title, sheet["A1"].value, sheet["A4"].value) == ("Summary", "Cluster census", f"{ANSWER} {START}")
    assert {label: value for label, value, _ in sheet.values if value is not None} == {
        "Critical": 3,
        "Warning": 3,
        "For information": 0,
        "Nodes that gave their facts": 41,
        "Nodes that gave none": 2,
        "Cores": 160,
        "Memory (GiB)": 40 * 256,
        "GPUs": 320,
        "A month": 40 * 10 * 730,
        "A year": 40 * 10 * 8760,
    }


def test_the_terminal_ends_with_the_answer_and_cuts_no_name(summary):
    lines = list(terminal_lines(summary))
    assert lines[-2:] == [ANSWER, START]
    assert f"on {LONG_NAME.format('east')} and 1 more" in "\n".join(lines)
    assert any(line.startswith("The same fleet on EC2: about $292,000 a month") for line in lines[-8:])


def test_what_is_unknown_or_unpriced_is_no_zero_in_any_view(node, census, tmp_path):
    folder = census({"shy": node() | {"cpu": None, "memory": None, "gpus": None}})
    summary = census_report([folder], PRICING, OutputFolder(tmp_path))
    assert "$" not in "".join(terminal_lines(summary))
    tiles = re.findall("<b>(.*?)</b>", (tmp_path / "report.html").read_text())
    assert tiles == ["1", "Unknown", "Unknown", "Unknown", "Not priced"]
    figures = {row[0]: row[1] for row in openpyxl.load_workbook(tmp_path / "census.xlsx").active.values}
    assert (figures["Cores"], figures["GPUs"], figures["A month"]) == ("unknown", "unknown", "not priced")


def test_the_answer_when_little_or_nothing_is_wrong(node, census):
    def sentences(fleet, **more):
        return wording.answer(census_report([census(fleet, **more)], PRICING))

    assert sentences({"n1": node()}) == ["Nothing that could be checked on 1 node needs attention."]
    assert sentences({"n1": node(), "n2": None}) == [
        "1 of 2 nodes needs attention: 1 with a warning.",
        "Start with n2.",
    ]
    asleep = {"state": "powered_down"}
    assert sentences({"n1": None}, scheduler=asleep) == ["No node gave its facts, so nothing could be checked."]


@given(
    st.sets(st.from_regex(r"(gpu|a-long-name)[0-9]{1,2}\.(east|west)", fullmatch=True), min_size=1), st.integers(1, 80)
)
def test_a_shortened_list_names_real_hosts_and_counts_the_rest(hosts, width):
    text = wording.hosts({"hosts": in_natural_order(hosts), "folded": fold(hosts)}, width)
    names, _, rest = text.removesuffix(" more").partition(" and ")
    shown = expand(names)
    assert set(shown) <= hosts and len(shown) + int(rest or 0) == len(hosts)
    assert len(text) <= width or len(shown) == 1
