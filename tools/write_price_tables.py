"""Derives the tables of prices and speeds in plugins/plugin_utils/_prices/data from published figures.

    ./run python -m tools.write_price_tables HEPSCORE.csv MEASURED.csv INSTANCE_TYPES.json.gz SPOT_ADVISOR.csv.gz \\
        AWS.csv.gz AWS_SPOT.csv.gz AZURE.csv.gz AZURE_SHARES.csv GCP.csv.gz GPU_CLOUDS.csv

docs/prices.md says where each input is published. A list of prices has a row for each region and type.
"""

import csv
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from ansible_collections.hpc.insight.plugins.plugin_utils._prices.hardware import SMT_GAIN, cpu_key
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.providers import PROVIDERS
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.providers.aws import AWS, known_hardware

DATA = Path(__file__).resolve().parents[1] / "plugins/plugin_utils/_prices/data"
# EC2's processors are made for AWS. Each of these has a retail twin with a HEPScore23.
TWINS = {
    "7R13": "epyc 7763",
    "9R14": "epyc 9654",
    "9R45": "epyc 9655",
    "8375C": "xeon 8362",
    "8488C": "xeon 8480",
    "Neoverse-V2": "neoverse v2",
}
# The others are scaled by PassMark's single-thread score, from the first of these that matches.
RELATIVES = {"ARM": "Neoverse-V2", "AMD": "9R14", r"6975P|8559C|8477C|6455B": "8488C", "Intel": "8375C"}
# The same for the other clouds, by a part of the processor's or the family's name.
OTHER_TWINS = {
    "9V45|9B45": "epyc 9655",
    "9V74|9V84|9V33X|9B14|EPYC 4th|E5.Flex|cpu-d3": "epyc 9654",
    "7763|7V13|7B13|E4.Flex": "epyc 7763",
    "7V73X": "epyc 7773x",
    "7V12": "epyc 7742",
    "8573|8581C|6985P": "xeon 8592",
    "8481C|Sapphire": "xeon 8480",
    "8370C|8373C": "xeon 8362",
    "8273CL": "xeon 6258r",
    "8168": "xeon 6148",
}
UNSTATED_GHZ = 2
# The upper end of each of the Advisor's bands. The last is open, and is taken as 30%.
PERCENT_INTERRUPTED = {"<5%": 5, "5-10%": 10, "10-15%": 15, "15-20%": 20, ">20%": 30}


def rows_of(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def write(name, header, rows):
    with (DATA / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def cpu_scores(path):
    """For a physical core that runs one thread."""
    scores = defaultdict(lambda: {False: [], True: []})
    for row in rows_of(path):
        key = cpu_key(row["CPU"])
        cores = int(row["# Sockets"]) * int(row["Cores/Socket"])
        if key:
            scores[key][int(row["Ncores"]) > cores].append(float(row["Score"]) / cores)
    for found in scores.values():
        for has_smt, figures in found.items():  # A few machines were throttled or half used.
            found[has_smt] = [figure for figure in figures if figure > 0.6 * max(figures)]
    gains = [median(found[True]) / median(found[False]) for found in scores.values() if all(found.values())]
    assert round(median(gains), 2) == SMT_GAIN, median(gains)
    result = {}
    for key, found in sorted(scores.items()):
        result[key] = round(median(found[False] or [score / SMT_GAIN for score in found[True]]), 1)
    return result


def family_scores(path, scores):
    runs = defaultdict(list)
    for row in rows_of(path):
        if row["passmark_single_thread"]:
            runs[row["instance_type"].partition(".")[0]].append(row)
    processors = {
        family: Counter(row["processor"] for row in rows).most_common(1)[0][0] for family, rows in runs.items()
    }

    def passmark(families):
        return median(float(row["passmark_single_thread"]) for family in families for row in runs[family])

    result = {}
    for family, processor in processors.items():
        twin = next((name for name in TWINS if name in processor), None)
        relative = twin or next(name for pattern, name in RELATIVES.items() if re.search(pattern, processor))
        scale = 1 if twin else passmark([family]) / passmark(f for f in processors if relative in processors[f])
        result[family] = round(scores[TWINS[relative]] * scale, 1)
    return result


def family_rows(path, scores):
    efa_sizes, gpus = defaultdict(list), {}
    with gzip.open(path) as file:
        for name, entry in sorted(json.load(file).items()):
            family, _, size = name.partition(".")
            efa_sizes[family] += [size] if entry["NetworkInfo"].get("EfaSupported") else []
            for gpu in entry.get("GpuInfo", {}).get("Gpus", ()):
                gpus[family] = f"{gpu['Name']} {gpu['MemoryInfo']['SizeInMiB'] // 1024}GB"
    rows = [[family, scores.get(family), gpus.get(family), " ".join(sizes)] for family, sizes in efa_sizes.items()]
    return [row for row in rows if any(row[1:])]


def interruptions(path):
    """A type that the Advisor lacks takes the mean of its family in that region, or of the generation before."""
    known = defaultdict(list)
    for row in rows_of(path):
        for place in (row["region"], "anywhere"):
            for name in (row["instance_type"], row["instance_type"].partition(".")[0]):
                known[place, name].append(PERCENT_INTERRUPTED[row["interrupted_per_month"]])

    def percent(region, name):
        family = name.partition(".")[0]
        earlier = re.sub(r"\d+", lambda generation: str(int(generation[0]) - 1), family, count=1)
        places = [(place, each) for place in (region, "anywhere") for each in (name, family, earlier)]
        found = next(filter(None, map(known.get, places)), None)
        return found and round(mean(found))

    return percent


def aws_rows(prices, spot, instance_types, advisor):
    """Only the families that aws_shares.csv has are kept."""
    families = {row["family"] for row in rows_of(str(DATA / "aws_shares.csv"))}
    spot_prices = {(row["region"], row["name"]): row["spot"] for row in rows_of(spot)}
    percent = interruptions(advisor)
    with gzip.open(instance_types) as file:
        described = json.load(file)
    for row in rows_of(prices):
        key, known = (row["region"], row["name"]), known_hardware(row["name"])
        if known["family"] in families:
            processor = described[row["name"]]["ProcessorInfo"]
            yield (
                row
                | known
                | {
                    "architecture": "arm64" if "arm64" in processor["SupportedArchitectures"] else "x86_64",
                    "ghz": processor["SustainedClockSpeedInGhz"],
                    "spot": spot_prices.get(key),
                    "committed_1yr": row["reserved_1yr_all_upfront"],
                    "committed_3yr": row["reserved_3yr_all_upfront"],
                    "interrupted": key in spot_prices and percent(*key),
                }
            )


def other_rows(rows, scores):
    """Where a price is known to have risen, that holds for every row of the family that had the same price a GPU."""

    def before(row):
        return row["family"], float(row["on_demand"]) / max(int(row["gpus"]), 1)

    rises = {
        before(row): float(row["later_on_demand"]) / float(row["on_demand"])
        for row in rows
        if row.get("later_on_demand")
    }
    for row in rows:
        twin = next(
            (twin for names, twin in OTHER_TWINS.items() if re.search(names, row["cpu_model"] + row["family"])), None
        )
        risen = {"on_demand": float(row["on_demand"]) * rises[before(row)], "spot": ""} if before(row) in rises else {}
        yield row | risen | {"ghz": UNSTATED_GHZ, "core_score": scores.get(twin)}


def write_prices(provider, rows):
    sizes = ["name", "family", "architecture", "cores", "vcpus", "memory_gib", "ghz", "gpus", "gpu_model", "core_score"]
    rates = ["on_demand", "spot", "committed_1yr", "committed_3yr", "interrupted"]
    table = {}
    for row in rows:
        cells = table.setdefault(
            row["name"], {key: row[key] for key in sizes} | {"fast_network": "yes" * bool(row["fast_network"])}
        )
        cells[row["region"]] = "/".join(f"{float(row[key]):.8g}" if row.get(key) else "" for key in rates)
    header = [*sizes, "fast_network", *provider.regions]
    ordered = sorted(table.values(), key=lambda cells: (cells["family"], int(cells["vcpus"]), cells["name"]))
    write(f"{provider.key}.csv", header, [[cells.get(key) for key in header] for cells in ordered])


def write_azure_shares(path):
    """The newer region's shares come first, and win."""
    shares = {}
    for row in rows_of(path):
        shares.setdefault(
            row["family"], [row[f"{kind}_{years}yr"] for kind in ("reserved", "savings_plan") for years in (1, 3)]
        )
    header = ["family", "reservation 1yr", "reservation 3yr", "savings plan 1yr", "savings plan 3yr"]
    write("azure_shares.csv", header, [[family, *figures] for family, figures in sorted(shares.items())])


if __name__ == "__main__":
    hepscore, measured, instance_types, advisor, aws, aws_spot, azure, azure_shares, gcp, gpu_clouds = sys.argv[1:]
    scores = cpu_scores(hepscore)
    write("cpus.csv", ["model", "core_score"], scores.items())
    families = family_rows(instance_types, family_scores(measured, scores))
    write("aws_families.csv", ["family", "core_score", "gpu_model", "sizes_with_efa"], families)
    write_azure_shares(azure_shares)
    write_prices(AWS, aws_rows(aws, aws_spot, instance_types, advisor))
    for provider in PROVIDERS[1:]:
        rows = rows_of({"azure": azure, "gcp": gcp}.get(provider.key, gpu_clouds))
        write_prices(
            provider, other_rows([row for row in rows if row.get("provider", provider.key) == provider.key], scores)
        )
