#!/bin/sh
# Runs one node's server until standard input ends, and tells the keeper how it fares.
#
# Usage: node.sh alone|slurm [OPTION OF omp-remoted serve]...
PATH=${PATH:+$PATH:}/usr/bin:/bin
tree=${0%/lib/omp-remote/cluster/*}
# shellcheck source=client/cluster/scripts/common.sh
. "${0%/*}/common.sh"

fail() {
	for line; do
		say "log $line"
	done
	say "ended $node"
	exit 1
}

# Slurm names the GPUs that it has allocated, but says nothing if there are none; and unless it
# confines jobs, a server would then find other people's.
hide_unallocated_gpus() {
	[ -n "${CUDA_VISIBLE_DEVICES-}${ROCR_VISIBLE_DEVICES-}" ] && return
	export CUDA_VISIBLE_DEVICES="${SLURM_STEP_GPUS:--1}" ROCR_VISIBLE_DEVICES="${SLURM_STEP_GPUS:--1}"
	[ -n "${SLURM_STEP_GPUS-}" ] ||
		advice="Slurm has allocated no GPU on $node; ask for some with --gres=gpu:COUNT."
}

report() {
	while IFS= read -r line; do
		case $line in
		"listening on "*) say "ready $place $node ${line#listening on }" ;;
		*"no GPU was found"*) say "log $line" && say "log ${advice-}" ;;
		*) say "log $line" ;;
		esac
	done
}

if [ "$1" = slurm ]; then
	node=$SLURMD_NODENAME place="$SLURM_NODEID $SLURM_STEP_NUM_NODES $SLURM_JOB_ID"
	hide_unallocated_gpus
	# When Slurm ends the job, the keeper decides when the server should go.
	trap '' TERM
else
	node=$(uname -n) place="0 1 -"
fi
shift
check_machine
make_runnable "$tree" bin/omp-remoted

exec 3<&0
cat <&3 >/dev/null 2>&1 &
reader=$!
"$tree/bin/omp-remoted" serve --owner "$reader" "$@" </dev/null 3<&- 2>&1 | report
# A reader that is still there means that nobody asked the server to stop.
kill -KILL "$reader" 2>/dev/null
wait "$reader" 2>/dev/null || fail
