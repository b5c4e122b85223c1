#!/usr/bin/env bash
# Simulates proofs on 1 to 64 workers and draws docs/cluster-scaling.svg. It takes about five processor minutes.
# Usage: lab/cluster_scaling.sh FOLDER-OF-THE-SUITES
set -euo pipefail
suites=$(realpath "$1")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster

runs=target/cluster-scaling.csv
simulate() { target/release/simulate_cluster "$suites/$1" --lines "$2" --workers 1,16,64; }
simulate prove-120.epd 115 >"$runs"
simulate train.epd 2456,2488,2496 | tail -n +2 >>"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
