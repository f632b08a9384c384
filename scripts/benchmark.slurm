#!/bin/bash
# Runs the benchmarks on every GPU of the job, one rank each, and reports the spread.
# Submit it from the repository's root, adding your site's account and partition:
#   sbatch scripts/benchmark.slurm [options of bellows_benchmarks]
#SBATCH --job-name=bellows-benchmarks
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=00:10:00
set -euo pipefail

results="build/results-$SLURM_JOB_ID"
mkdir -p "$results"
srun build/perf_tests/bellows_benchmarks --benchmark_out="$results/run.json" "$@"
scripts/report "$results"/run.rank*.json --chart "$results/chart.svg" --check
