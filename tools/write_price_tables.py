"""Derives the tables of speeds, EFA, GPUs and spot in plugins/plugin_utils/_prices/data from published figures.

    ./run python -m tools.write_price_tables HEPSCORE.csv MEASURED.csv INSTANCE_TYPES.json.gz SPOT_ADVISOR.csv.gz

docs/prices.md says where each input is published.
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


def spot_rows(path):
    """A type that the Advisor lacks takes the mean of its family in that region, or of the generation before."""
    listed = rows_of(str(DATA / "list_prices.csv"))
    regions = list(listed[0])[8:]
    known = defaultdict(list)
    for row in rows_of(path):
        figures = (int(row["saving_percent"]), PERCENT_INTERRUPTED[row["interrupted_per_month"]])
        family = row["instance_type"].partition(".")[0]
        for place in (row["region"], "anywhere"):
            for name in (row["instance_type"], family):
                known[place, name].append(figures)
    rows = []
    for row in listed:
        family = row["name"].partition(".")[0]
        earlier = re.sub(r"\d+", lambda generation: str(int(generation[0]) - 1), family, count=1)
        cells = []
        for region in regions:
            places = [(place, name) for place in (region, "anywhere") for name in (row["name"], family, earlier)]
            found = next(filter(None, map(known.get, places)), [])
            is_sold = row[region] and row["sold_as_spot"] == "1" and found
            cells.append(" ".join(str(round(mean(part))) for part in zip(*found, strict=True)) if is_sold else "")
        if any(cells):
            rows.append([row["name"], *cells])
    return ["name", *regions], rows


if __name__ == "__main__":
    hepscore, measured, instance_types, advisor = sys.argv[1:]
    scores = cpu_scores(hepscore)
    write("cpus.csv", ["model", "core_score"], scores.items())
    families = family_rows(instance_types, family_scores(measured, scores))
    write("families.csv", ["family", "core_score", "gpu_model", "sizes_with_efa"], families)
    write("spot.csv", *spot_rows(advisor))
