#!/usr/bin/env bash
# Simulates 1 to 64 workers and draws docs/cluster-scaling.svg. It takes about ten processor minutes.
# Usage: lab/cluster_scaling.sh PROVE-120.epd LONG-100.epd [LINES_TO_PROVE [LINES_TO_FIND]]
set -euo pipefail
proofs=$(realpath "$1") mates=$(realpath "$2")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster
prove=(target/release/simulate_cluster "$proofs" --lines "${3:-105,111}")
find=(target/release/simulate_cluster "$mates" --lines "${4:-21,28,64,68,78,79,82,84,87,90}" --find)

runs=target/cluster-scaling.csv
{
    "${prove[@]}" --workers 1,16,64
    "${find[@]}" --workers 1,16,64
    "${find[@]}" --workers 64 --latency 30
} | awk 'NR == 1 || !/^goal/' >"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
