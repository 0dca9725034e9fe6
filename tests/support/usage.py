"""Calls job_usage as plain Python, on synthetic Slurm exports."""

from tests.support.jobs import report

HOUR = 3600
DAY = 86400
MARCH = 1772323200  # 2026-03-01, UTC
# The starts of some months that are long over, in hours from MARCH.
OCTOBER, NOVEMBER, DECEMBER, JANUARY = (-24 * days for days in (151, 120, 90, 59))
HEADER = (
    "JobID|Partition|QOS|Account|User|Submit|Eligible|Start|End|ElapsedRaw|State|NNodes|NCPUS|NTasks|AllocTRES|"
    "TimelimitRaw|TotalCPU|MaxRSS|TRESUsageInTot|NodeList|ConsumedEnergyRaw|JobName"
)
USUAL_JOB = {"user": "ann", "project": "bio", "queue": "main", "qos": "normal", "name": "solve", "state": "COMPLETED"}
USUAL_JOB |= {"start": 0, "hours": 1, "waited": 0, "held": 0, "limit": None, "on": "n1"}
USUAL_JOB |= {"nodes": 1, "cores": 1, "gib": 1, "gpus": 0, "busy_cores": None, "peak_gib": None, "gpu_use": None}
USUAL_JOB |= {"gpu_model": None, "billing": None, "joules": None, "tasks": None}


def usage(folder, *src, **options):
    return report("job_usage", folder, *src, **options)


def sacct(folder, *jobs, name="sacct.txt"):
    """Each job has the keys in which it differs from USUAL_JOB. Times are hours, and `start` counts from MARCH."""
    lines = [HEADER]
    for number, job in enumerate(jobs, start=1):
        lines += _lines({"id": number} | USUAL_JOB | job)
    (folder / name).write_text("\n".join(lines) + "\n")
    return folder / name


def _lines(job):
    start, seconds = MARCH + round(job["start"] * HOUR), round(job["hours"] * HOUR)
    submit = start - round(job["waited"] * HOUR)
    run = [start, start + seconds, seconds, job["state"], job["nodes"], job["cores"]]
    tres = f"cpu={job['cores']},mem={job['gib']}G,gres/gpu={job['gpus']}"
    tres += f",gres/gpu:{job['gpu_model']}={job['gpus']}" * bool(job["gpu_model"])
    tres += f",billing={job['billing']}" * bool(job["billing"])
    limit = job["limit"] and round(job["limit"] * 60)
    cpu = job["busy_cores"] and _clock(round(job["busy_cores"] * seconds))
    peak = job["peak_gib"] and f"{job['peak_gib'] / (job['tasks'] or job['nodes'])}G"
    gpu = None if job["gpu_use"] is None else f"gres/gpuutil={100 * job['gpus'] * job['gpu_use']:.0f}"
    names = [job[key] for key in ("id", "queue", "qos", "project", "user")]
    times = [submit, submit + round(job["held"] * HOUR)]
    rows = [[*names, *times, *run, None, tres, limit, cpu, None, None, job["on"], job["joules"], job["name"]]]
    if peak or gpu:
        step = [f"{job['id']}.0", None, None, None, None, start, start]
        rows.append([*step, *run, job["tasks"] or job["nodes"], None, None, cpu, peak, gpu, job["on"], None, "step"])
    return ["|".join("" if cell is None else str(cell) for cell in row) for row in rows]


def _clock(seconds):
    return f"{seconds // HOUR:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def by_name(rows, key=None):
    return {row["name"]: row[key] if key else row for row in rows}


def text_of(message):
    return message.get_body(["plain"]).get_content()
