"""In another currency, every sum is the dollar sum times the rate, and no dollar sign is left."""

import re

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import (
    about_money,
    currency_from,
    money,
    published_rate,
    using,
)

from tests.support.jobs import cost, report
from tests.support.usage import sacct, usage


def site(folder, log, rate, **currency):
    nodes = [{"nodes": 4, "cores": 16, "usd": 9000 * rate, "watts": 500}]
    options = {"rates": {"core_hour": 0.25 * rate}, "storage_tb": 5, "egress_tb_per_month": 3, "ebs_gib": 50}
    options |= {"fixed_usd_per_month": 100 * rate, "node_groups": nodes, "site": {"usd_per_kwh": 0.2 * rate}}
    return report("site_report", folder, log, **options, **currency)


def test_all_reports_in_yen(tmp_path):
    log = sacct(tmp_path, *({"start": 12 * day, "hours": 30, "cores": 16, "busy_cores": 4} for day in range(250)))
    usd, yen = site(tmp_path / "usd", log, 1), site(tmp_path, log, 100, currency="jpy", currency_per_usd=100)

    def sums(result):
        likely = result["job_cost"]["recommendation"]
        choices = [choice["npv"] for choice in result["capacity_plan"]["choices"].values() if choice]
        totals = [result["job_usage"]["charges"]["total"], result["job_cost"]["cost"]["total"]]
        return [*totals, likely["per_year"], *likely["parts"].values(), *choices]

    assert sums(yen) == pytest.approx([100 * each for each in sums(usd)], rel=1e-3)
    assert {yen[name]["currency"] for name in ("job_usage", "job_cost", "capacity_plan")} == {"JPY"}
    assert re.search(r"Savings Plans of ¥[\d.]+ \([\d.]+ USD\) an hour", yen["job_cost"]["answer"])
    for page in (tmp_path / "out").rglob("*.html"):
        text = re.sub(r"<script>\(.*?</script>", "", page.read_text().partition("<main>")[2], flags=re.DOTALL)
        assert "¥" in text and "$" not in text and not re.search(r"(?<!\d )(?<!one )USD", text), page
    for path in (tmp_path / "out").rglob("*.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
        formats = "".join({cell.number_format for cell in cells})
        assert '"¥"#,##0' in formats and "$" not in formats and '"¥"#,##0.00;' not in formats + ";", path


def test_charges_need_no_rate_of_exchange_and_are_in_whole_yen(tmp_path):
    log = sacct(tmp_path, {}, {"user": "bob"}, {"user": "cat"})
    charges = usage(tmp_path, log, currency="JPY", recover_usd="¥1,000")["charges"]
    assert [row["usd"] for row in charges["user"]] == [334, 333, 333]
    with pytest.raises(InsightError, match="Set currency_per_usd to what one dollar costs in JPY"):
        cost(tmp_path / "cost", log, currency="JPY")


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("USD", "-$1,234.50 $1,230 $0.0137 $2.00 $0.01837"),
        ("EUR", "-€1,234.50 €1,230 €0.0137 €2.00 €0.01837"),
        ("CHF", "-CHF_1,234.50 CHF_1,230 CHF_0.0137 CHF_2.00 CHF_0.01837"),
        ("JPY", "-¥1,234 ¥1,230 ¥0.0137 ¥2 ¥0.01837"),
    ],
)
def test_how_sums_and_rates_are_shown(code, shown):
    with using(currency_from(code, None)):
        rates = [published_rate(0.0137), published_rate(2.0000000001), published_rate(0.018372645, 4)]
        assert " ".join([money(-1234.5), about_money(1234.5), *rates]) == shown.replace("_", "\u00a0")


@pytest.mark.parametrize(("code", "rate", "cure"), [("Euro", None, "ISO 4217"), ("USD", 0.9, "Set currency too")])
def test_mistakes(code, rate, cure):
    with pytest.raises(InsightError, match=cure):
        currency_from(code, rate)
