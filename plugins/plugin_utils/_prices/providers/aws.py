"""Amazon's EC2."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from ..hardware import gpu_named, table
from ..model import TERMS, InstanceType, Provider, Shares, Term

# Plain compute, general and memory families leave out their variants with local disks or a faster network.
_MAIN_FAMILY = re.compile(r"(?:([cmr])(\d+)[aig]|(x|hpc|g|p)(\d+)[a-z0-9-]*)")
_OTHER_REGIONS = """us-east-2 us-west-2 ca-central-1 eu-west-1 eu-west-2 eu-central-1 eu-north-1 ap-northeast-1
    ap-southeast-1 ap-southeast-2 ap-south-1"""


class Aws(Provider):
    """Its regions have no prefix."""

    key = "aws"
    name = "AWS"
    service = "EC2"
    usual_region = "us-east-1"
    regions = {usual_region: "2026-08"} | dict.fromkeys(_OTHER_REGIONS.split(), "2026-05")
    source = "AWS's list prices, as published in ybastide/cloud-pricing and by Vantage"
    estimated = ("spot", "plan")
    fast_network = "EFA"
    arm = "Graviton"
    plan, plans = "Savings Plan", "Savings Plans"
    family_plan = "EC2 Instance Savings Plan"
    flexible_plan = "Compute Savings Plan"
    short_names = ("ESP", "CSP")
    commitments_heading = "EC2 Savings Plan (ESP)"  # as the HPC Cost Simulator has it
    about_plans = (
        "A Savings Plan is a promise to spend so much in every hour for one or three years, in return for lower rates. "
        "An EC2 Instance Savings Plan covers one family in one region. A Compute Savings Plan covers any instance, for "
        "a smaller discount."
    )

    def region_name(self, region: str) -> str:
        """Return the region as it is."""
        return region

    def plan_shares(self, family: str, listed: Mapping[int, float | None]) -> tuple[Shares, Shares]:
        """Scale the family's older shares for every term to the type's own rate for Reserved Instances."""
        older = _older_shares()[family]
        instance, compute = {}, {}
        for term in TERMS:
            all_upfront = older[f"instance {Term(term.years, 'All Upfront')}"]
            factor = (listed[term.years] or all_upfront) / all_upfront
            instance[str(term)], compute[str(term)] = (
                older[f"{kind} {term}"] * factor for kind in ("instance", "compute")
            )
        return instance, compute

    def recent_families(self, types: Iterable[InstanceType]) -> set[str]:
        """Return the two newest generations of each compute, general, memory and GPU line, and all for HPC."""
        lines: dict[tuple[str, str], dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for instance_type in types:
            match = _MAIN_FAMILY.fullmatch(instance_type.family)
            if not match:
                continue
            line, generation = filter(None, match.groups())
            if instance_type.gpus or line not in ("g", "p"):  # Some g types have only part of a GPU.
                lines[line, instance_type.architecture][int(generation)].add(instance_type.family)
        families = set()
        for (line, _), generations in lines.items():
            for newest in sorted(generations)[0 if line == "hpc" else -2 :]:
                families |= generations[newest]
        return families

    def usual_families(self, types: Sequence[InstanceType], everywhere: Iterable[InstanceType]) -> set[str]:
        """Return the region's families that are recent anywhere, and those with a known GPU.

        So a region does not look cheaper for lacking the newest generation. It gets an older one only where it has no
        recent one of that kind, such as c6a where there is no c7a.
        """
        families = self.recent_families(everywhere) & {instance_type.family for instance_type in types}
        for family in sorted(self.recent_families(types), reverse=True):
            if _kind_of(family) not in map(_kind_of, families):
                families.add(family)
        return families | {each.family for each in types if each.gpus and gpu_named(each.gpu_model or "")}


AWS = Aws()


def _kind_of(family: str) -> str:
    return re.sub(r"\d+", "", family)


@cache
def _older_shares() -> dict[str, dict[str, float]]:
    rows = table("aws_shares.csv")
    return {row["family"]: {key: float(text) for key, text in row.items() if "yr" in key} for row in rows}


@cache
def _families() -> dict[str, dict[str, str]]:
    return {row["family"]: row for row in table("aws_families.csv")}


def known_hardware(type_name: str) -> dict[str, Any]:
    """Look up the fields of a type that no price file has. All is unknown for a family newer than the table."""
    family, _, size = type_name.partition(".")
    row = _families().get(family, {})
    return {
        "family": family,
        "fast_network": size in row.get("sizes_with_efa", "").split(),
        "gpu_model": row.get("gpu_model") or None,
        "core_score": float(row.get("core_score") or 0) or None,
    }
