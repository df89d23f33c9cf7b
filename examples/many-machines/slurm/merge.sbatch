#!/usr/bin/env bash
#SBATCH --job-name=sweep-merge
#SBATCH --time=0:30:00
# This job's exit status is the sweep's.
exec simulate merge "$1"/parts/* --out "$1/report"
