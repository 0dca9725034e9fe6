from tests.support.aws import aws  # noqa: F401
from tests.support.schedulers import gridengine, htcondor, own_slurm, slurm  # noqa: F401
