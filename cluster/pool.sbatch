#!/bin/bash
# Runs a meshline goal on a pool: one scheduler, and one worker on each node of the job.
#
#   sbatch cluster/pool.sbatch FullRun --config medline --workdir /scratch/me/runs
#
# `meshline` and `luigi` must be on PATH. Every node must see the work folder, the inputs and the
# folder that you submit from. Options given to sbatch replace the ones below.
#
#SBATCH --job-name=meshline
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=64G
#SBATCH --time=24:00:00
#SBATCH --output=meshline-%j.log
#SBATCH --open-mode=append
# Start no new task in the last ten minutes, go on if a node fails, and resume after preemption.
#SBATCH --signal=USR1@600
#SBATCH --no-kill
#SBATCH --requeue
set -euo pipefail

if (($# == 0)); then
    echo "meshline: name a goal, as in: sbatch pool.sbatch FullRun --config quick" >&2
    exit 2
fi

# The scheduler has no authentication, so it leaves loopback only when other nodes need it.
if ((SLURM_JOB_NUM_NODES > 1)); then address=0.0.0.0; else address=127.0.0.1; fi
address=${MESHLINE_ADDRESS:-$address}

shared=$(mktemp --directory "$PWD/.meshline-$SLURM_JOB_ID.XXXX")
trap 'rm -r "$shared"' EXIT

# The first start picks a free port. If the scheduler is killed, it comes back on the same one.
keep_scheduler() {
    local port=0 url
    trap 'kill $!; exit' TERM
    while true; do
        meshline scheduler --address "$address" --port "$port" >>"$shared/url" &
        wait $! || true
        read -r url <"$shared/url" || return 1
        port=${url##*:}
        sleep 1
    done
}
keep_scheduler &
keeper=$!
until [[ -s $shared/url ]]; do
    kill -0 "$keeper" 2>/dev/null || exit 1
    sleep 0.2
done
read -r url <"$shared/url"

# srun fails if any worker was lost, but the goal is complete if any worker says so.
status=0
# It does not inherit the job's --no-kill, without which a lost node ends every worker.
# shellcheck disable=SC2016
srun --no-kill --label --kill-on-bad-exit=0 --wait=0 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    bash -c 'trap : USR1 TERM; luigi "$@" && touch "$0"' "$shared/complete" \
    --module pipeline "$@" --scheduler-url "$url" || status=$?
kill "$keeper" 2>/dev/null || true
wait
if [[ -n $(find "$shared" -name complete) ]]; then exit 0; fi
exit "$status"
