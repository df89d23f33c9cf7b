#!/usr/bin/env bash
# Submits a sweep as a job array of N partitions, and a job that merges them. Prints the merge job's id.
#
#     submit.sh 50 results scenarios/chaos/everything.toml --seeds 100000
#
# Every node has to see `simulate` on PATH, this working directory, and the new folder DIR.
# Set SBATCH_PARTITION, SBATCH_ACCOUNT or SBATCH_TIMELIMIT as your site requires.
set -euo pipefail

if [[ $# -lt 3 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 N DIR FILE... [FLAGS OF simulate sweep]" >&2
    exit 2
fi
here=$(dirname "$0") count=$1 out=$2
shift 2

# This fails if DIR exists, so that no partition of an earlier sweep can be merged by mistake.
mkdir "$out"
mkdir "$out/logs"

array=$(sbatch --parsable --array="1-$count" --output="$out/logs/partition-%a.log" \
    "$here/partition.sbatch" "$count" "$out" "$@")
# With `afterok`, one lost partition would leave this job pending. With `afterany`, it runs and names that partition.
sbatch --parsable --dependency="afterany:${array%%;*}" --output="$out/logs/merge.log" "$here/merge.sbatch" "$out"
