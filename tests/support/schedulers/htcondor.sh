# A one-host HTCondor pool with all five daemons, which report every few seconds.
state=/srv/condor
mkdir -p $state/{log,spool,execute,lock,run}
chown -R condor: $state

cat >/etc/condor/condor_config <<CONF
RELEASE_DIR=/usr
LIBEXEC=$(dirname "$(find /usr/lib /usr/libexec -name condor_shared_port | head -1)")
LOCAL_DIR=$state
LOCAL_CONFIG_DIR=
RUN=$state/run
LOCK=$state/lock
DEFAULT_DOMAIN_NAME=example.org
CONDOR_HOST=head.example.org
NETWORK_INTERFACE=192.0.2.10
ENABLE_IPV6=false
DAEMON_LIST=MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
SEC_DEFAULT_AUTHENTICATION_METHODS=FS
ALLOW_READ=*
ALLOW_WRITE=*
ALLOW_DAEMON=*
ALLOW_NEGOTIATOR=*
ALLOW_ADMINISTRATOR=*
BASE_CGROUP=
CGROUP_MEMORY_LIMIT_POLICY=none
CREATE_CGROUP_WITHOUT_ROOT=false
MAIL=/bin/true
CONDOR_DEVELOPERS=NONE
CONDOR_DEVELOPERS_COLLECTOR=NONE
NUM_CPUS=6
MEMORY=6000
RUNBENCHMARKS=false
STARTD_CRON_JOBLIST=
ENABLE_URL_TRANSFERS=false
MOUNT_UNDER_SCRATCH=
UPDATE_INTERVAL=2
MASTER_UPDATE_INTERVAL=2
COLLECTOR_UPDATE_INTERVAL=2
NEGOTIATOR_UPDATE_INTERVAL=2
SCHEDD_INTERVAL=2
NEGOTIATOR_INTERVAL=2
NEGOTIATOR_CYCLE_DELAY=1
NEGOTIATOR_MIN_INTERVAL=1
STATISTICS_WINDOW_QUANTUM=6
MASTER.STATISTICS_TO_PUBLISH=ALL:2
CONF

condor_master
advertised() { condor_status "$1" -autoformat Name | grep -q head; }
for daemon in -collector -master -negotiator -schedd -slot; do wait_for advertised $daemon; done
