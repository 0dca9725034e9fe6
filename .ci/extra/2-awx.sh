# The package ansible holds the collection awx.awx.
./run pip download --quiet --no-deps --dest "$CI_TMP/awx" 'ansible~=12.0'
unzip -q "$CI_TMP"/awx/ansible-*.whl 'ansible_collections/awx/*' -d "$CI_TMP/awx"
HPC_INSIGHT_AWX_COLLECTIONS=$CI_TMP/awx ./run pytest --fail-on-skip -m slow tests/integration/site/test_awx_data.py
