#!/usr/bin/env bash
# Usage, as root: deploy/trials/slow_links.sh BINARY [FEN MATE]
# Three workers, each in a namespace of its own and 30 ms away, look for a mate that needs learning.
# The one with the graph is cut off in mid-job.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net --pid --mount-proc --kill-child "$0" --inside "${1:?give the deepmate binary}" "${@:2}"
deepmate=$(realpath "$2") trials=$(realpath "$(dirname "$0")")
problem=("${3:-4Q3/4pp2/8/1p5P/1P1p2p1/K7/1p3P2/k7 w}" --mate "${4:-14}" --any)
# shellcheck source=deploy/trials/lan.sh
source "$trials/lan.sh"
export DEEPMATE_TABLES=none DEEPMATE_TOKEN=a-trial-with-no-way-out
fail() { tail -n 20 coordinator.log && echo "FAILED: $1" && exit 1; }
said() { grep -Eq "$1" coordinator.log; }
# The workers that have had turns on a root, in the order of their first.
on_root() { sed -n 's|.* assigned task=[^ ]*/Root/[^ ]* worker=\([0-9]*\).*|\1|p' coordinator.log | awk '!seen[$0]++'; }
several_search() { (($(on_root | wc -l) >= 2)); }
outcome() { grep -o '"\(verdict\|mate\)": *[^,]*' "$1" | xargs; }

"$deepmate" coordinator --state state --lease 3 --log debug 2>coordinator.log &
python3 "$trials/delay.py" 10.9.0.254 7879 7878 30 &
wait_for said "listening on"
for host in 1 2 3; do
    add_host $host
    ip netns exec host$host "$deepmate" worker --coordinator http://10.9.0.254:7879 \
        --name host$host --threads 1 --hash 128 2>worker$host.log &
    wait_for said "connected.*host$host"
done

"$deepmate" solve "${problem[@]}" --cluster http://127.0.0.1:7878 --json --time 10m --proof proof >answer 2>client.log &
client=$!
wait_for several_search
first=$(on_root | sed -n 1p)
host=$(sed -n "s|.* connected worker=\"*host\([0-9]\).* id=$first .*|\1|p" coordinator.log | sed -n 1p)
ip link set "to$host" down
! said "finished job" || fail "the job ended before the cut; give a harder one"
echo "cut off host$host, which had the graph"
wait $client || fail "the client: $(<client.log)"
wait_for said "left: .*host$host"

"$deepmate" solve "${problem[@]}" --json --threads 1 >local 2>client.log
echo "cluster: $(outcome answer)"
echo "local:   $(outcome local)"
[[ $(outcome answer) == "$(outcome local)" ]] || fail "the answers differ"
"$deepmate" verify proof || fail "the proof"
grep -E "fell silent|left: |finished job" coordinator.log
echo PASSED
