#!/usr/bin/env bash
#SBATCH --job-name=sweep
#SBATCH --cpus-per-task=1
#SBATCH --time=1:00:00
# One partition. To run only the 7th of 50 again: sbatch --array=7 partition.sbatch 50 DIR FILE... [FLAGS]
set -u
count=$1 out=$2
shift 2

simulate sweep "$@" --jobs "$SLURM_CPUS_PER_TASK" \
    --partition "$SLURM_ARRAY_TASK_ID/$count" --out "$out/parts/$SLURM_ARRAY_TASK_ID"
status=$?
# Status 1 says that runs failed, which is a result. The merge gives the verdict.
exit $((status == 1 ? 0 : status))
