# Real Slurm with accounting, real Grid Engine, and promtool.
# The tests start these daemons in namespaces of their own, so installing them must start none.
policy=/usr/sbin/policy-rc.d
if [ -e $policy ]; then mv $policy "$CI_TMP/policy-rc.d"; fi
printf '#!/bin/sh\nexit 101\n' >$policy
chmod +x $policy
installed=yes
apt_install iproute2 tzdata \
    munge mariadb-server slurm-client slurm-wlm-basic-plugins slurm-wlm-plugins slurmctld slurmd slurmdbd \
    gridengine-client gridengine-exec gridengine-master \
    prometheus || installed=no
rm $policy
if [ -e "$CI_TMP/policy-rc.d" ]; then mv "$CI_TMP/policy-rc.d" $policy; fi
[ $installed = yes ]
