# A fresh Grid Engine cell: qmaster on head, execd on node01 and node02. node03 never starts.
export SGE_ROOT=/var/lib/gridengine SGE_CELL=default
common=$SGE_ROOT/$SGE_CELL/common
spool=/var/spool/gridengine
cd /srv

# This host must not look like a Slurm head node too.
if [ -e /usr/bin/sacct ]; then mount --bind /dev/null /usr/bin/sacct; fi

cp $common/bootstrap .
mount -t tmpfs tmpfs $common
mount -t tmpfs tmpfs $spool
cp bootstrap $common/
echo head >$common/act_qmaster
mkdir -p $spool/{execd,qmaster/job_scripts,spooldb}
chown -R sgeadmin: $spool $common
setpriv --reuid sgeadmin --regid sgeadmin --clear-groups \
    /usr/share/gridengine/scripts/init_cluster $SGE_ROOT $SGE_CELL $spool/spooldb sgeadmin
/usr/sbin/sge_qmaster
wait_for qconf -sh

# load OPTION NAME [KEY VALUE]...: give qconf the object on standard input, with these values set.
load() {
    local option=$1 file=$2
    cat >"$file"
    shift 2
    while [ $# -gt 0 ]; do
        sed -i "/^$1 /d" "$file"
        echo "$1 $2" >>"$file"
        shift 2
    done
    qconf "$option" "$file"
}
export SGE_SINGLE_LINE=1
qconf -as head
qconf -sconf | sed 1d | load -Mconf global load_report_time 00:00:02 mailer /bin/true \
    execd_params USE_CGROUPS=false reporting_params "accounting=true reporting=false flush_time=00:00:01"
qconf -ssconf | load -Msconf scheduler schedule_interval 0:0:1
{ qconf -sc; echo "gpu gpu INT <= YES YES 0 0"; } | load -Mc complexes

for node in node01 node02 node03; do
    printf '%s NONE\n' load_scaling complex_values {,x}user_lists {,x}projects usage_scaling report_variables |
        load -Ae host hostname $node
done
qconf -mattr exechost complex_values gpu=2 node02
load -Ahgrp group group_name @allhosts hostlist "node01 node02 node03" </dev/null
load -Ahgrp group group_name @bigmem hostlist node02 </dev/null
printf '%s NONE\n' {,x}user_lists {start,stop}_proc_args qsort_args |
    load -Ap environment pe_name mpi slots 99 allocation_rule '$round_robin' control_slaves TRUE \
        job_is_first_task FALSE urgency_slots min accounting_summary FALSE
qconf -sq | load -Aq queue qname all.q hostlist @allhosts slots 4 pe_list mpi load_thresholds NONE shell /bin/sh

for i in 1 2; do
    node=node0$i
    # An execd kills by supplementary group, so two with one range kill each other's jobs.
    load -Aconf $node gid_range "6${i}000-6${i}100" </dev/null
    # The qmaster checks that a client's address resolves to the name that it claims.
    ip netns add $node
    ip link add link$i type veth peer name eth0 netns $node
    ip link set link$i master br0 up
    ip -n $node addr add 192.0.2.1$i/24 dev eth0
    ip -n $node link set eth0 up
    ip -n $node link set lo up
    nsenter --net=/run/netns/$node unshare --uts sh -c "hostname $node; /usr/sbin/sge_execd"
done
two_nodes_up() { [ "$(qhost | grep -c lx-)" = 2 ]; }
wait_for two_nodes_up
qmod -d all.q@node03
