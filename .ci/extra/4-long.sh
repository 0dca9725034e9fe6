# The long tests, with AWX's jobs in a root that holds only what the image would. Then the profiler on copies of ansible-core in which each of
# its hooks in turn no longer fits.
.ci/image.sh "$CI_TMP/image"
HPC_INSIGHT_AWX_IMAGE=$CI_TMP/image ./run pytest --fail-on-skip -m 'end_to_end and not slow'
./run pytest --fail-on-skip -m slow --dist=load tests/integration/profile/test_changed_ansible.py
