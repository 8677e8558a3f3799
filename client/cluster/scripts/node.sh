#!/bin/sh
# Runs one node's server until standard input ends, and reports its state to the login agent.
#
# Usage: node.sh alone|slurm [OPTION OF omp-remoted serve]...
PATH=${PATH:+$PATH:}/usr/bin:/bin
tree=${0%/lib/omp-remote/cluster/*}
# shellcheck source=client/cluster/scripts/common.sh
. "${0%/*}/common.sh"

# Prints the message in one write, so that the lines of two nodes do not interleave, and exits.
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

# Tells the login agent the address, on descriptor 4, and prints the end of the server's log.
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
	# When Slurm ends the job, the login agent decides when the server should go.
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
# If the reader is still running, the login agent did not ask the server to stop.
kill -KILL "$reader" 2>/dev/null
wait "$reader" 2>/dev/null && exit
# If Slurm stopped the server, wait for Slurm's own message, which gives the reason.
case $mode:$log in
slurm:*"$stopped") timeout --foreground --signal=KILL 5 cat >/dev/null && exit ;;
esac
fail "$log"
