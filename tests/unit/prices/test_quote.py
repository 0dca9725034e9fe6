"""A vendor's quote as a price list."""

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import Currency
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.quote import read_quote
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import cost, job_csv

QUOTE = "type,cores,memory,gpus,on demand,3 years\nsmall,16,64,0,0.5,0.25\nbig,96,1024,8x H100,20,\n"
EXPECTED = [("small", 16, 64, 0, 0.5, 0.25), ("big", 96, 1024, 8, 20, None)]


def read(folder, text, name="acme.csv"):
    if text:
        (folder / name).write_text(text)
    (prices,) = read_quote(folder / name, None, Currency()).values()
    return [
        (t.name, t.cores, t.memory_bytes / 2**30, t.gpus, t.on_demand, t.instance_plan.get("3yr All Upfront"))
        for t in prices.types
    ]


@pytest.mark.parametrize(
    "text",
    [
        QUOTE,
        "Offer 17\n\n" + QUOTE.replace(",", ";").replace("0.5", "0,5").replace("0.25", "0,25") + ";;;;;\n",
        "SKU,vCPUs,RAM (GB),GPUs,GPU model,Price per hour (USD),3-year commitment\n"
        "small,32,64,-,,$0.50,$0.25\nbig,192,1 TiB,8,H100,$20.00,n/a\n",
    ],
    ids=["plain", "european", "vendors"],
)
def test_a_quote_as_people_save_it(text, tmp_path):
    assert read(tmp_path, text) == EXPECTED


def test_a_quote_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Quote"], ["Type", "Cores", "Memory", "GPUs", "On demand", "3 years"], EXPECTED[0]):
        book.active.append(row)
    book.save(tmp_path / "acme.xlsx")
    assert read(tmp_path, "", "acme.xlsx") == EXPECTED[:1]


@given(st.integers(1, 512), st.integers(52, 9000), st.integers(1, 99_999))
def test_any_figures_come_back(tmp_path_factory, cores, gib, cents):
    text = f"type,cores,memory,price\nt,{cores},{gib},{cents / 100:.2f}\n"
    assert read(tmp_path_factory.getbasetemp(), text) == [("t", cores, gib, 0, cents / 100, None)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5,", "cheap,", "line 2: on demand"),
        ("0.25", "180", "line 2: a rate is above the price on demand"),
        ("8x H100", "8x Z9", "line 3: the GPU of big is not known"),
        ("big", "small", "line 3: small is listed twice"),
        ("on demand", "price (EUR)", "line 1: the quote is in EUR, but currency is USD"),
        ("on demand", "price (per month)", "line 1: the rates seem not to be for an hour"),
        ("type,", "All prices in EUR\ntype,", "line 1: the quote is in EUR"),
        ("type,", ",,,,Price per GPU-hour\ntype,", "line 1: the rates seem not"),
        ("3 years\nsmall,16,64,0,0.5,0.25", "unit\nsmall,16,64,0,0.5,month", "line 2: the rates seem not"),
        ("1024", "1.5", "line 3: 1.5 GiB is too little for 96 cores"),
        ("memory", "notes", "line 1: this is neither a price catalog nor a quote"),
    ],
)
def test_a_wrong_quote_names_the_line(old, new, message, tmp_path):
    with pytest.raises(InsightError, match=f"acme.csv, {message}"):
        read(tmp_path, QUOTE.replace(old, new))


def test_a_quote_is_listed_beside_the_clouds_and_gets_no_second_discount(tmp_path):
    (tmp_path / "acme.csv").write_text(QUOTE)
    log = job_csv(tmp_path, {"num_cores": 16, "max_mem_gb": 32, "run_time": 36000})
    options = {"prices": tmp_path / "acme.csv", "discount": 0.1}
    result = cost(tmp_path, log, **options)
    assert (result["cost"]["region"], result["regions"]["quote:acme"]["total"]) == ("us-east-1", 5)
    assert cost(tmp_path, log, regions=["quote"], **options)["cost"]["total"] == 5


def test_what_a_quote_cannot_run_and_its_unused_columns_are_named(tmp_path):
    (tmp_path / "acme.csv").write_text("type,cores,memory,price,network,term\nsmall,16,64,0.5,25 GbE (no RDMA),0.3\n")
    log = job_csv(tmp_path, {"num_cores": 64, "num_hosts": 4})
    notices = " ".join(cost(tmp_path, log, prices=tmp_path / "acme.csv", regions=["quote"])["notices"])
    assert "these columns are not used: term." in notices and "quote:acme cannot run 100% of the work" in notices
