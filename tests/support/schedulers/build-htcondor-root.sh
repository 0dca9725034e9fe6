#!/bin/sh
# build-htcondor-root.sh FOLDER: make the Debian 13 tree that the slow HTCondor tests run in.
# Needs root, debootstrap and about 1 GB. Then: HTCONDOR_ROOTFS=FOLDER ./run pytest -m slow
set -eu
debootstrap --variant=minbase trixie "$1"
printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d" # start no daemon on install
chmod +x "$1/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$1" \
    apt-get install -y --no-install-recommends condor iproute2 openssh-server procps python3 tzdata
