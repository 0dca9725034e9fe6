# This takes only one core, so it runs beside the next script. The last one waits for it.
apply_awx_data() {
    # The package ansible holds the collection awx.awx.
    ./run pip download --quiet --no-deps --dest "$CI_TMP/awx" 'ansible~=12.0'
    unzip -q "$CI_TMP"/awx/ansible-*.whl 'ansible_collections/awx/*' -d "$CI_TMP/awx"
    HPC_INSIGHT_AWX_COLLECTIONS=$CI_TMP/awx ./run pytest --fail-on-skip -n0 -m slow tests/integration/site/test_awx_data.py
}
(apply_awx_data; .ci/image.sh "$CI_TMP/image") >"$CI_TMP/awx.log" 2>&1 &
with_awx=$!
