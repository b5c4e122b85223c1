# shellcheck shell=bash
# For a trial that runs in namespaces of its own, and defines `fail`: a folder to work in, and a
# network with no way out, on which the trial is 10.9.0.254.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
mount -t tmpfs none /run
ip link add name lan type bridge
ip address add 10.9.0.254/24 dev lan
ip link set lan up
ip link set lo up

# Makes the namespace hostN with the address 10.9.0.N, behind the link toN.
add_host() {
    ip netns add "host$1"
    ip link add name "to$1" type veth peer name eth0 netns "host$1"
    ip link set "to$1" master lan up
    ip -n "host$1" address add "10.9.0.$1/24" dev eth0
    ip -n "host$1" link set eth0 up
}

wait_for() {
    for _ in {1..1200}; do
        if "$@" &>/dev/null; then return; fi
        sleep 0.1
    done
    fail "waited in vain for $*"
}
