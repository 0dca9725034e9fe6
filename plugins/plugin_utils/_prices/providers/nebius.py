"""Nebius AI Cloud."""

from ..model import Provider


class Nebius(Provider):
    """No rate for a commitment is published, and its network is not known."""

    key = "nebius"
    name = service = "Nebius"
    regions = dict.fromkeys(["eu-north1", "eu-west1", "us-central1"], "2026-05")
    source = "Nebius's list prices, as published in skypilot-org/skypilot-catalog"
    caveat = "The H100 and H200 have their higher prices of 2026-09, and others may have risen too."
    estimated = ("spot",)
    fast_network = "InfiniBand"
