#!/usr/bin/env bash
# Builds a deepmate that needs no shared library, and prints its path. PROFILE=dev builds sooner.
set -euo pipefail
cd "$(dirname "$0")/.."

profile=${PROFILE:-release}
# Naming the target keeps the flags from the procedural macros, which cannot be static.
target=$(rustc --print host-tuple)
RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static -C strip=symbols" \
    cargo build --locked --bin deepmate --profile "$profile" --target "$target" >&2
realpath "${CARGO_TARGET_DIR:-target}/$target/${profile/#dev/debug}/deepmate"
