#!/bin/bash
# Trains as a Slurm batch job that saves before its time limit and requeues itself.
# Options before the file's name go to Slurm, and those after it to `tacotron-tf train`:
#
#   sbatch --nodes 2 --gpus-per-node 4 --cpus-per-task 32 --mem 128G --time 4:00:00 \
#       scripts/train.sbatch --input features --run_dir runs/voice --model fastpitch
#
# Each task is a worker that uses all its GPUs. Every node must see --input and --run_dir.
# The CPUs and memory below suit one GPU. Slurm's own default is a single core.
#
#SBATCH --job-name=tacotron-tf
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

# Some releases of srun do not take this over from sbatch.
if [ -n "$SLURM_CPUS_PER_TASK" ]; then export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK; fi

srun --kill-on-bad-exit tacotron-tf train --requeue "$@"
