"""The rest of the bill: storage, data that leaves AWS, and fixed costs."""

from dataclasses import dataclass

from ..._common.units import HOURS_PER_MONTH

_GB_PER_TB = 1000
# AWS's list prices for data that leaves its US and European regions: TB a month, and USD a GB up to there.
_EGRESS_STEPS = ((10, 0.09), (50, 0.085), (150, 0.07), (float("inf"), 0.05))


@dataclass(frozen=True)
class OtherCosts:
    """The options of those names. None means that it was not given."""

    storage_tb: float | None
    storage_usd_per_gb_month: float
    egress_tb_per_month: float | None
    ebs_gib: float | None
    ebs_usd_per_gib_month: float
    fixed_usd_per_month: float | None

    def ebs(self, instance_hours: float) -> float:
        """USD for the volumes of instances that run so long."""
        return (self.ebs_gib or 0) * self.ebs_usd_per_gib_month * instance_hours / HOURS_PER_MONTH

    def per_year(self, instance_hours_per_year: float) -> dict[str, float]:
        """USD a year for `storage`, which includes EBS, `egress` and `fixed`."""
        shared_storage = 12 * (self.storage_tb or 0) * _GB_PER_TB * self.storage_usd_per_gb_month
        return {
            "storage": shared_storage + self.ebs(instance_hours_per_year),
            "egress": 12 * _egress_per_month(self.egress_tb_per_month or 0),
            "fixed": 12 * (self.fixed_usd_per_month or 0),
        }

    def not_given(self) -> list[str]:
        """Each cost that is left out, with the option that adds it."""
        names = {
            "shared storage (storage_tb)": self.storage_tb,
            "data sent out of AWS (egress_tb_per_month)": self.egress_tb_per_month,
            "EBS volumes (ebs_gib)": self.ebs_gib,
            "head nodes, licences, support and staff (fixed_usd_per_month)": self.fixed_usd_per_month,
        }
        return [name for name, value in names.items() if value is None]


def _egress_per_month(terabytes: float) -> float:
    usd = paid_terabytes = 0.0
    for up_to, usd_per_gb in _EGRESS_STEPS:
        step = min(terabytes, up_to) - paid_terabytes
        usd += step * _GB_PER_TB * usd_per_gb
        paid_terabytes += step
    return usd
