#!/usr/bin/env bash
# Usage: deploy/cloud-init.sh coordinator|worker BINARY URL >user-data.yaml
# Prints user data for a VM that fetches the static BINARY from URL, checks that it is the same
# file, and runs it under systemd. The DEEPMATE_* variables below become the VM's settings.
set -euo pipefail

fail() { echo "error: $1" >&2 && exit 2; }
if (($# != 3)) || [[ $1 != coordinator && $1 != worker ]]; then
    fail "usage: $0 coordinator|worker BINARY URL"
fi
role=$1 binary=$2 url=$3
[[ -f $binary ]] || fail "cannot read $binary"
[[ $url =~ ^https?://[^\'[:space:]]+$ ]] || fail "$url is not an http:// or https:// URL"
[[ -n ${DEEPMATE_TOKEN:-} ]] || fail "set DEEPMATE_TOKEN"
if [[ $role == worker ]]; then
    [[ -n ${DEEPMATE_COORDINATOR:-} ]] || fail "set DEEPMATE_COORDINATOR to the coordinator's URL"
    names=(DEEPMATE_TOKEN DEEPMATE_COORDINATOR DEEPMATE_THREADS DEEPMATE_HASH)
else
    : "${DEEPMATE_LISTEN:=0.0.0.0:7878}"
    names=(DEEPMATE_TOKEN DEEPMATE_LISTEN DEEPMATE_LEASE DEEPMATE_STATE_LIMIT)
fi

settings=()
for name in "${names[@]}"; do
    [[ ${!name:-} != *[\'[:space:]]* ]] || fail "$name may hold no space and no single quote"
    [[ -z ${!name:-} ]] || settings+=("$name='${!name}'")
done
unit=deepmate-$role.service
indent() { sed 's/^./      &/'; }

cat <<YAML
#cloud-config
packages: [curl]
write_files:
  - path: /etc/deepmate/env
    permissions: "0600"
    content: |
$(printf '%s\n' "${settings[@]}" | indent)
  - path: /etc/systemd/system/$unit
    content: |
$(indent <"$(dirname "$0")/systemd/$unit")
runcmd:
  - |
    set -e
    curl --fail --location --retry 10 --retry-connrefused --output /run/deepmate.download '$url'
    echo '$(sha256sum <"$binary" | cut -d ' ' -f 1)  /run/deepmate.download' | sha256sum --check
    install -m 755 /run/deepmate.download /usr/local/bin/deepmate
    systemctl daemon-reload
    systemctl enable --now --no-block $unit
YAML
