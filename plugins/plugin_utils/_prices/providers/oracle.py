"""Oracle Cloud Infrastructure."""

from ..model import Provider


class Oracle(Provider):
    """Some sizes of its flexible shapes stand for all."""

    key = "oracle"
    name = service = "Oracle Cloud"
    regions = dict.fromkeys(["eu-amsterdam-1", "eu-stockholm-1"], "")
    source = "Oracle's list prices, as published in skypilot-org/skypilot-catalog"
    caveat = "Its HPC shapes are left out, since no price for them was found."
