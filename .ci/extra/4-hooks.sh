# The profiler on copies of ansible-core in which each of its hooks in turn no longer fits.
./run pytest --fail-on-skip -m slow --dist=load tests/integration/profile/test_changed_ansible.py
