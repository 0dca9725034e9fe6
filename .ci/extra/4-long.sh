wait $with_awx || { cat "$CI_TMP/awx.log"; false; }
grep ' passed' "$CI_TMP/awx.log"
# The long tests, with AWX's jobs in a root that holds only what the image would.
HPC_INSIGHT_AWX_IMAGE=$CI_TMP/image ./run pytest --fail-on-skip -m 'end_to_end and not slow' --durations=25
