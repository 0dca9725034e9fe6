#!/bin/sh
# A step of the image's build. It compiles the replay, which would otherwise cost every capacity plan a quarter of a
# minute. Numba files machine code by the source's path, so the plan is run from where AWX puts the project.
set -eu
mkdir -p /runner/project/playbooks "$NUMBA_CACHE_DIR"
cd /runner/project
ln -s /usr/share/ansible/collections playbooks/collections
cp playbooks/collections/ansible_collections/hpc/insight/playbooks/capacity_plan.yml playbooks
printf '%s\n' '; UnixStartTime: 1767225600' '1 0 0 864000 4 -1 -1 4 864000 -1 1 1 1 1 1 1 -1 -1' >jobs.swf
HOME=/runner/project LC_ALL=C.UTF-8 ansible-playbook playbooks/capacity_plan.yml -e capacity_plan_src=jobs.swf </dev/null
rm -r /runner/project
# Jobs run as any user, and Numba reads only from a folder that it may write to.
chmod -R a+rwX "$NUMBA_CACHE_DIR"
