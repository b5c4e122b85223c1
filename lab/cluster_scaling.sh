#!/usr/bin/env bash
# Simulates proofs on 1 to 64 workers and draws docs/cluster-scaling.svg. It takes about a quarter of an hour.
# Usage: lab/cluster_scaling.sh FOLDER-OF-THE-SUITES
set -euo pipefail
suites=$(realpath "$1")
cd "$(dirname "$0")/.."
cargo build --release -p deepmate-lab --bin simulate_cluster

# Ruling out a mate in 10 takes one worker about a minute on each of these mates in 12.
problems=target/cluster-scaling.epd runs=target/cluster-scaling.csv
sed 's/#12;/#11;/' "$suites/find-300.epd" >"$problems"
target/release/simulate_cluster "$problems" --lines 250,254,257,260 --workers 1,16,64 >"$runs"
python3 lab/plot_cluster.py "$runs" docs/cluster-scaling.svg
