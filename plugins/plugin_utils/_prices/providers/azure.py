"""Microsoft Azure."""

from collections.abc import Iterable, Mapping
from functools import cache

from ..hardware import table
from ..model import InstanceType, Provider, Shares, however_paid

_REGIONS = "eastus southcentralus westeurope polandcentral japaneast southeastasia"


class Azure(Provider):
    """Its commitments are known for one region, and are taken to be the same share of the price in the others."""

    key = "azure"
    name = service = "Azure"
    regions = dict.fromkeys(_REGIONS.split(), "2026-06") | dict.fromkeys(["swedencentral"], "2026-08")
    source = "Azure's list prices, as published in Azure/karpenter-provider-azure and andy-diericks/azure-pricing-radar"
    caveat = "A listed price does not prove that the region has the type."
    estimated = ("spot", "plan")
    fast_network = "InfiniBand"
    arm = "Cobalt"
    plan, plans = "reservation", "reservations or savings plans"
    family_plan = "Reservation"
    flexible_plan = "Savings plan for compute"
    short_names = ("Reservation", "Savings Plan")
    about_plans = (
        "A reservation pays for virtual machines of one series in one region, in every hour of one or three years, at "
        "a lower rate. Buy as many as come to the sum an hour. A savings plan covers any series, and saves less."
    )

    def spellings(self, instance_type: InstanceType) -> Iterable[str]:
        """Also take a name without the Standard_ that all start with."""
        return [instance_type.name, instance_type.name.removeprefix("Standard_"), instance_type.family]

    def plan_shares(self, family: str, listed: Mapping[int, float | None]) -> tuple[Shares, Shares]:
        """Fill in the series' usual shares, where there are any. Paying monthly costs no more."""
        usual = _shares().get(family, {})
        reserved = {years: listed[years] or usual.get(f"reservation {years}yr") for years in listed}
        return however_paid(reserved), however_paid({years: usual.get(f"savings plan {years}yr") for years in listed})

    def recent_families(self, types: Iterable[InstanceType]) -> set[str]:
        """Leave out the fifth generation of the general series, of which there are two newer ones."""
        return {each.family for each in types if not (each.family[0] in "DE" and each.family.endswith("_v5"))}


@cache
def _shares() -> dict[str, dict[str, float]]:
    rows = table("azure_shares.csv")
    return {row["family"]: {key: float(text) for key, text in row.items() if text and "yr" in key} for row in rows}
