#!/usr/bin/env bash
# Simulates 1 to 64 workers on train.epd and draws docs/cluster-scaling.svg.
# Usage: lab/cluster_scaling.sh TRAIN.epd [LINES_TO_PROVE [LINES_TO_FIND]]
set -euo pipefail
suite=$(realpath "$1")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster
simulate() { target/release/simulate_cluster "$suite" --most-nodes 2e10 "$@"; }

runs=target/cluster-scaling.csv
{
    simulate --lines "${2:-2048}" --workers 1,16,64
    simulate --lines "${2:-2048}" --workers 16,64 --latency 30
    simulate --lines "${2:-2048}" --workers 16 --root-only
    simulate --lines "${3:-3104}" --find --workers 1,4,16
} | awk 'NR == 1 || !/^goal/' >"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
