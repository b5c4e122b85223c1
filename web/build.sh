#!/usr/bin/env bash
# Builds the page as a folder that any static host can serve: web/build.sh [FOLDER]
# It needs Rust's target wasm32-unknown-unknown, and clang and llvm-ar for zstd.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
site=${1:-$root/target/site}
build=${CARGO_TARGET_DIR:-$root/target}/wasm

export CC_wasm32_unknown_unknown=${CC_wasm32_unknown_unknown:-clang}
export AR_wasm32_unknown_unknown=${AR_wasm32_unknown_unknown:-llvm-ar}
# The stack is the search's STACK_BYTES.
RUSTFLAGS="-C target-feature=+simd128 -C link-arg=-zstack-size=16777216" \
    cargo rustc --manifest-path "$root/web/Cargo.toml" --locked --release --crate-type cdylib \
    --target wasm32-unknown-unknown --target-dir "$build" -- -C strip=symbols

mkdir -p "$site/dashboard"
# The files of web/browser come last, since its backend.js takes the place of the server's.
cp "$root"/web/page/* "$root"/crates/formats/src/write/solution/board.{js,css} "$site/dashboard"
cp "$root"/web/browser/* "$site/dashboard"
cp "$build/wasm32-unknown-unknown/release/deepmate_web.wasm" "$site/dashboard/deepmate.wasm"
mv "$site/dashboard/page.html" "$site/index.html"
cp "$root/LICENSE" "$site"
echo "The page is in $site"
