#!/usr/bin/env bash
# Usage, as root: deploy/trials/slurm.sh BINARY
# Runs deepmate.sbatch on a Slurm of one node, in a network namespace with only a loopback.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net "$0" --inside "${1:?give the deepmate binary}"
DEEPMATE=$(realpath "$2")
script=$(realpath "$(dirname "$0")/../slurm/deepmate.sbatch")
ip link set lo up
# Slurm resolves no name on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

work=$(mktemp -d)
trap 'scancel --name deepmate || true; jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
export DEEPMATE DEEPMATE_HASH=16 SLURM_CONF=$work/slurm.conf
node=$(hostname -s)
cat >slurm.conf <<CONF
ClusterName=trial
SlurmctldHost=$node(127.0.0.1)
AuthInfo=socket=$work/munge.socket,cred_expire=5
StateSaveLocation=$work/controller
SlurmdSpoolDir=$work/node
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=$node NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
CONF

wait_for() {
    for _ in {1..600}; do
        if "$@" &>/dev/null; then return; fi
        sleep 0.5
    done
    tail -n 20 ./*.log && echo "FAILED: waited in vain for $*" && exit 1
}
is_in_state() { scontrol show job "$1" | grep "JobState=$2"; }
expect() { grep -E "$1" "$2" || { tail -n 20 ./*.log && echo "FAILED: no $1 in $2" && exit 1; }; }

mungekey --create --keyfile munge.key
munged --foreground --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &>munged.log &
wait_for test -S munge.socket
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
wait_for scontrol show partition

echo 'A file on two workers, requeued in mid-job:'
printf '%s\n' 'kbK5/pp6/1P6/8/8/8/8/R7 w - -' 'rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - -' >two.fen
job=$(sbatch --parsable --ntasks 2 "$script" two.fen --time 6s)
wait_for grep '"mate":2' "deepmate-$job.out"
scontrol requeue "$job"
wait_for is_in_state "$job" PENDING
scontrol update job "$job" StartTime=now
wait_for is_in_state "$job" COMPLETED
expect 'resumed job=1' "deepmate-$job.state/coordinator.log"
expect '^2$' <(grep -c ' connected ' "deepmate-$job.state/coordinator.log")
expect '^mate unknown $' <(grep -oP '"verdict":"\K\w+' "deepmate-$job.out" | tr '\n' ' ')

echo 'The same store in a new job:'
job=$(DEEPMATE_STATE=deepmate-$job.state sbatch --parsable "$script")
wait_for is_in_state "$job" COMPLETED
expect '"mate":2' "deepmate-$job.out"

echo 'A helpmate with its test:'
job=$(sbatch --parsable "$script" '8/6P1/8/8/8/8/2R5/K6k b - -' --stip h#2 --magazine --html help.html)
wait_for is_in_state "$job" COMPLETED
expect '"magazine":.*1.Kg1' "deepmate-$job.out"
expect '</html>' help.html

echo 'A bad position:'
job=$(sbatch --parsable "$script" '8/8/8/8/8/8/8/K7 w - -')
wait_for is_in_state "$job" FAILED
expect 'Black has no king' "deepmate-$job.log"
echo passed
