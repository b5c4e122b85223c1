#!/usr/bin/env bash
# Usage, as root: deploy/trials/hosts.sh BINARY FEN
# Runs `solve --hosts` on three hosts that have sshd and no deepmate, each in namespaces of its own.
# FEN is a mate that takes at least ten seconds to prove shortest.
set -euo pipefail
[[ ${1:-} == --inside ]] || exec unshare --net --pid --mount-proc --kill-child "$0" --inside "${1:?give the deepmate binary}" "${2:?give a FEN}"
deepmate=$(realpath "$2") fen=$3
# shellcheck source=deploy/trials/lan.sh
source "$(dirname "$0")/lan.sh"
mkdir /run/sshd

for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
printf '%s\n' "HostKey $work/host" "AuthorizedKeysFile $work/user.pub" "StrictModes no" "PidFile none" >sshd_config
printf '%s\n' "IdentityFile $work/user" "UserKnownHostsFile $work/known" "StrictHostKeyChecking accept-new" >ssh_config
export XDG_CACHE_HOME=$work/cache DEEPMATE_TABLES=none

declare -A machines
boot() {
    ip netns exec "host$1" unshare --pid --mount-proc --kill-child \
        sh -c "mount -t tmpfs none /root && /usr/sbin/sshd -D -e -f $work/sshd_config" 2>>sshd.log &
    machines[$1]=$!
    disown
    wait_for ssh -F ssh_config "10.9.0.$1" true
}
fail() { tail -n 20 client.log && echo "FAILED: $1" && exit 1; }
solve() { exec "$deepmate" solve --ssh "ssh -F ssh_config" --threads 1 --hash 128 --json "$@" 2>client.log; }
said() { grep -q "$1" client.log; }
# Each host has only the three processes that `boot` started.
is_clean() { for host in 1 2 3; do (($(ip netns pids host$host | wc -l) <= 3)) || return 1; done; }
workers() { [[ $(pgrep --count --full 'worker --stdio') == "$1" ]]; }
check() {
    workers 0 || fail "a worker is left"
    wait_for is_clean
    grep -q '"shortest": *true' answer || fail "the mate is not proven shortest"
    echo "$1: $("$deepmate" verify proof | head -n 1)"
    rm proof
}

touch client.log
for host in 1 2 3; do
    add_host $host
    boot $host
done
all=10.9.0.1,10.9.0.2,10.9.0.3

for run in "with the copy" "without it"; do
    start=$(date +%s%3N)
    (solve "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1" --hosts $all >answer) || fail "the mate in 2"
    echo "a mate in 2 from the command to its end, $run: $(($(date +%s%3N) - start)) ms"
done

(solve "$fen" --hosts $all --proof proof >answer) || fail "the plain run"
check "three hosts"

solve "$fen" --hosts $all,10.9.0.4 --proof proof >answer &
wait_for workers 3
wait_for said "host 10.9.0.4"
wait_for said nodes
kill -KILL "${machines[2]}"
wait_for said "no connection to host 10.9.0.2"
# A script's background jobs are told to stop by SIGTERM, which is taken as Ctrl-C is.
kill $!
wait $!
said "goes on with it" || fail "the run was not interrupted"
workers 0 || fail "a worker is left"
echo "interrupted: $(grep -o '"\(at_least\|mate\|nodes\)": *[0-9a-z]*' answer | xargs)"
(solve "$fen" --hosts $all,10.9.0.4 --proof proof >answer) || fail "the second run"
check "one host killed, one unreachable, and started again"

boot 2
solve startpos --hosts $all >answer &
wait_for workers 3
wait_for said nodes
ip link set lan down
wait_for workers 0
wait_for said "no connection to host 10.9.0.3"
ip link set lan up
wait_for workers 3
disown
kill -KILL $!
wait_for workers 0
echo "cut off: the workers ended, came back, and ended with the killed client"

echo PASSED
