#!/bin/bash -l
#SBATCH --job-name=warplab-tile-loop
#SBATCH --partition=teaching
#SBATCH --account=my-course
#SBATCH --gres=gpu:a100:1
#SBATCH --time=7:30
#SBATCH --mem=4G
module load gcc || exit 2
module load cuda/12.4 || exit 2
.warplab/jobs/JOB/lab2-tiled --backend gpu --exercise tile-loop
