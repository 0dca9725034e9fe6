# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: ec2_prices
short_description: Build a dated catalog of EC2 instance types and prices
version_added: 1.0.0
author: hpc.insight contributors
description:
  - Asks AWS for the current prices of EC2's servers, and writes them to a file, called a catalog. Give that file to
    M(hpc.insight.job_cost) as C(prices), in place of the older and partly estimated prices that come with it.
  - It gets the list prices (on demand), the prices of spare capacity (spot) in each zone of a region, and the rates of
    both kinds of Savings Plan, which are discounts for a promise to spend. All are for Linux on shared hardware.
  - The file is replaced only when every call for every region has succeeded. Other regions in it are kept.
    A region with a C(source) of your own is never replaced.
  - It needs an AWS account, with the rights C(ec2:DescribeInstanceTypes), C(ec2:DescribeSpotPriceHistory),
    C(pricing:GetProducts) and C(savingsplans:DescribeSavingsPlansOfferingRates).
requirements: [boto3]
extends_documentation_fragment: [hpc.insight.mode, hpc.insight.aws]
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
    description: The AWS regions to get prices for. If not set, it is only O(region).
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
