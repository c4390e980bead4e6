#!/bin/bash
# Submits pool.sbatch to a real Slurm of two one-core nodes, started on this machine for the purpose.
#
#   apt-get install --no-install-recommends slurmctld slurmd slurm-client munge iproute2
#   cluster/try_slurm.sh [OPTIONS OF FullRun]
#
# Run it as root from the repository, with the project's environment on PATH. With no options it
# trains the quick profile on the tests' invented corpus. The first job is cancelled in mid-run.
# The second loses a node, and must finish with the scores of a run made without Slurm.
set -euo pipefail

# Slurm listens on every interface, so it gets a network with only loopback. Its daemons end with
# this script, which is the first process of their namespace.
if (($$ != 1)); then
    exec unshare --net --uts --pid --mount-proc --kill-child "$BASH" "$0" "$@"
fi
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, the resolver takes the machine to have no IPv4 and Slurm finds no address.
ip address add 127.0.0.2/8 dev lo

repository=$(cd "$(dirname "$0")/.." && pwd)
place=$(mktemp --directory)
trap 'rm -rf "$place"' EXIT
chmod 755 "$place"

if (($# == 0)); then
    (cd "$repository" && python -m cluster.invented_inputs "$place")
    set -- --config quick --corpus "$place/corpus" --vocabulary "$place/mesh.tsv"
fi

export SLURM_CONF=$place/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=meshline
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$place/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation=$place/state
SlurmctldPidFile=$place/slurmctld.pid
SlurmctldLogFile=$place/slurmctld.log
SlurmdSpoolDir=$place/spool-%n
SlurmdPidFile=$place/slurmd-%n.pid
SlurmdLogFile=$place/slurmd-%n.log
NodeName=node1 NodeHostname=localhost Port=6820 CPUs=1 RealMemory=4096
NodeName=node2 NodeHostname=localhost Port=6821 CPUs=1 RealMemory=4096
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
mkdir "$place"/{state,spool-node1,spool-node2}
mungekey --create --keyfile "$place/munge.key"
munged --force --key-file "$place/munge.key" --socket "$place/munge.socket" \
    --pid-file "$place/munged.pid" --log-file "$place/munged.log" --seed-file "$place/munged.seed"
slurmctld
slurmd -N node1
slurmd -N node2

await() {
    for _ in {1..3000}; do
        if "$@"; then return; fi
        sleep 0.1
    done
    tail "$place"/*.log
    echo "Gave up waiting for: $*" >&2
    exit 1
}
nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D) == 2 ]]; }
submit() {
    sbatch --parsable --cpus-per-task=1 --mem=4G --output="$place/job-%j.log" "$@"
}
goal=("$repository/cluster/pool.sbatch" FullRun "$@" --workdir "$place/pool")

await nodes_are_idle
cancelled=$(submit "${goal[@]}")
await grep --quiet --no-messages "done in" "$place/job-$cancelled.log"
scancel "$cancelled"
await nodes_are_idle
cat "$place/job-$cancelled.log"

submit --wait "${goal[@]}" >/dev/null &
log=$place/job-$((cancelled + 1)).log
for worker in 0 1; do await grep --quiet --no-messages "^$worker: .*done in" "$log"; done
scontrol update nodename=node2 state=down reason=trial
status=0
wait $! || status=$?
cat "$log"
((status == 0))
grep --quiet "Node failure on node2" "$log"

luigi --module pipeline FullRun "$@" --workdir "$place/alone" >/dev/null 2>"$place/alone.log"
cmp "$place"/{pool,alone}/latest/predictions.parquet
echo "Both Slurm nodes ran stages, one was lost, and the predictions equal those of a run without Slurm."
