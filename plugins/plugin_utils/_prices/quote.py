"""Reads a vendor's quote, as CSV or .xlsx, into price lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .._common.errors import InsightError
from .._common.formatting import first_few
from .._common.money import Currency
from .._common.option_values import figure_in
from .._common.sheets import ROWS_ABOVE_HEADER, Sheet, SheetRow, column_of, read_sheets
from .._common.units import GIB
from .hardware import core_score, gpu_named
from .model import Catalog, InstanceType, PriceList, Provider, however_paid

MOST_TYPES = 2000
MOST_REGIONS = 20
_HEADINGS = {
    "type": ("type", "instance type", "instance", "name", "sku", "shape", "flavor", "flavour", "size"),
    "cores": ("core", "physical core", "cpu core", "cpu"),
    "vcpus": ("vcpu", "thread"),
    "memory": ("memory", "ram", "mem"),
    "gpus": ("gpu", "gpu count", "number of gpu", "accelerator"),
    "gpu_model": ("gpu model", "gpu type"),
    "cpu_model": ("cpu model", "cpu type", "processor"),
    "network": ("fast network", "network", "interconnect", "rdma", "infiniband"),
    "on demand": ("on demand", "ondemand", "price", "rate", "hourly", "per hour"),
    "spot": ("spot", "preemptible"),
    "1 year": ("1 year", "1yr", "1 yr", "one year", "12 month"),
    "3 years": ("3 year", "3yr", "3 yr", "three year", "36 month"),
    "region": ("region", "location", "vendor", "provider"),
    "currency": ("currency",),
    "unit": ("unit", "billing unit", "period", "per"),
    "date": ("date", "as of", "quoted on"),
}
_RATES = ("on demand", "spot", "1 year", "3 years")
_FORMS = (
    "{}",
    "{} rate",
    "{} price",
    "committed {}",
    "reserved {}",
    "{} reserved",
    "{} term",
    "{} commitment",
    "{}s commitment",
    "hourly {}",
)
_CODES = "USD|EUR|GBP|CHF|[SN][EO]K|DKK|PLN|CZK|HUF|JPY|CNY|KRW|INR|BRL|ZAR|CAD|AUD|NZD|SGD"
_CURRENCY = rf"(?<![A-Za-z])(?:{_CODES})(?![A-Za-z])|[$€£¥₹]"
_UNIT = re.compile(rf"\(.*\)|{_CURRENCY}|(?i:(/|\bper |_per_|\ban )(hour|hr|h)\b|[ _]([mgt]i?b|usd)\b)")
_FAST = re.compile(
    r"(?i)yes|true|1|(?!.*\b(no|non|without)\b).*(infiniband|\bib\b|rdma|roce|efa|omni|slingshot|\b[ehnx]dr).*"
)
_CURE = "Give it a header with the columns type, cores, memory (GiB) and on demand (an hour)."
_LEAST_GIB_PER_CORE = 0.1
_NOTHING = ("", "-", "n/a")


class Vendor(Provider):
    """Whoever made a quote. Its prices are negotiated, and are in the site's currency."""

    key = "quote"
    name = service = "the quoted cloud"
    takes_discount = False

    def place(self, region: str) -> str:
        """Name the quote."""
        return f"the cloud of {region}"


_VENDOR = Vendor()


def read_quote(path: Path, encoding: str | None, currency: Currency) -> Catalog:
    """Read a price list for each region of the quote, or else one that is named after the file."""
    by_region: dict[str, dict[str, InstanceType]] = {}
    dates: dict[str, str | None] = {}
    unused: set[str] = set()
    sheets = read_sheets(path, encoding, "prices")
    for row in (row for sheet in sheets for row in _rows_below_header(sheet, currency)):
        region = _VENDOR.region_name(re.sub(r"\s+", "-", (row.text("region") or path.stem).casefold()))
        types, instance_type = by_region.setdefault(region, {}), row.instance_type()
        if types.setdefault(instance_type.name, instance_type) != instance_type:
            raise InsightError(
                f"{row.cells.location}: {instance_type.name} is listed twice. Give each row its own name."
            )
        unused.update(cell for at, cell in enumerate(row.header.cells) if cell and at not in row.columns.values())
        dates[region] = row.text("date").removesuffix(" 00:00:00") or dates.get(region)
        if len(types) > MOST_TYPES or len(by_region) > MOST_REGIONS:
            raise InsightError(
                f"{row.cells.location}: a quote may have {MOST_REGIONS} regions of {MOST_TYPES:,} types."
            )
    if not by_region:
        first = next((sheet[0].location for sheet in sheets if sheet), path)
        raise InsightError(f"{first}: this is neither a price catalog nor a quote with any rows. {_CURE}")
    source = f"the quote {path.name}, in {currency.code} for one instance and hour"
    notices = [
        f"{path.name}: these columns are not used: {first_few(sorted(unused))}. Rename any that hold a rate or GPUs."
    ] * bool(unused)
    return {
        name: PriceList(_VENDOR, name, dates[name], source, list(types.values()), notices=notices)
        for name, types in by_region.items()
    }


@dataclass(frozen=True)
class _Row:
    cells: SheetRow
    header: SheetRow
    columns: dict[str, int | None]

    def text(self, key: str, row: SheetRow | None = None) -> str:
        column = self.columns[key]
        text = "" if column is None else (row or self.cells).cell(column)
        return "" if text.casefold() in _NOTHING else text

    def figure(self, key: str, kind: str, is_needed: bool = False) -> float | None:
        text = re.sub(rf"{_CURRENCY}|/ ?(hour|hr|h)$", "", self.text(key)).strip()
        if not text and not is_needed:
            return None
        unit = (
            re.search(r"(?i)[mt]i?b", self.text(key, self.header)) if key == "memory" and text[-1:].isdigit() else None
        )
        figure = figure_in(text + (unit[0] if unit else ""), f"{self.cells.location}: {key}", kind)
        if not 0 <= figure < 1e9 or (is_needed and not figure):
            raise InsightError(f"{self.cells.location}: {key} is {self.text(key)!r}. Give a number above 0.")
        return figure

    def instance_type(self) -> InstanceType:
        name, location = self.text("type"), self.cells.location
        if not name or len(self.cells.cells) > len(self.header.cells):
            raise InsightError(f"{location}: it names no type, or has more cells than the header. Correct the row.")
        vcpus = self.figure("vcpus", "count", is_needed=not self.text("cores"))
        cores = self.figure("cores", "count", is_needed=not vcpus) or max((vcpus or 0) // 2, 1)
        gpus, gpu_model = self._gpus()
        on_demand = self.figure("on demand", "an_hour", is_needed=True) or 0
        spot, one_year, three_years = (self.figure(key, "an_hour") for key in _RATES[1:])
        if max(spot or 0, one_year or 0, three_years or 0) > on_demand:
            raise InsightError(
                f"{location}: a rate is above the price on demand. Give each for one hour of one instance."
            )
        memory_gib = self.figure("memory", "in_gib", is_needed=True) or 0
        if memory_gib < _LEAST_GIB_PER_CORE * cores:
            raise InsightError(f"{location}: {memory_gib:g} GiB is too little for {cores:g} cores. Write it as 2048.")
        return InstanceType(
            name=name,
            family=name,
            architecture="arm64"
            if re.search(r"(?i)\barm|neoverse|grace|graviton|altra", self.text("cpu_model"))
            else "x86_64",
            cores=max(int(cores), 1),
            vcpus=max(int(vcpus or cores), 1),
            memory_bytes=int(memory_gib * GIB),
            ghz=2,
            gpus=gpus,
            on_demand=on_demand,
            spot=spot or None,
            instance_plan=however_paid({1: one_year, 3: three_years}),
            # A vendor that sells to a cluster's owner quotes one, unless the column says otherwise.
            fast_network=self.columns["network"] is None or bool(_FAST.fullmatch(self.text("network"))),
            gpu_model=gpu_model,
            core_score=core_score(self.text("cpu_model")),
        )

    def _gpus(self) -> tuple[int, str | None]:
        """Read a count and a model, which may share a cell, as in "8x H100"."""
        count = re.fullmatch(r"(\d{1,3})(?:\.0+)?(?: ?[x\u00d7] ?| |$)(.*)", self.text("gpus") or "0")
        if not count:
            raise InsightError(f"{self.cells.location}: gpus is {self.text('gpus')!r}. Write it as 8, or as 8x H100.")
        model = self.text("gpu_model") or count[2] or re.sub(r"[.\-]", " ", self.text("type"))
        if int(count[1]) and not gpu_named(model):
            raise InsightError(
                f"{self.cells.location}: the GPU of {self.text('type')} is not known, so no job could be given it. "
                "Name a similar one, such as H100, in a column called GPU model."
            )
        return int(count[1]), model if int(count[1]) else None


def _rows_below_header(sheet: Sheet, currency: Currency) -> Iterator[_Row]:
    for number, header in enumerate(sheet[:ROWS_ABOVE_HEADER]):
        plain = replace(header, cells=[_UNIT.sub("", cell) or "price" * bool(cell) for cell in header.cells])
        columns = {key: column_of(plain, names, _FORMS) for key, names in _HEADINGS.items()}
        if (
            None in (columns["type"], columns["memory"], columns["on demand"])
            or columns["cores"] is columns["vcpus"] is None
        ):
            continue
        # A row with one cell is a note or the title of a section. Those may name a unit too.
        for note in (row for at, row in enumerate(sheet) if at < number or sum(map(bool, row.cells)) == 1):
            _check_units(" ".join(note.cells), note.location, currency)
        for cells in (row for row in sheet[number:] if sum(map(bool, row.cells)) > 1):
            row = _Row(cells, header, columns)
            units = f"{row.text('currency')} per {row.text('unit')}"
            _check_units(" ".join([*map(row.text, _RATES), units]), cells.location, currency)
            if cells.cells != header.cells:
                yield row
        return


def _check_units(text: str, location: str, currency: Currency) -> None:
    for named in re.findall(_CURRENCY, text):
        if named != currency.code and named not in currency.symbol:
            raise InsightError(f"{location}: the quote is in {named}, but currency is {currency.code}. Convert it.")
    if re.search(r"(?i)(/ ?|per |\(|\ba )(month|mo\b|day|year|v?[cg]pu|core)|monthly|\bcents?\b|(gpu|core)[- ]h", text):
        raise InsightError(
            f"{location}: the rates seem not to be for an hour of an instance. Convert them, and remove that remark."
        )
