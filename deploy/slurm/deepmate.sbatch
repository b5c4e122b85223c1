#!/usr/bin/env bash
# Usage: sbatch --nodes 8 --cpus-per-task 32 deepmate.sbatch FEN|FILE [options of deepmate solve]
# A coordinator on the first node, and a worker for each task. DEEPMATE names the binary, and
# DEEPMATE_STATE the store of an earlier run to go on with.
#SBATCH --job-name=deepmate
#SBATCH --output=deepmate-%j.out
#SBATCH --error=deepmate-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --no-kill
set -euo pipefail

is_alive() { kill -0 "$1" 2>/dev/null; }

deepmate=${DEEPMATE:-deepmate}
state=${DEEPMATE_STATE:-deepmate-$SLURM_JOB_ID.state}
mkdir -p "$state"
# The other users of these nodes can reach the port, and read command lines.
export DEEPMATE_TOKEN_FILE=$state/token
(umask 077 && head -c 24 /dev/urandom | base64 >"$DEEPMATE_TOKEN_FILE")

listen=127.0.0.1 host=127.0.0.1
if ((SLURM_JOB_NUM_NODES > 1)); then
    listen=0.0.0.0 host=${DEEPMATE_HOST:-$(hostname)}
fi

: >"$state/coordinator.log"
"$deepmate" coordinator --listen "$listen:0" --state "$state" --log info 2>>"$state/coordinator.log" &
coordinator=$!
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
until port=$(grep -oP 'listening on .*:\K\d+' "$state/coordinator.log"); do
    is_alive "$coordinator" || { cat "$state/coordinator.log" >&2 && exit 1; }
    sleep 0.2
done
export DEEPMATE_COORDINATOR=http://$host:$port
echo "the coordinator is $DEEPMATE_COORDINATOR, and its token is in $DEEPMATE_TOKEN_FILE" >&2

status=0
if [[ ! -e $state/submitted ]]; then
    "$deepmate" solve "$@" --cluster "$DEEPMATE_COORDINATOR" --detach >"$state/submitting" || status=$?
    # Status 2 with jobs submitted means that only some positions were bad.
    ((status != 1)) && [[ -s $state/submitting ]] || exit "$status"
    mv "$state/submitting" "$state/submitted"
fi

threads=${SLURM_CPUS_PER_TASK:-1}
srun --cpus-per-task "$threads" --no-kill --kill-on-bad-exit=0 --wait=0 \
    "$deepmate" worker --threads "$threads" &
workers=$!

# The options that say how an answer is shown are for `jobs watch`.
shown=()
while (($#)); do
    case $1 in
    --pgn | --html | --pieces) shown+=("$1" "$2") ;;
    --pgn=* | --html=* | --pieces=* | --magazine | --play-out | --strict) shown+=("$1") ;;
    esac
    shift
done

# Each run prints all the answers, so those of a run that was requeued are dropped first.
[[ -z ${SLURM_RESTART_COUNT:-} ]] || : >/dev/stdout
mapfile -t numbers < <(grep -oP '^\D*\K\d+' "$state/submitted")
for job in "${numbers[@]}"; do
    "$deepmate" jobs watch "$job" --json "${shown[@]}" &
    watcher=$!
    while is_alive "$watcher"; do
        if ! is_alive "$coordinator" || ! is_alive "$workers"; then
            echo "the coordinator or all the workers have ended; the store is in $state" >&2
            exit 1
        fi
        sleep 0.2
    done
    wait "$watcher" || status=$?
done
exit "$status"
