# The oldest versions supported: Python 3.6 on the nodes, and ansible-core 2.16 with no other library.
micromamba create --yes --quiet --prefix "$CI_TMP/python3.6" --channel conda-forge python=3.6
./run python -m venv --without-pip "$CI_TMP/core-2.16"
./run pip --python "$CI_TMP/core-2.16/bin/python" install --quiet 'ansible-core~=2.16.0'
HPC_INSIGHT_NODE_PYTHON=$CI_TMP/python3.6/bin/python HPC_INSIGHT_ANSIBLE_BIN=$CI_TMP/core-2.16/bin \
    ./run pytest --fail-on-skip -m '' -k 'not slices' tests/integration/census/test_{oldest_versions,ssh_hosts}.py
