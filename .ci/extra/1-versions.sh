# The oldest and the newest ansible-core, each with no other library, and Python 3.6 on the nodes.
micromamba create --yes --quiet --prefix "$CI_TMP/python3.6" --channel conda-forge python=3.6
micromamba create --yes --quiet --prefix "$CI_TMP/python3.13" --channel conda-forge python=3.13
./run python -m venv --without-pip "$CI_TMP/core-2.16"
"$CI_TMP/python3.13/bin/python" -m venv --without-pip "$CI_TMP/core-newest"
./run pip --python "$CI_TMP/core-2.16/bin/python" install --quiet 'ansible-core~=2.16.0'
./run pip --python "$CI_TMP/core-newest/bin/python" install --quiet ansible-core

HPC_INSIGHT_NODE_PYTHON=$CI_TMP/python3.6/bin/python HPC_INSIGHT_ANSIBLE_BIN=$CI_TMP/core-2.16/bin \
    ./run pytest --fail-on-skip -m '' -k 'not slices' tests/integration/census/test_{oldest_versions,ssh_hosts}.py
for core in core-2.16 core-newest; do
    step "The callbacks with $("$CI_TMP/$core/bin/python" -c 'from ansible.release import __version__ as v; print(v)')"
    HPC_INSIGHT_ANSIBLE_BIN=$CI_TMP/$core/bin ./run pytest --fail-on-skip -m 'not slow' tests/integration/profile
done
