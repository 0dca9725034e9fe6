"""Lambda's GPU cloud."""

from ..model import Provider


class Lambda(Provider):
    """It rents only GPUs, on demand, at one price in all its regions."""

    key = "lambda"
    name = service = "Lambda"
    regions = dict.fromkeys(["any"], "2026-07")
    source = "Lambda's list prices, as published in skypilot-org/skypilot-catalog"
    caveat = "The B200 has its higher price of 2026-09, and others may have risen too."
    fast_network = "InfiniBand"

    def place(self, region: str) -> str:
        """Name no region."""
        return self.service
