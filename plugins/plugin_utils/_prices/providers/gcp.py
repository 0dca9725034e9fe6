"""Google Cloud's Compute Engine."""

from collections.abc import Iterable

from ..model import InstanceType, Provider, Term

_OLDER = {"c2d", "n2d"}


class GoogleCloud(Provider):
    """Only its resource-based commitments are known, and not its flexible ones."""

    key = "gcp"
    name = service = "Google Cloud"
    regions = dict.fromkeys(
        ["us-central1", "us-east4", "europe-west3", "europe-west4", "asia-northeast1", "asia-southeast1"], "2026-07"
    )
    source = "Google's list prices, as published in Cyclenerd/google-cloud-pricing-cost-calculator"
    estimated = ("spot",)
    arm = "Axion"
    plan, plans = "committed use discount", "committed use discounts"
    family_plan = "Resource-based commitment"
    about_plans = (
        "A committed use discount pays for vCPUs, memory and GPUs of one machine series in one region, in every hour "
        "of one or three years, at a lower rate. Commit to as many as come to the sum an hour. It is billed monthly."
    )

    def term(self, wanted: Term) -> Term:
        """Return the same length with nothing upfront."""
        return Term(wanted.years, "No Upfront")

    def recent_families(self, types: Iterable[InstanceType]) -> set[str]:
        """Leave out the series of which there are two newer generations."""
        return super().recent_families(types) - _OLDER
