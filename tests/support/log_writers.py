"""Writes the same synthetic jobs in every log format."""

import json
import time
from typing import NamedTuple


class Job(NamedTuple):
    id: int
    submit: int
    wait: int
    seconds: int
    cores: int
    mib_per_core: int
    name: str = "job"

    @property
    def start(self):
        return self.submit + self.wait

    @property
    def end(self):
        return self.start + self.seconds

    @property
    def mib(self):
        return self.cores * self.mib_per_core


def _iso(epoch):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))


def _clock(seconds):
    return f"{seconds // 86400}-{time.strftime('%H:%M:%S', time.gmtime(seconds))}".removeprefix("0-")


def slurm(jobs):
    yield "JobID|JobName|User|Partition|Submit|Start|End|Elapsed|State|NNodes|NCPUS|ReqMem|MaxRSS\n"
    for j in jobs:
        times = f"{_iso(j.submit)}|{_iso(j.start)}|{_iso(j.end)}|{_clock(j.seconds)}"
        yield f"{j.id}|{j.name}|u{j.id % 50}|q|{times}|COMPLETED|1|{j.cores}|{j.mib_per_core}Mc|\n"


def gridengine(jobs):
    for j in jobs:
        yield (
            f"all.q:n1:g:u{j.id % 50}:{j.name.replace(':', '_')}:{j.id}:sge:0:{j.submit}:{j.start}:{j.end}:0:0:"
            f"{j.seconds}:{'0:' * 17}NONE:dept:smp:{j.cores}:0:1.5:0.1:0.1:-l h_vmem={j.mib_per_core}M "
            f"-pe smp {j.cores}:0.0:NONE:1048576:0:0\n"
        )


def gridengine_json(jobs):
    for j in jobs:
        times = {"submission_time": j.submit * 10**6, "start_time": j.start * 10**6, "end_time": j.end * 10**6}
        record = {"job_number": j.id, "qname": "all.q", "owner": f"u{j.id % 50}", "job_name": j.name, **times}
        request = {"slots": j.cores, "granted_pe": "smp", "category": f"-l h_vmem={j.mib_per_core}M"}
        yield json.dumps(record | request | {"failed": 0, "exit_status": 0, "usage": {"eusage": {"cpu": 1.5}}}) + "\n"


def pbs(jobs):
    for j in jobs:
        yield (
            f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(j.end))};E;{j.id}.server;user=u{j.id % 50} group=g "
            f"jobname=job queue=q ctime={j.submit} qtime={j.submit} etime={j.submit} start={j.start} "
            f"exec_host=n1/0*{j.cores} exec_vnode=(n1:ncpus={j.cores}:mem={j.mib * 1024}kb) "
            f"Resource_List.mem={j.mib}mb Resource_List.ncpus={j.cores} Resource_List.walltime=400:00:00 end={j.end} "
            "Exit_status=0 resources_used.cput=00:00:01 resources_used.mem=1024kb\n"
        )


def lsf(jobs):
    for j in jobs:
        name = j.name.replace('"', '""')
        yield (
            f'"JOB_FINISH" "10.1" {j.end} {j.id} 1000 0 {j.cores} {j.submit} 0 0 {j.start} "u{j.id % 50}" "q" '
            f'"select[type==any] rusage[mem={j.mib}]" "" "" "login" "/home/u" "" "" "" "1.{j.id}" 0 1 "{j.cores}*n1" '
            f'64 1.00 "{name}" "run it" 1.0 0.5 {"0 " * 17}"" "default" 0 {j.cores} "" "" 0 1024 2048 "" "" "" "" 0\n'
        )


def _ad(j):
    return {
        "ClusterId": j.id,
        "ProcId": 0,
        "JobStatus": 4,
        "Owner": f"u{j.id % 50}",
        "QDate": j.submit,
        "JobStartDate": j.start,
        "CompletionDate": j.end,
        "RemoteWallClockTime": j.seconds,
        "RequestCpus": j.cores,
        "RequestMemory": j.mib,
    }


def htcondor(jobs):
    for j in jobs:
        yield "".join(f"{name} = {json.dumps(value)}\n" for name, value in _ad(j).items()) + "*** ProcId = 0\n"


def htcondor_json(jobs):
    yield "[\n"
    for index, j in enumerate(jobs):
        yield ("," if index else "") + json.dumps(_ad(j)) + "\n"
    yield "]\n"


def accelerator(jobs):
    for j in jobs:
        yield f"{j.id:09} {j.submit} {j.start} {j.end} {{linux CORES/{j.cores} RAM/{j.mib}}} 0 1 2 1500 0\n"


def swf(jobs):
    yield "; Version: 2.2\n; UnixStartTime: 1000000000\n"
    for j in jobs:
        yield (
            f"{j.id} {j.submit - 10**9} {j.wait} {j.seconds} {j.cores} -1 -1 {j.cores} -1 {j.mib_per_core * 1024} 1 "
            f"{j.id % 50} 1 1 1 -1 -1 -1\n"
        )


def job_csv(jobs):
    yield "job_id,num_cores,max_mem_gb,num_hosts,submit_time,start_time,finish_time,name\n"
    for j in jobs:
        name = j.name.replace('"', '""')
        yield f'{j.id},{j.cores},{j.mib / 1024},1,{_iso(j.submit)},{_iso(j.start)},{_iso(j.end)},"{name}"\n'


def job_json(jobs):
    for j in jobs:
        record = {"job_id": j.id, "num_cores": j.cores, "max_mem_gb": j.mib / 1024, "name": j.name}
        yield json.dumps(record | {"submit_time": j.submit, "start_time": _iso(j.start), "run_time": j.seconds}) + "\n"


WRITERS = {
    writer.__name__: writer
    for writer in (
        *(slurm, gridengine, gridengine_json, pbs, lsf, htcondor, htcondor_json, accelerator, swf, job_csv, job_json),
    )
}
