#!/usr/bin/env bash
#SBATCH --job-name=spillcheck-shard
#SBATCH --output=spillcheck-%A-%a.log
#SBATCH --array=1-8
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00

# One shard of a check or a search. The array must run from 1 to the number of shards.
exec "${SPILLCHECK:-spillcheck}" "$@" --jobs "$SLURM_CPUS_PER_TASK" \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
