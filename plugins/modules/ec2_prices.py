# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: ec2_prices
short_description: Build a dated catalog of EC2 instance types and prices
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Gets instance types, on-demand prices, spot prices by zone, and the rates of EC2 Instance and Compute Savings Plans
    for every term, all for Linux on shared tenancy. M(hpc.insight.job_cost) takes the catalog as C(prices).
  - The file is replaced only when every call for every region has succeeded. Other regions in it are kept.
  - It needs the IAM rights C(ec2:DescribeInstanceTypes), C(ec2:DescribeSpotPriceHistory), C(pricing:GetProducts) and
    C(savingsplans:DescribeSavingsPlansOfferingRates).
requirements: [boto3]
extends_documentation_fragment: [hpc.insight.aws]
attributes:
  check_mode:
    description: Makes the same calls, which only read, and says whether the file would change.
    support: full
  diff_mode:
    description: Shows no differences.
    support: none
options:
  dest:
    description: The catalog, a JSON file on the controller.
    type: path
    default: hpc-insight-output/ec2_prices.json
  regions:
    description: The regions to price. If not set, O(region).
    type: list
    elements: str
  max_age_days:
    description: A region is fetched again once its prices are this many days old. V(0) always fetches.
    type: int
    default: 7
  spot_days:
    description: Each zone's spot price is the mean over this many past days, up to 90. V(0) takes the present price.
    type: float
    default: 7
notes:
  - It has been tested against AWS's service models and recorded replies, and not with a real AWS account.
seealso:
  - module: hpc.insight.job_cost
"""

EXAMPLES = r"""
- name: Get this week's prices
  hpc.insight.ec2_prices:
    dest: prices.json
    regions: [us-east-1]

- name: Price a history with them
  hpc.insight.job_cost:
    src: [sacct.txt]
    prices: prices.json
"""

RETURN = r"""
path:
  description: The catalog's path.
  returned: success
  type: str
fetched:
  description: The regions that were missing or too old, and so were fetched.
  returned: success
  type: list
  elements: str
regions:
  description: For each region in the catalog, its date C(as_of) and the number of its C(instance_types).
  returned: success
  type: dict
  sample: {us-east-1: {as_of: "2026-01-31", instance_types: 900}}
"""
