"""Sums of money as people read them, in the currency of the report that is being made. None is shown as a dash."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from .errors import InsightError, require
from .formatting import UNKNOWN


@dataclass(frozen=True)
class Currency:
    """A currency, and what a US dollar is worth in it, if that is known."""

    code: str = "USD"
    symbol: str = "$"
    decimals: int = 2
    per_usd: float | None = 1

    @property
    def cents(self) -> int:
        """How many of its smallest units make one. For the yen, that is 1."""
        return int(10**self.decimals)

    def rate_for_cloud_prices(self) -> float:
        """Return what a dollar is worth, or refuse if that was not given."""
        if self.per_usd is None:
            raise InsightError(
                f"currency is {self.code}, and cloud prices are in USD. Set currency_per_usd to what one dollar costs "
                f"in {self.code}."
            )
        return self.per_usd


_in_force = ContextVar("currency", default=Currency())  # noqa: B039  # It is frozen.


def currency_from(code: str, per_usd: float | None) -> Currency:
    """Check the options `currency` and `currency_per_usd`."""
    code = code.strip().upper()
    if code == "USD":
        if per_usd not in (None, 1):
            raise InsightError(f"currency_per_usd is {per_usd:g}, but currency is USD. Set currency too, such as EUR.")
        return Currency()
    require(f"The currency {code}", "babel")
    from babel import numbers

    if not numbers.is_currency(code):
        raise InsightError(f"currency: {code!r} is not a currency's code. Give one of ISO 4217, such as EUR or GBP.")
    symbol = numbers.get_currency_symbol(code, "en_US")
    return Currency(code, symbol + "\u00a0" * symbol[-1].isalpha(), numbers.get_currency_precision(code), per_usd)


@contextmanager
def using(chosen: Currency) -> Iterator[None]:
    """Show all money in this currency until the block ends. Like a locale, it holds for every view at once."""
    token = _in_force.set(chosen)
    try:
        yield
    finally:
        _in_force.reset(token)


def currency() -> Currency:
    """Return the currency in force."""
    return _in_force.get()


def money(value: float | None, decimals: int | None = None) -> str:
    """Format a sum to the cent, or to so many decimals."""
    if value is None:
        return UNKNOWN
    decimals = currency().decimals if decimals is None else decimals
    sign = "-" if round(value, decimals) < 0 else ""
    return f"{sign}{currency().symbol}{abs(value):,.{decimals}f}"


def about_money(value: float | None) -> str:
    """Format an estimate to three figures at most. Only a sum under 10 keeps its cents."""
    if value is None:
        return UNKNOWN
    cent = 1 / currency().cents
    if 0 < value < cent / 2:
        return f"under {money(cent)}"
    if round(value, currency().decimals) == 0:
        return money(0, 0)
    if abs(value) < 9.995:
        return money(value)
    return money(float(f"{value:.3g}"), 0)


def published_rate(rate: float, figures: int = 8) -> str:
    """Format a rate with its cents, and with the further decimals that it needs for so many significant figures."""
    most = figures - 1 - math.floor(math.log10(rate or 1))
    needed = len(f"{rate:.{max(most, 0)}f}".partition(".")[2].rstrip("0"))
    return money(rate, max(needed, currency().decimals))
