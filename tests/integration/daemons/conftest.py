from tests.support.schedulers import htcondor, slurm  # noqa: F401
