#!/usr/bin/env bash
# Usage: deploy/cloud-init.sh coordinator|worker BINARY URL >user-data.yaml
# Prints user data for a VM that fetches the static BINARY from URL, checks that it is the same
# file, and runs it under systemd. The DEEPMATE_* variables become the VM's settings, and the
# files that they name go with them.
set -euo pipefail

warn() { echo "warning: $1" >&2; }
fail() { echo "error: $1" >&2 && exit 2; }
if (($# != 3)) || [[ $1 != coordinator && $1 != worker ]]; then
    fail "usage: $0 coordinator|worker BINARY URL"
fi
role=$1 binary=$2 url=$3
units=$(dirname "$0")/systemd unit=deepmate-$role.service
[[ -f $binary ]] || fail "cannot read $binary"
[[ $url =~ ^https?://[^\'[:space:]]+$ ]] || fail "$url is not an http:// or https:// URL"
if [[ -n ${DEEPMATE_TOKEN_FILE:-} ]]; then
    DEEPMATE_TOKEN=$(tr -d '\r' <"$DEEPMATE_TOKEN_FILE") || fail "cannot read $DEEPMATE_TOKEN_FILE"
fi
[[ -n ${DEEPMATE_TOKEN:-} ]] || fail "set DEEPMATE_TOKEN"

files=() settings=()
# Takes the path on the VM, the permissions and the content.
add_file() {
    files+=("  - path: $1" "    permissions: \"$2\"" "    content: |" "      ${3//$'\n'/$'\n'      }")
}
# The same, with the variable that names a PEM file, and the kind of blocks to take from it.
add_pem() {
    local blocks
    [[ -n ${!3:-} ]] || fail "set $3 too"
    blocks=$(tr -d '\r' <"${!3}" | sed -n "/^-----BEGIN .*$4-----/,/^-----END /p") || fail "cannot read ${!3}"
    [[ -n $blocks ]] || fail "$3 names ${!3}, which holds no $4 in PEM"
    add_file "$1" "$2" "$blocks"
}

if [[ $role == worker ]]; then
    [[ -n ${DEEPMATE_COORDINATOR:-} ]] || fail "set DEEPMATE_COORDINATOR to the coordinator's URL"
    if [[ -n ${DEEPMATE_TLS_CA:-}${DEEPMATE_TLS_CERT:-} && $DEEPMATE_COORDINATOR != https://* ]]; then
        fail "with TLS, DEEPMATE_COORDINATOR must be an https:// URL"
    fi
    if [[ -n ${DEEPMATE_TLS_CA:-} ]]; then
        add_pem /etc/deepmate/ca.crt 0644 DEEPMATE_TLS_CA CERTIFICATE
        settings+=("DEEPMATE_TLS_CA='/etc/deepmate/ca.crt'")
    fi
    if [[ ${DEEPMATE_IDLE_EXIT:-none} != none ]]; then
        add_file "/etc/systemd/system/$unit.d/power-off.conf" 0644 "$(<"$units/power-off.conf")"
    fi
else
    : "${DEEPMATE_LISTEN:=0.0.0.0:7878}"
    if [[ -n ${DEEPMATE_TLS_CERT:-}${DEEPMATE_TLS_KEY:-} ]]; then
        add_pem /etc/deepmate/tls.crt 0644 DEEPMATE_TLS_CERT CERTIFICATE
        add_pem /etc/deepmate/tls.key 0600 DEEPMATE_TLS_KEY "PRIVATE KEY"
        add_file "/etc/systemd/system/$unit.d/tls.conf" 0644 "$(<"$units/tls.conf")"
    else
        warn "no DEEPMATE_TLS_CERT: the coordinator will serve plain text on $DEEPMATE_LISTEN"
    fi
fi

for name in "${!DEEPMATE_@}"; do
    [[ -n ${!name} ]] || continue
    case $name=${!name} in
    DEEPMATE_TLS_CERT=* | DEEPMATE_TLS_KEY=* | DEEPMATE_TLS_CA=* | DEEPMATE_TOKEN_FILE=*) ;;
    DEEPMATE_TABLES=none) settings+=("$name='none'") ;;
    DEEPMATE_STATE=* | DEEPMATE_TABLES=*) warn "$name is left out: the unit has a folder of its own" ;;
    *[\'[:space:]]*) fail "$name may hold no space and no single quote" ;;
    *) settings+=("$name='${!name}'") ;;
    esac
done
add_file /etc/deepmate/env 0600 "$(printf '%s\n' "${settings[@]}")"
add_file "/etc/systemd/system/$unit" 0644 "$(<"$units/$unit")"

# `packages: [curl]` would conflict with the curl-minimal of Amazon Linux 2023.
cat <<YAML
#cloud-config
write_files:
$(printf '%s\n' "${files[@]}")
runcmd:
  - |
    set -e
    command -v curl || dnf install -y curl || { apt-get update && apt-get install -y curl; }
    curl --fail --location --retry 10 --retry-connrefused --output /run/deepmate.download '$url'
    echo '$(sha256sum <"$binary" | cut -d ' ' -f 1)  /run/deepmate.download' | sha256sum --check
    install -m 755 /run/deepmate.download /usr/local/bin/deepmate
    systemctl daemon-reload
    systemctl enable --now --no-block $unit
YAML
