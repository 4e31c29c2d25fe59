#!/bin/bash
# Warms a manifest in a small job of its own, so that a large one does not wait for the compiler:
#
#   warm=$(sbatch --parsable prewarm.sbatch MANIFEST [ARGUMENT OF jitcast warm]...)
#   sbatch --dependency="afterany:${warm%%;*}" job.sh
#
# With afterany the job runs even if this one fails, and compiles what is missing. It needs no GPU.
#SBATCH --job-name=jitcast-prewarm
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --time=15

exec jitcast warm --no-mpi --deadline 14min "${@:?name a manifest}"
