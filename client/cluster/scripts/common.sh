#!/bin/sh
# Functions that login.sh and node.sh share. Each defines `fail`, which takes a message's lines.

# Prints a marked line for the tunnel or the login agent, after ending any unfinished line.
say() {
	printf '\nomp-remote-says %s\n' "$*"
}

check_machine() {
	machine=$(uname -sm)
	[ "$machine" = "Linux x86_64" ] ||
		fail "it is a $machine machine, and omp-remote runs on Linux x86_64 only"
}

# Fails unless the program can run on this machine.
# Usage: check_runs TREE PROGRAM
check_runs() {
	error=$(LC_ALL=C "$1/$2" --version </dev/null 2>&1) && return
	error=$(printf '%s\n' "$error" | head -n 1)
	case $error in
	*"Permission denied"* | *"failed to map segment"*)
		fail "programs may not run from $1, as on a noexec file system." \
			"Name another directory with --remote-dir."
		;;
	*) fail "it cannot run omp-remote, which needs glibc 2.28 or later:" "$error" ;;
	esac
}
