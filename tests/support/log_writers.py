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
    for job in jobs:
        times = f"{_iso(job.submit)}|{_iso(job.start)}|{_iso(job.end)}|{_clock(job.seconds)}"
        yield f"{job.id}|{job.name}|u{job.id % 50}|q|{times}|COMPLETED|1|{job.cores}|{job.mib_per_core}Mc|\n"


def slurm_jobcomp(jobs):
    for job in jobs:
        yield (
            f"JobId={job.id} UserId=u{job.id % 50}(1000) GroupId=g(1000) Name={job.name} JobState=COMPLETED "
            f"Partition=q TimeLimit=UNLIMITED StartTime={_iso(job.start)} EndTime={_iso(job.end)} NodeList=n1 "
            f"NodeCnt=1 ProcCnt={job.cores} WorkDir=/home/u ReservationName= Tres=cpu={job.cores},mem={job.mib}M "
            f"Account=a QOS=normal WcKey= Cluster=unknown SubmitTime={_iso(job.submit)} EligibleTime=unknown "
            "DerivedExitCode=0:0 ExitCode=0:0 \n"
        )


def gridengine(jobs):
    for job in jobs:
        yield (
            f"all.q:n1:g:u{job.id % 50}:{job.name.replace(':', '_')}:{job.id}:sge:0:"
            f"{job.submit}:{job.start}:{job.end}:0:0:"
            f"{job.seconds}:{'0:' * 17}NONE:dept:smp:{job.cores}:0:1.5:0.1:0.1:-l h_vmem={job.mib_per_core}M "
            f"-pe smp {job.cores}:0.0:NONE:1048576:0:0\n"
        )


def gridengine_json(jobs):
    for job in jobs:
        times = {"submission_time": job.submit * 10**6, "start_time": job.start * 10**6, "end_time": job.end * 10**6}
        record = {"job_number": job.id, "qname": "all.q", "owner": f"u{job.id % 50}", "job_name": job.name, **times}
        request = {"slots": job.cores, "granted_pe": "smp", "category": f"-l h_vmem={job.mib_per_core}M"}
        yield json.dumps(record | request | {"failed": 0, "exit_status": 0, "usage": {"eusage": {"cpu": 1.5}}}) + "\n"


def _ctime(epoch):
    return time.asctime(time.gmtime(epoch))


def qacct(jobs):
    for job in jobs:
        yield (
            f"{'=' * 62}\nqname        all.q\nhostname     n1\nowner        u{job.id % 50}\njobname      {job.name}\n"
            f"jobnumber    {job.id}\ntaskid       undefined\npe_taskid    NONE\nqsub_time    {_ctime(job.submit)}\n"
            f"start_time   {_ctime(job.start)}\nend_time     {_ctime(job.end)}\ngranted_pe   smp\n"
            f"slots        {job.cores}\nfailed       0\nexit_status  0\ncpu          1.500s\nmaxvmem      1.000MB\n"
            f"category     -l h_vmem={job.mib_per_core}M\n"
        )


def qstat_json(jobs):
    yield '{"timestamp": 1700000000, "pbs_version": "23.06.06", "Jobs": {\n'
    for index, job in enumerate(jobs):
        times = {"ctime": _ctime(job.submit), "stime": _ctime(job.start), "obittime": _ctime(job.end)}
        attributes = {"Job_Name": job.name, "Job_Owner": f"u{job.id % 50}@login", "job_state": "F", "Exit_status": 0}
        request = {"exec_host": f"n1/0*{job.cores}", "Resource_List": {"mem": f"{job.mib}mb"}}
        yield f'{"," if index else ""}"{job.id}.server": {json.dumps(attributes | times | request)}\n'
    yield "}}\n"


def pbs(jobs):
    for job in jobs:
        yield (
            f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(job.end))};E;{job.id}.server;"
            f"user=u{job.id % 50} group=g "
            f"jobname=job queue=q ctime={job.submit} qtime={job.submit} etime={job.submit} start={job.start} "
            f"exec_host=n1/0*{job.cores} exec_vnode=(n1:ncpus={job.cores}:mem={job.mib * 1024}kb) "
            f"Resource_List.mem={job.mib}mb Resource_List.ncpus={job.cores} "
            f"Resource_List.walltime=400:00:00 end={job.end} "
            "Exit_status=0 resources_used.cput=00:00:01 resources_used.mem=1024kb\n"
        )


def lsf(jobs):
    for job in jobs:
        name = job.name.replace('"', '""')
        yield (
            f'"JOB_FINISH" "10.1" {job.end} {job.id} 1000 0 {job.cores} {job.submit} 0 0 {job.start} '
            f'"u{job.id % 50}" "q" "select[type==any] rusage[mem={job.mib}]" "" "" '
            f'"login" "/home/u" "" "" "" "1.{job.id}" 0 1 "{job.cores}*n1" '
            f'64 1.00 "{name}" "run it" 1.0 0.5 {"0 " * 17}"" "default" 0 {job.cores} "" "" 0 1024 2048 "" "" "" "" 0\n'
        )


def _ad(job):
    return {
        "ClusterId": job.id,
        "ProcId": 0,
        "JobStatus": 4,
        "Owner": f"u{job.id % 50}",
        "QDate": job.submit,
        "JobStartDate": job.start,
        "CompletionDate": job.end,
        "RemoteWallClockTime": job.seconds,
        "RequestCpus": job.cores,
        "RequestMemory": job.mib,
    }


def htcondor(jobs):
    for job in jobs:
        yield "".join(f"{name} = {json.dumps(value)}\n" for name, value in _ad(job).items()) + "*** ProcId = 0\n"


def htcondor_json(jobs):
    yield "[\n"
    for index, job in enumerate(jobs):
        yield ("," if index else "") + json.dumps(_ad(job)) + "\n"
    yield "]\n"


def accelerator(jobs):
    for job in jobs:
        yield f"{job.id:09} {job.submit} {job.start} {job.end} {{linux CORES/{job.cores} RAM/{job.mib}}} 0 1 2 1500 0\n"


def swf(jobs):
    yield "; Version: 2.2\n; UnixStartTime: 1000000000\n"
    for job in jobs:
        yield (
            f"{job.id} {job.submit - 10**9} {job.wait} {job.seconds} {job.cores} -1 -1 {job.cores} -1 "
            f"{job.mib_per_core * 1024} 1 {job.id % 50} 1 1 1 -1 -1 -1\n"
        )


def job_csv(jobs):
    yield "job_id,num_cores,max_mem_gb,num_hosts,submit_time,start_time,finish_time,name\n"
    for job in jobs:
        name = job.name.replace('"', '""')
        yield f'{job.id},{job.cores},{job.mib / 1024},1,{_iso(job.submit)},{_iso(job.start)},{_iso(job.end)},"{name}"\n'


def job_json(jobs):
    for job in jobs:
        record = {"job_id": job.id, "num_cores": job.cores, "max_mem_gb": job.mib / 1024, "name": job.name}
        yield (
            json.dumps(record | {"submit_time": job.submit, "start_time": _iso(job.start), "run_time": job.seconds})
            + "\n"
        )


WRITERS = {
    writer.__name__: writer
    for writer in (
        *(slurm, gridengine, gridengine_json, pbs, lsf, htcondor, htcondor_json, accelerator, swf, job_csv, job_json),
        *(slurm_jobcomp, qacct, qstat_json),
    )
}
