#!/usr/bin/env bash
# Simulates proofs on 1 to 64 workers and draws docs/cluster-scaling.svg. It takes about three processor minutes.
# Usage: lab/cluster_scaling.sh PROVE-120.epd [LINES]
set -euo pipefail
proofs=$(realpath "$1")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster

runs=target/cluster-scaling.csv
target/release/simulate_cluster "$proofs" --lines "${2:-104,105,111}" --workers 1,16,64 >"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
