#!/usr/bin/env bash
#SBATCH --job-name=spillcheck-resume
#SBATCH --output=spillcheck-%j.log
#SBATCH --cpus-per-task=1
#SBATCH --time=4:00:00

# Gathers the shards' work, plays what they left undone, and gives the verdict.
exec "${SPILLCHECK:-spillcheck}" "$@" --jobs "$SLURM_CPUS_PER_TASK" --resume
