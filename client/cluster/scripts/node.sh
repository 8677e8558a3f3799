#!/bin/sh
# Runs one node's server until standard input ends, and reports its state to the login agent.
#
# Usage: node.sh alone|slurm SETUP [OPTION OF omp-remoted serve]...    SETUP may be empty.
PATH=${PATH:+$PATH:}/usr/bin:/bin
tree=${0%/lib/omp-remote/cluster/*}
# shellcheck source=client/cluster/scripts/common.sh
. "${0%/*}/common.sh"

# Prints the message in one write, so that the lines of two nodes do not interleave, and exits.
fail() {
	printf '%s\n' "$(printf '%s\n' "$@" && say "ended $node")"
	exit 1
}

# Runs the user's commands in a login shell, where sites define `module`, and then this script.
# Usage: restart_after_setup ARGUMENT...
restart_after_setup() {
	# shellcheck disable=SC2016 # for the other shell to expand
	exec "$(command -v bash || echo /bin/sh)" -lc 'omp_remote_setup() { eval "$1"; }
		omp_remote_setup "$1" </dev/null || { echo "--setup ended with status $?"; exit 1; }
		shift && exec /bin/sh "$0" "$@"' "$0" "$setup" "$mode" "" "$@"
}

# Sets a vendor's variable to Slurm's numbers for the job's GPUs. Those count all of the node's, so
# they do not apply if a cgroup has left the job only its own device files.
# Usage: name_allocated_gpus VARIABLE DEVICE_FILE...
name_allocated_gpus() {
	variable=$1 readable=
	shift
	for file; do
		[ ! -r "$file" ] || readable=$readable,
	done
	if [ -z "${SLURM_STEP_GPUS-}" ] || [ "$readable" != "$(echo "$SLURM_STEP_GPUS," | tr -cd ,)" ]; then
		export "$variable=${SLURM_STEP_GPUS:--1}"
	fi
}

# Slurm names the GPUs that it has allocated, but says nothing if there are none; and unless it
# confines jobs, a server would then find other people's.
hide_unallocated_gpus() {
	[ -n "${CUDA_VISIBLE_DEVICES-}${ROCR_VISIBLE_DEVICES-}" ] && return
	name_allocated_gpus CUDA_VISIBLE_DEVICES /dev/nvidia[0-9]*
	name_allocated_gpus ROCR_VISIBLE_DEVICES /dev/dri/renderD*
	[ -n "${SLURM_STEP_GPUS-}" ] ||
		advice="Slurm has allocated no GPU on $node; ask for some with --gres=gpu:COUNT."
}

# Tells the user what a missing protection means. A mark in --remote-dir makes that happen once.
# Usage: tell_once PROTECTION RISK
tell_once() {
	mark=$tree/../../told-of-$1
	mkdir "$mark" 2>/dev/null || [ ! -d "$mark" ] || return 0
	say "notice $node has no $1, so your own kernels there can $2, as any program of yours" \
		"could. The server still admits only your key. This is said once; \`omp-remote doctor\`" \
		"shows it again." >&4
}

stopped="A signal told it to stop."

serve() {
	"$tree/bin/omp-remoted" serve --owner "$reader" "$@" && echo "$stopped"
}

# Tells the login agent the address, on descriptor 4, and prints the end of the server's log.
follow() {
	while IFS= read -r line; do
		case $line in
		*"Landlock is not available"*) tell_once Landlock "read and change your files" ;;
		esac
		case $line in
		*"seccomp is not available"*) tell_once seccomp "use the network and start programs" ;;
		esac
		case $line in
		"listening on "*) say "ready $position $node ${line#listening on } ${addresses-}" >&4 ;;
		*"no GPU was found"*) printf '%s\n' "$line" "${advice-}" ;;
		*) printf '%s\n' "$line" ;;
		esac
	done | tail -n 8
}

# Gives the login agent 5 seconds to read Slurm's own reason for a signal, and to end the reader.
# timeout(1) cannot do this, because it would die of Slurm's next SIGTERM.
await_login_agent() {
	for _ in $(seq 50); do
		kill -0 "$reader" 2>/dev/null || return 0
		sleep 0.1
	done
}

mode=$1 setup=$2
shift 2
[ -z "$setup" ] || restart_after_setup "$@"
if [ "$mode" = slurm ]; then
	node=$SLURMD_NODENAME position="$SLURM_NODEID $SLURM_STEP_NUM_NODES $SLURM_JOB_ID"
	hide_unallocated_gpus
	# When Slurm ends the job, the login agent decides when the server should go.
	trap '' TERM
else
	node=$(uname -n) position="0 1 -"
fi
check_machine
check_runs "$tree" bin/omp-remoted
[ "$mode" = alone ] || addresses=$("${0%/*}/omp-remote-login-agent" addresses)

exec 3<&0 4>&1
cat <&3 >/dev/null 2>&1 4>&- &
reader=$!
log=$(serve "$@" </dev/null 2>&1 3<&- 4>&- | follow)
case $mode:$log in
slurm:*"$stopped") await_login_agent ;;
esac
# If the reader is still running, the login agent did not ask the server to stop.
kill -KILL "$reader" 2>/dev/null
wait "$reader" 2>/dev/null && exit
fail "$log"
