# Slurm with accounting: munge, MariaDB, slurmdbd, slurmctld and two slurmd. node03 never starts.
state=/srv/slurm
mkdir -p $state/{ctld,db,node01,node02} /etc/slurm /run/munge
install -d -o mysql /run/mysqld
for node in 11 12; do ip addr add 192.0.2.$node/24 dev br0; done

mungekey --create --keyfile $state/munge.key
munged --force --key-file $state/munge.key --log-file $state/munge.log --seed-file $state/seed

database=(--no-defaults --user=mysql --datadir=$state/db --innodb-log-file-size=8M)
mariadb-install-db "${database[@]}" --skip-test-db
mariadbd "${database[@]}" --socket=/run/mysqld/mysqld.sock --bind-address=127.0.0.1 &
wait_for mariadb -e 'select 1'
mariadb -e "create user slurm@localhost identified by 'test'; grant all on slurm_acct_db.* to slurm@localhost"

install -m 600 /dev/stdin /etc/slurm/slurmdbd.conf <<CONF
DbdHost=head
SlurmUser=root
PrivateData=jobs
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=slurm
StoragePass=test
LogFile=$state/slurmdbd.log
PidFile=/run/slurmdbd.pid
CONF
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=testcluster
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=$state/ctld
SlurmctldPidFile=/run/slurmctld.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdSpoolDir=$state/%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdLogFile=$state/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
GresTypes=gpu
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobcomp.log
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
AccountingStorageTRES=gres/gpu,gres/gpu:a100
NodeName=node01 NodeAddr=192.0.2.11 Port=17001 CPUs=4 RealMemory=4000 Features=fast
NodeName=node02 NodeAddr=192.0.2.12 Port=17002 CPUs=8 RealMemory=8000 Features=fast,bigmem Gres=gpu:a100:2
NodeName=node03 NodeAddr=192.0.2.13 Port=17003 CPUs=4 RealMemory=4000
PartitionName=batch Nodes=node[01-03] Default=YES State=UP
PartitionName=debug Nodes=node01 State=UP
CONF
# Slurm counts a GPU only if it has a device file; these two stand in.
mknod $state/gpu0 c 1 3
mknod $state/gpu1 c 1 5
echo "NodeName=node02 Name=gpu Type=a100 File=$state/gpu[0-1]" >/etc/slurm/gres.conf

slurmdbd
wait_for sacctmgr --noheader list cluster
sacctmgr --immediate add cluster testcluster
sacctmgr --immediate add account physics,chem
sacctmgr --immediate add user alice account=physics
sacctmgr --immediate add user bob account=chem
sacctmgr --immediate add user carol account=chem adminlevel=operator

slurmctld
slurmd -N node01
slurmd -N node02
two_nodes_idle() { [ "$(sinfo --noheader --Node --partition batch --format %T | grep -cx idle)" = 2 ]; }
wait_for two_nodes_idle
scontrol update nodename=node03 state=drain reason="bad DIMM | {{ 6 * 7 }}"
