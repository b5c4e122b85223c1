#!/usr/bin/env bash
# Simulates 1 to 256 workers on train.epd and draws docs/cluster-scaling.svg.
# Usage: lab/cluster_scaling.sh TRAIN.epd [LINES_TO_PROVE [LINES_TO_FIND]]
set -euo pipefail
suite=$(realpath "$1")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster
prove=(target/release/simulate_cluster "$suite" --lines "${2:-2223,2304}")
find=(target/release/simulate_cluster "$suite" --lines "${3:-2240,2608,3104}" --find)

runs=target/cluster-scaling.csv
{
    "${prove[@]}" --workers 1,4,16,64,256
    "${prove[@]}" --workers 4,16,64,256 --latency 30
    "${prove[@]}" --workers 4,16,64,256 --root-only
    "${find[@]}" --workers 1,4,16,64,256
    "${find[@]}" --workers 4,16,64,256 --root-only
} | awk 'NR == 1 || !/^goal/' >"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
