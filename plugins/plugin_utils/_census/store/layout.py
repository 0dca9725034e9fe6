"""The names of the files and folders in a census folder."""

from urllib.parse import quote

NODES = "nodes"  # HOST.json
TEXTS = "cluster-info"  # HOST/*.txt
PREVIOUS = "previous"  # the NODES of the run before
RETIRED = "retired"  # the NODES and TEXTS of hosts that have left the inventory
REPORT_JSON = "census.json"
METRICS = "census.prom"
LIMITED = "limited"  # the report on some of the hosts
BASELINES = "acknowledged.json"  # how bad each finding was when it was acknowledged
DRAINS = "drains.json"

# How a text file starts if its command gave no output. An empty dmesg.txt would read as a clean log.
UNREADABLE_MARK = "# unreadable: "


def file_name(host: str) -> str:
    """Make a file name of a host's whole name, so that no two hosts share one and none leads out of the folder."""
    name = quote(host, safe=":@+")
    if name.startswith("."):
        return "%2E" + name[1:]
    return name
