#!/bin/sh
# Runs one node's server until standard input ends, and tells the keeper how it fares.
#
# Usage: node.sh alone|slurm [OPTION OF omp-remoted serve]...
PATH=${PATH:+$PATH:}/usr/bin:/bin
tree=${0%/lib/omp-remote/cluster/*}
# shellcheck source=client/cluster/scripts/common.sh
. "${0%/*}/common.sh"

# In one write, so that the lines of two nodes do not mingle.
fail() {
	printf '%s\n' "$(printf '%s\n' "$@" && say "ended $node")"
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

stopped="A signal told it to stop."

serve() {
	"$tree/bin/omp-remoted" serve --owner "$reader" "$@" && echo "$stopped"
}

# Tells the keeper the address, on descriptor 4, and prints the end of the server's log.
follow() {
	while IFS= read -r line; do
		case $line in
		"listening on "*) say "ready $position $node ${line#listening on }" >&4 ;;
		*"no GPU was found"*) printf '%s\n' "$line" "${advice-}" ;;
		*) printf '%s\n' "$line" ;;
		esac
	done | tail -n 8
}

mode=$1
shift
if [ "$mode" = slurm ]; then
	node=$SLURMD_NODENAME position="$SLURM_NODEID $SLURM_STEP_NUM_NODES $SLURM_JOB_ID"
	hide_unallocated_gpus
	# When Slurm ends the job, the keeper decides when the server should go.
	trap '' TERM
else
	node=$(uname -n) position="0 1 -"
fi
check_machine
make_runnable "$tree" bin/omp-remoted

exec 3<&0 4>&1
cat <&3 >/dev/null 2>&1 4>&- &
reader=$!
log=$(serve "$@" </dev/null 2>&1 3<&- 4>&- | follow)
# A reader that is still there means that the keeper did not ask for this.
kill -KILL "$reader" 2>/dev/null
wait "$reader" 2>/dev/null && exit
# If Slurm did, its own notice is on the way, and tells more.
case $mode:$log in
slurm:*"$stopped") timeout --foreground --signal=KILL 5 cat >/dev/null && exit ;;
esac
fail "$log"
