#!/usr/bin/env bash
# Usage: deploy/build-image.sh [TAG]
# Builds the container image. DEEPMATE_BINARY names a static binary to use instead of building one.
set -euo pipefail
here=$(dirname "$0")
tag=${1:-deepmate}
binary=${DEEPMATE_BINARY:-$("$here/build-static.sh")}

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
umask 022
mkdir -p "$context/root/etc" "$context/state"
install -m 755 "$binary" "$context/root/deepmate"
cp "$here/Dockerfile" "$context"
cp "$here/../LICENSE" "$context/root"
# These two are built into glibc from 2.34 on; any other would need a shared library.
echo 'hosts: files dns' >"$context/root/etc/nsswitch.conf"

docker build --tag "$tag" "$context"
docker run --rm --network none "$tag" --version
